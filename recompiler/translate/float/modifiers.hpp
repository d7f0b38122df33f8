#pragma once

#include "recompiler/translate/float/rounding.hpp"

// What an instruction does to its rounded result.
namespace lockstep::translate::floats {

// omod 1 doubles, 2 quadruples and 3 halves. Any zero becomes +0, but an underflow keeps its sign.
inline Expr output_scaled(const FloatType& type, Expr x, unsigned omod) {
  const Expr magnitude = type.magnitude(x);
  const Expr scaled = omod == 3
                          ? select(ult(magnitude, 2 * type.min_normal()), 0, magnitude - type.min_normal())
                          : umin(magnitude + omod * type.min_normal(), overflow_magnitude(type, type.is_negative(x)));
  return select(type.is_tiny(x), 0, select(type.is_finite(x), scaled | type.sign(x), x));
}

// To [+0, 1].
inline Expr clamped(const FloatType& type, Expr x, bool nan_becomes_zero) {
  const Expr bounded = select(ugt(x, type.infinity()), 0, umin(x, type.one()));
  return nan_becomes_zero ? bounded : select(type.is_nan(x), x, bounded);
}

}  // namespace lockstep::translate::floats
