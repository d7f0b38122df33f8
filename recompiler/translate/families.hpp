#pragma once

#include <optional>

#include "recompiler/translate/float/lower_float.hpp"
#include "recompiler/translate/mode_flow.hpp"
#include "recompiler/translate/wave.hpp"

// The lowering of each family of instructions. All read every source before they write a destination, and report
// what they cannot lower through Wave::refuse.
namespace lockstep::translate {

// Sop1, Sop2, Sopk and Sopc, apart from those that touch the program counter or a hardware register.
void lower_scalar_alu(Wave& wave, const rdna::Instruction& instruction);

// Vop1, Vop2, Vopc, Vop3 and Vop3p.
void lower_vector_alu(Wave& wave, const rdna::Instruction& instruction, const ModeState& mode,
                      const CompileOptions& options);

// The integer counterpart of lower_float. A lane mask among the sources arrives as this lane's bit, and a 16-bit
// result may have anything above it.
std::optional<VectorOutputs> lower_integer(Wave& wave, const rdna::Instruction& instruction,
                                           const VectorInputs& inputs);

// v_mqsad_u32_u8, whose operands alone are four registers wide.
void lower_wide_quad_sums(Wave& wave, const rdna::Instruction& instruction);

// The instructions that only move data between lanes, in vector or Ds format. False for any other.
bool lower_cross_lane(Wave& wave, const rdna::Instruction& instruction);

// What a lane fetched from another, and whether it goes on to write its destination.
struct Fetched {
  Expr value;
  Expr enabled;
};
Fetched apply_dpp(Wave& wave, const rdna::Instruction& instruction, Expr source);

}  // namespace lockstep::translate
