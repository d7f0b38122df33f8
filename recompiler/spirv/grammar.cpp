#include "recompiler/spirv/grammar.hpp"

#include <algorithm>
#include <utility>

#include "recompiler/spirv/grammar_tables.hpp"

namespace lockstep::spirv {
namespace {

const OpcodeInfo* find_in(const tables::InstructionSet& set, std::uint32_t number) {
  if (number >= set.row_by_number.size() || set.row_by_number[number] == 0) return nullptr;
  return &set.rows[set.row_by_number[number] - 1];
}

}  // namespace

const OpcodeInfo* find_opcode(spv::Op opcode) { return find_in(tables::core, static_cast<std::uint32_t>(opcode)); }

const OpcodeInfo* find_glsl_instruction(std::uint32_t number) { return find_in(tables::glsl, number); }

const EnumerantInfo* find_enumerant(std::uint8_t enumeration, std::uint32_t value) {
  const auto key_of = [](const EnumerantInfo& row) { return std::pair{row.enumeration, row.value}; };
  const std::pair wanted{enumeration, value};
  const auto found = std::ranges::lower_bound(tables::enumerants, wanted, {}, key_of);
  return found != tables::enumerants.end() && key_of(*found) == wanted ? &*found : nullptr;
}

std::string_view opcode_name(spv::Op opcode) {
  const OpcodeInfo* info = find_opcode(opcode);
  return info != nullptr ? info->name : "an unknown opcode";
}

}  // namespace lockstep::spirv
