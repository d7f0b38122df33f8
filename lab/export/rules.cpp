#include "lab/export/rules.hpp"

#include <algorithm>
#include <string>

#include <fnmatch.h>

namespace lockstep::exporting {
namespace {

using rdna::Instruction;
using rdna::OperandType;

// The rows of the tables in docs/opcodes.md, which the build copies.
constexpr std::string_view evidence_rows[] = {
#include "opcode_evidence.inc"
};

constexpr std::string_view measured = "Measured by AnyPS5's contributors on RDNA 1 or 2, not on gfx1013";
constexpr std::string_view manual = "The manual alone; no measurement confirms it";

enum class Needs : std::uint8_t { Nothing, Nan, Zero, Denormal, Clamp, Omod, Sdwa, Dpp, Index, NegativeInline };

struct Entry {
  std::string_view mnemonics;  // patterns between spaces
  Needs needs;
  Rule rule;
};

constexpr Entry entries[] = {
#include "lab/export/rules.inc"
};

bool matches(std::string_view patterns, std::string_view mnemonic) {
  while (!patterns.empty()) {
    const std::string pattern{patterns.substr(0, patterns.find(' '))};
    if (fnmatch(pattern.c_str(), std::string(mnemonic).c_str(), 0) == 0) return true;
    patterns.remove_prefix(std::min(pattern.size() + 1, patterns.size()));
  }
  return false;
}

// `bits` are a float's without its sign; of an f64, those of its high word.
bool is_kind(Needs kind, std::uint32_t bits, std::uint32_t infinity, bool negative) {
  if (kind == Needs::Nan) return bits > infinity;
  if (kind == Needs::Denormal) return bits != 0 && (bits & infinity) == 0;
  return bits == 0 && negative;
}

bool is_kind(Needs kind, std::uint32_t word, OperandType type) {
  const auto half_is = [&](std::uint32_t half) { return is_kind(kind, half & 0x7fff, 0x7c00, (half & 0x8000) != 0); };
  if (type == OperandType::F16 || type == OperandType::PackedF16) return half_is(word) || half_is(word >> 16);
  if (type != OperandType::F32 && type != OperandType::F64) return false;
  return is_kind(kind, word & 0x7fffffff, type == OperandType::F32 ? 0x7f800000 : 0x7ff00000, word >> 31 != 0);
}

bool is_met(Needs needs, const Instruction& instruction, const Words& values) {
  const rdna::OpcodeInfo& row = rdna::info(instruction.opcode);
  const auto has_kind = [&](std::uint32_t word) {
    return is_kind(needs, word, row.result) ||
           std::ranges::any_of(row.sources, [&](OperandType type) { return is_kind(needs, word, type); });
  };
  const auto is_negative_inline = [](rdna::Operand source) { return source > 192 && source <= 208; };
  switch (needs) {
    case Needs::Nothing: return true;
    case Needs::Clamp: return instruction.clamp;
    case Needs::Omod: return instruction.omod != 0;
    case Needs::Sdwa: return instruction.extension == rdna::Extension::Sdwa;
    case Needs::Dpp: return instruction.extension == rdna::Extension::Dpp16;
    case Needs::Index: return instruction.memory.idxen;
    case Needs::NegativeInline: return std::ranges::any_of(instruction.src, is_negative_inline);
    default: return has_kind(instruction.literal) || std::ranges::any_of(values, has_kind);
  }
}

}  // namespace

std::string_view evidence_for(rdna::Opcode opcode) {
  const std::string word = " " + std::string(rdna::info(opcode).mnemonic) + " ";
  for (std::string_view row : evidence_rows) {
    if (row.find(word) == std::string_view::npos) continue;
    row.remove_prefix(row.find(" | ") + 3);
    return row.substr(0, row.find(" | "));
  }
  return manual_alone;
}

std::vector<Rule> rules_for(std::span<const Instruction> instructions, const Words& values) {
  std::vector<Rule> rules;
  for (const Entry& entry : entries) {
    const bool applies = std::ranges::any_of(instructions, [&](const Instruction& each) {
      return matches(entry.mnemonics, rdna::info(each.opcode).mnemonic) && is_met(entry.needs, each, values);
    });
    if (applies) rules.push_back(entry.rule);
  }
  return rules;
}

}  // namespace lockstep::exporting
