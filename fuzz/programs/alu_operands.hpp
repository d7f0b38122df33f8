#pragma once

#include "fuzz/programs/draft.hpp"

// Sources, modifiers and encodings of ALU instructions, from the opcode table. Destinations are left to the caller.
namespace lockstep::fuzz {

Source scalar_or_constant(Draft& draft, rdna::OperandType type, bool& literal_is_free);
rdna::Instruction scalar_instruction(Draft& draft, const rdna::OpcodeInfo& row);

// SDWA and DPP have no field for a lane mask but VCC, save for the result of an SDWA compare.
rdna::Extension choose_extension(Draft& draft, const rdna::OpcodeInfo& row);
rdna::Instruction vector_instruction(Draft& draft, const rdna::OpcodeInfo& row, rdna::Extension extension = {});

}  // namespace lockstep::fuzz
