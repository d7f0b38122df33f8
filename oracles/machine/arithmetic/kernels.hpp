#pragma once

#include <cstdint>

#include "oracles/machine/float_profile.hpp"
#include "oracles/machine/scalar.hpp"

// The loops that arithmetic is made of. They give IEEE results with NanRule::First, the same on every CPU; what a
// profile changes is a further kernel before or after.
namespace lockstep::machine {

enum class VectorUnit : std::uint8_t { Baseline, Avx2, Avx512 };
VectorUnit best_vector_unit();

constexpr unsigned bit_width(ScalarType type) {
  switch (type) {
    case ScalarType::Bool: return 1;
    case ScalarType::Int8: return 8;
    case ScalarType::Int16:
    case ScalarType::Float16: return 16;
    case ScalarType::Int32:
    case ScalarType::Float32: return 32;
    default: return 64;
  }
}
constexpr std::uint64_t sign_bit(ScalarType type) { return std::uint64_t{1} << (bit_width(type) - 1); }
constexpr std::uint64_t all_bits(ScalarType type) { return sign_bit(type) * 2 - 1; }

// All operands have lanes of the same size. Bools and floats count as integers of their width.
enum class IntegerOp : std::uint8_t {
  Add,
  Subtract,
  Multiply,
  UnsignedMultiplyHigh,
  SignedMultiplyHigh,
  UnsignedDivide,
  SignedDivide,
  UnsignedModulo,
  SignedRemainder,
  UnsignedMin,
  UnsignedMax,
  SignedMin,
  SignedMax,
  SignedAbs,
  And,
  Or,
  Xor,
  Blend,  // b where c has a bit, else a
  ShiftLeft,
  ShiftRight,
  ShiftRightSigned,
  ExtractUnsigned,
  ExtractSigned,
  FieldMask,  // c bits from bit b; a is not used
  Reverse,
  CountBits,
  LowestBit,
  HighestBit,
  Equal,
  NotEqual,
  UnsignedLess,
  UnsignedAtMost,
  SignedLess,
  SignedAtMost,
  UndefinedIf,  // a, undefined where the Bool b is true
};
Kernel integer_kernel(IntegerOp op, ScalarType type, VectorUnit unit);

enum class Rounding : std::uint8_t { NearestEven, TowardZero, Up, Down };

// For f32 and f64. The first six round, to nearest or toward zero.
enum class FloatOp : std::uint8_t {
  Add,
  Subtract,
  Multiply,
  Divide,
  Fma,
  Sqrt,
  Floor,
  Ceil,
  Trunc,
  RoundEven,
  Min,
  Max,
  MinOrderingZeros,
  MaxOrderingZeros,  // of a NaN and a number, the number
  Equal,
  NotEqual,
  Less,
  AtMost,
  UnorderedEqual,
  UnorderedNotEqual,
  UnorderedLess,
  UnorderedAtMost,
};
Kernel float_kernel(FloatOp op, ScalarType type, Rounding rounding, VectorUnit unit);

// Add, Multiply or a minimum or maximum as one kernel, for f16 too.
LaneFunction float_combiner(FloatOp op, ScalarType type, bool flushes_denormals);

// For f64. Ldexp's second operand and Exponent's result are Int32.
enum class MathFunction : std::uint8_t {
  Sin,
  Cos,
  Tan,
  Asin,
  Acos,
  Atan,
  Sinh,
  Cosh,
  Tanh,
  Asinh,
  Acosh,
  Atanh,
  Exp,
  Log,
  Exp2,
  Log2,
  InverseSqrt,
  Atan2,
  Pow,
  Ldexp,
  Significand,
  Exponent,
  Fraction,
};
Kernel math_kernel(MathFunction function);

// For every float type.
enum class FloatBitsOp : std::uint8_t { Flush, IsNan, IsInf, FirstNan, LastNan, DropPayload };
Kernel float_bits_kernel(FloatBitsOp op, ScalarType type, VectorUnit unit);
// Replaces a NaN in the result a by the one that the rule gives, where b is the chosen NaN operand or else a number.
Kernel nan_rule_kernel(NanRule rule, ScalarType type, VectorUnit unit);
LaneTest either_is_nan(ScalarType type, VectorUnit unit);

// Between 32 and 64 bits, or from a narrower signed type to 32 bits.
Kernel resize_kernel(ScalarType from, bool is_signed, VectorUnit unit);
// To f64, and from it.
Kernel widen_kernel(ScalarType from, VectorUnit unit);
Kernel narrow_kernel(ScalarType to, Rounding rounding, VectorUnit unit);
// The float is f32 or f64. A source integer has 32 or 64 bits.
Kernel float_to_integer_kernel(ScalarType from, ScalarType to, bool is_signed, VectorUnit unit);
Kernel integer_to_float_kernel(ScalarType from, ScalarType to, bool is_signed, Rounding rounding, VectorUnit unit);

}  // namespace lockstep::machine
