#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "recompiler/spirv/specialize.hpp"
#include "recompiler/support/flat_map.hpp"

namespace lockstep::spirv::specializer {

using spv::Op;

// What is known of one id.
struct Facts {
  Id origin = 0;           // what its uses become, if it was folded away
  std::uint32_t bits = 0;  // of a constant, with zeros above its width
  std::uint32_t node = 0;  // of a label: its place among the blocks of its function
  std::uint8_t width = 0;  // of a constant that folding reads, or of the type of one; 1 for a boolean
  bool constant : 1 = false;
  bool decorated : 1 = false;
  bool pinned : 1 = false;   // mentioned outside functions, or by what is not understood
  bool settled : 1 = false;  // the sweep has passed its definition and kept it
  bool folded : 1 = false;   // a constant that folding made
  bool removed : 1 = false;
  bool needed : 1 = false;
  bool passed : 1 = false;  // the search for dead code met it before any use
};

// The module and the id-indexed tables that all steps share.
struct Tables {
  Tables(Module& edited, Fault planted) : module(edited), fault(planted), ids(edited.id_limit()) {}

  [[nodiscard]] Id resolve(Id id) const { return ids[id].origin != 0 ? ids[id].origin : id; }
  [[nodiscard]] bool may_change(Id id) const { return !ids[id].decorated && !ids[id].pinned; }
  [[nodiscard]] std::optional<std::uint32_t> value(Id id) const {
    return ids[id].constant ? std::optional(ids[id].bits) : std::nullopt;
  }
  // 0 unless it is a boolean or an integer of up to 32 bits.
  [[nodiscard]] std::uint8_t foldable_width(Id type) const { return ids[type].constant ? 0 : ids[type].width; }
  Id& shared_constant(Id type, std::uint32_t bits) { return constants[std::uint64_t{type} << 32 | bits]; }

  void redirect_operands(const Instruction& instruction) {
    if (instruction.understood) module.rewrite_id_operands(instruction, [&](Id id) { return resolve(id); });
  }
  void remove(const Instruction& instruction) {
    if (instruction.result != 0) ids[instruction.result].removed = true;
    module.erase(instruction.handle);
  }

  Module& module;
  Fault fault;
  std::vector<Facts> ids;
  FlatMap<Id> constants;
  Handle first_function = no_instruction;
  bool has_volatile = false;
};

constexpr std::uint32_t low_bits(std::uint64_t bits, unsigned width) {
  return static_cast<std::uint32_t>(bits & ((std::uint64_t{1} << width) - 1));
}

// Its first operand is what it describes, which is no use of that id.
constexpr bool describes_one_id(Op opcode) {
  return opcode == Op::OpName || opcode == Op::OpDecorate || opcode == Op::OpDecorateId ||
         opcode == Op::OpDecorateString;
}

}  // namespace lockstep::spirv::specializer
