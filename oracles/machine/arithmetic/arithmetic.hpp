#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "oracles/machine/float_profile.hpp"
#include "oracles/machine/scalar.hpp"
#include "recompiler/spirv/grammar.hpp"

namespace lockstep::machine {

// A scalar, vector or matrix (column after column), or a struct of two of them.
struct ArithmeticValue {
  std::span<const Scalar> parts;
  std::uint32_t columns = 1;
};

// An instruction that only computes: arithmetic, bit operations, comparisons, logic, conversions, bitcasts of numbers,
// OpAny and OpAll, matrix products, and GLSL.std.450 (Modf and Frexp as their Struct forms). Not OpSelect.
struct ArithmeticInstruction {
  spv::Op opcode = spv::Op::OpNop;
  std::uint32_t glsl = 0;  // for OpExtInst
  std::span<const ArithmeticValue> operands;
  std::span<const ScalarType> result;  // the type of each part
  bool no_contraction = false;
  std::optional<spv::FPRoundingMode> rounding;  // by decoration
};

// The entry point's float controls. Each has a bit for f16 (1), f32 (2) and f64 (4).
struct FloatControls {
  std::uint8_t denorm_preserve = 0;
  std::uint8_t denorm_flush = 0;
  std::uint8_t signed_zero_inf_nan_preserve = 0;
  std::uint8_t round_to_zero = 0;
};

// Lowers the arithmetic of one module to kernels.
class Arithmetic {
 public:
  Arithmetic(ScalarSink& sink, const FloatProfile& profile, const FloatControls& controls);
  ~Arithmetic();

  static bool handles(spv::Op opcode);

  // Appends the parts of the result. Operands of the wrong type or count give BadInput, and an instruction that is
  // not implemented gives Unsupported, by name.
  Status lower(const ArithmeticInstruction& instruction, std::vector<Scalar>& result);

  // The two-operand kernel of an opcode such as OpIAdd, OpFAdd or OpBitwiseAnd, or of a GLSL.std.450 minimum or
  // maximum, for atomics and subgroup reductions. With `lanes` of lane_block it serves for single values.
  [[nodiscard]] Result<Kernel> combiner(spv::Op opcode, std::uint32_t glsl, ScalarType type) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace lockstep::machine
