#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <vector>

#include "oracles/machine/arithmetic/arithmetic.hpp"
#include "oracles/machine/arithmetic/kernels.hpp"

namespace lockstep::machine {

// Operations on single scalars, whose types the caller has checked. Float operations follow the profile.
// Each call may add steps, so no expression holds two calls whose order C++ leaves open; braces fix the order.
class Builder {
 public:
  using Operands = std::initializer_list<Scalar>;

  Builder(ScalarSink& sink, const FloatProfile& profile, const FloatControls& controls);

  // Takes up the decorations of the instruction that is lowered next.
  void begin(const ArithmeticInstruction& instruction);

  Scalar constant(ScalarType type, std::uint64_t bits) { return sink_.constant(type, bits & all_bits(type)); }
  Scalar number(ScalarType type, double value);
  Scalar select(Operands condition_true_false);
  Scalar undefined_if(Scalar value, Scalar condition, const char* cause);

  Scalar integer(IntegerOp op, Operands operands);
  Scalar with_constant(IntegerOp op, Scalar a, std::uint64_t b) { return integer(op, {a, constant(a.type, b)}); }
  Scalar invert(Scalar a) { return with_constant(IntegerOp::Xor, a, ~std::uint64_t{0}); }
  Scalar resize(Scalar a, ScalarType to, bool is_signed);
  // A shift count or the like, as an operand beside one of type `beside`. One that was too large stays so.
  Scalar count(Scalar a, ScalarType beside);
  Scalar insert_field(Scalar base, Scalar insert, Scalar offset, Scalar length);
  // The lowest part comes first. Floats count as their bits.
  Scalar join(std::span<const Scalar> parts, ScalarType whole);
  Scalar piece(Scalar whole, std::size_t index, ScalarType part);

  Scalar add(Operands operands) { return sum(FloatOp::Add, operands); }
  Scalar subtract(Operands operands) { return sum(FloatOp::Subtract, operands); }
  Scalar multiply(Operands operands);
  Scalar divide(Operands operands) { return real(FloatOp::Divide, operands); }
  Scalar fma(Scalar a, Scalar b, Scalar c);
  // One operation, never contracted.
  Scalar real(FloatOp op, Operands operands);
  Scalar compare(FloatOp op, Operands operands);
  Scalar compare(FloatOp op, Scalar a, double b) { return compare(op, {a, number(a.type, b)}); }
  Scalar compare(FloatOp op, double a, Scalar b) { return compare(op, {number(b.type, a), b}); }
  Scalar extreme(bool is_max, bool nan_is_undefined, Operands operands);
  // Computed in f64, and rounded once more.
  Scalar math(MathFunction function, Operands operands);
  Scalar on_bits(FloatBitsOp op, Operands operands);
  Scalar negate(Scalar a) { return change_sign(IntegerOp::Xor, a, sign_bit(a.type)); }
  Scalar absolute(Scalar a) { return change_sign(IntegerOp::And, a, ~sign_bit(a.type)); }

  Scalar convert(Scalar a, ScalarType to);
  Scalar to_integer(Scalar a, ScalarType to, bool is_signed);
  Scalar to_float(Scalar a, ScalarType to, bool is_signed);
  Scalar quantize(Scalar a);

  [[nodiscard]] Kernel combiner(IntegerOp op, ScalarType type) const { return integer_kernel(op, type, unit_); }
  [[nodiscard]] Kernel combiner(FloatOp op, ScalarType type) const;
  [[nodiscard]] Kernel extreme_combiner(bool is_max, bool nan_is_undefined, ScalarType type) const;

 private:
  // The profile of one width, after the float controls.
  struct Rules : WidthProfile {
    bool orders_zeros = true;
    Rounding rounding = Rounding::NearestEven;
  };
  struct Factors {
    Scalar a, b;
  };

  Scalar apply(const Kernel& kernel, ScalarType result, Operands operands) {
    return sink_.apply(kernel, result, operands);
  }
  [[nodiscard]] bool constants_pass(IntegerOp op, Operands operands) const;

  [[nodiscard]] const Rules& rules(ScalarType type) const;
  [[nodiscard]] Rounding rounding(ScalarType type) const { return decorated_rounding_.value_or(rules(type).rounding); }
  [[nodiscard]] FloatOp extreme_op(bool is_max, ScalarType type) const;
  [[nodiscard]] const Factors* factors_of(Scalar product) const;
  Scalar sum(FloatOp op, Operands operands);
  Scalar change_sign(IntegerOp op, Scalar a, std::uint64_t mask);
  Scalar flushed(Scalar a);
  Scalar widened(Scalar a);
  Scalar narrowed(Scalar a, ScalarType to);
  Scalar computable(Scalar a);
  Scalar apply_to_computable(const Kernel& kernel, ScalarType result, Operands operands);
  Scalar finish(Scalar result, Operands operands);

  ScalarSink& sink_;
  VectorUnit unit_ = best_vector_unit();
  std::array<Rules, 3> rules_;
  bool profile_contracts_;
  bool drops_f16_payload_;
  bool may_contract_ = false;
  std::optional<Rounding> decorated_rounding_;
  std::vector<std::optional<Factors>> products_;  // by id; empty unless the profile contracts
};

}  // namespace lockstep::machine
