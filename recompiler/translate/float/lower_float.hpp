#pragma once

#include <array>
#include <optional>

#include "recompiler/ir/builder.hpp"
#include "recompiler/options.hpp"
#include "recompiler/rdna/instruction.hpp"
#include "recompiler/shader.hpp"

namespace lockstep::translate {

constexpr bool is_float(rdna::OperandType type) {
  using enum rdna::OperandType;
  return type == F16 || type == F32 || type == F64;
}

// The inputs of a vector instruction as bits: U64 for 64-bit operands, else U32, with a 16-bit operand zero-extended.
// Constants, DPP, SDWA selection, op_sel, abs and neg have been applied, except for Vop3p, whose sources are whole
// dwords with no modifier applied.
struct VectorInputs {
  std::array<ir::Expr, 3> src;
  ir::Expr old_dst;  // only for ReadsDst and Vop3p opcodes, cut to the result type as a source is
  ir::Expr vcc;      // only for ReadsVcc opcodes: this lane's bit
};

// The caller places a 16-bit result in its half and applies SDWA's dst_sel and EXEC. Vop3p gives the whole dword.
struct VectorOutputs {
  ir::Expr value;  // bits, after omod and clamp
  ir::Expr flag;   // only for WritesMask opcodes: this lane's bit
};

// Lowers a vector instruction that computes with floats: arithmetic, compares and conversions. Nothing for any other.
std::optional<VectorOutputs> lower_float(ir::Builder& builder, const rdna::Instruction& instruction,
                                         const VectorInputs& inputs, const FloatMode& mode,
                                         const CompileOptions& options);

}  // namespace lockstep::translate
