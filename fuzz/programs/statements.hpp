#pragma once

#include "fuzz/programs/draft.hpp"

// The statements that do not branch. Each leaves EXEC as it found it.
namespace lockstep::fuzz {

// The operand of s_getreg and s_setreg.
constexpr std::uint32_t mode_field(std::uint32_t offset, std::uint32_t size) {
  return (size - 1) << 11 | offset << 6 | 1;
}

// One opcode in a random form, after the code that makes it defined. The plan must suit it and provide for it.
// The form is within the repertoire, unless many draws find no such form.
void add_opcode(Draft& draft, const rdna::OpcodeInfo& row);
// One of the plan's opcodes, or nothing if the repertoire allows none that is drawn.
void add_any(Draft& draft);

// One or two bits of MODE: a wider field would cost too much, as each unknown bit doubles a float instruction's code.
std::uint32_t narrow_mode_field(Choices& choices);
void add_mode_from_data(Draft& draft);

void add_mask_logic(Draft& draft);
void add_mask_spill(Draft& draft);
void add_lane_count(Draft& draft);

// Only where every thread of the group is active.
void add_lds_exchange(Draft& draft);

// A vector compare that is likely to split the wave. It lacks only its destination.
rdna::Instruction vector_condition(Draft& draft);
void add_scalar_condition(Draft& draft);

}  // namespace lockstep::fuzz
