#pragma once

#include <optional>
#include <vector>

#include "fuzz/choices.hpp"
#include "fuzz/programs/repertoire.hpp"
#include "recompiler/rdna/instruction.hpp"

namespace lockstep::fuzz {

// What the runner's wrapper gives a body, and what the probes of a pack agree on.
namespace wrapper {
inline constexpr rdna::Operand input_address = 4;
inline constexpr rdna::Operand section_mask = 46;  // the pack's own, as is the selector
inline constexpr rdna::Operand thread_id = rdna::operand::vgpr(0);
inline constexpr rdna::Operand row_offset = rdna::operand::vgpr(1);
inline constexpr rdna::Operand selector = rdna::operand::vgpr(3);
inline constexpr rdna::Operand row = rdna::operand::vgpr(4);
inline constexpr rdna::Operand results = rdna::operand::vgpr(10);
inline constexpr rdna::Operand free_vectors = rdna::operand::vgpr(32);
inline constexpr unsigned result_count = 16;
}  // namespace wrapper

// A few instructions that need nothing but the lane's row, and that leave the row, EXEC and the mode as they were.
struct PackedProbe {
  Words code;
  std::vector<rdna::Operand> results;                   // VGPRs
  rdna::OperandType row_type = rdna::OperandType::B32;  // of the values that suit it
  std::optional<rdna::Opcode> opcode;                   // that it is about; none for a sequence
  std::uint32_t lds_bytes = 0;
  unsigned section = 0;  // set by the pack
};

struct ProbeSetting {
  Launch launch;
  Repertoire allowed;
  bool narrow = false;  // the runner keeps fewer lanes together than a wave has

  // Otherwise each wave takes them from the row of its first lane.
  [[nodiscard]] bool constant_scalars() const { return narrow || !allowed.has(rdna::Opcode::v_readfirstlane_b32); }
};

// A plain probe has no modifiers, and operands that are distinct registers as far as it can.
enum class Shape : std::uint8_t { Plain, Any };

// Not those whose results are addresses, that need scratch, or that leave nothing to see.
bool is_packable(const rdna::OpcodeInfo& row);

PackedProbe opcode_probe(Choices& choices, rdna::Opcode opcode, const ProbeSetting& setting, Shape shape);
// Dependent instructions, often in branches and loops.
PackedProbe sequence_probe(Choices& choices, const ProbeSetting& setting);

// Four words, many of them edges or equal to each other.
std::array<std::uint32_t, 4> make_row(Choices& choices, rdna::OperandType type);

}  // namespace lockstep::fuzz
