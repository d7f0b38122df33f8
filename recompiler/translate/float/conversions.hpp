#pragma once

#include "recompiler/translate/float/float_type.hpp"

namespace lockstep::translate::floats {

// Integers travel in a U32, a 16-bit one zero-extended.
struct IntegerType {
  unsigned width = 32;
  bool is_signed = true;

  [[nodiscard]] std::uint32_t mask() const { return ~std::uint32_t{0} >> (32 - width); }
  [[nodiscard]] std::uint32_t largest() const { return is_signed ? mask() / 2 : mask(); }
  // The low bits of x, extended to 32.
  [[nodiscard]] Expr extended(Expr x) const { return is_signed ? ashr(x << (32 - width), 32 - width) : x & mask(); }
};

Expr convert(const FloatType& from, const FloatType& to, Expr x);
// The float nearest, in the type's direction, to x * 2^scale.
Expr from_integer(IntegerType from, const FloatType& to, Expr x, int scale = 0);
// Truncates and saturates. A NaN saturates by its sign.
Expr saturate_to_integer(const FloatType& from, IntegerType to, Expr x);
// Truncates and saturates. A NaN gives 0.
Expr to_integer(const FloatType& from, IntegerType to, Expr x);
// Maps [-1, 1] or [0, 1] onto the integer's range, to nearest. A NaN gives 0.
Expr to_normalized(const FloatType& from, IntegerType to, Expr x);

// To a whole number of the same type.
Expr round_to_integral(const FloatType& type, Rounding direction, Expr x);
Expr round_half_up(const FloatType& type, Expr x);
Expr fractional_part(const FloatType& type, Expr x);

// x is frexp_mantissa * 2^frexp_exponent, with the mantissa's magnitude in [1/2, 1).
Expr frexp_mantissa(const FloatType& type, Expr x);
Expr frexp_exponent(const FloatType& type, Expr x);

}  // namespace lockstep::translate::floats
