#pragma once

#include "recompiler/translate/float/float_type.hpp"

namespace lockstep::translate::floats {

Expr add(const FloatType& type, Expr a, Expr b);
Expr multiply(const FloatType& type, Expr a, Expr b);
// The product of a and b, except that a zero factor gives +0, even against infinity or NaN.
Expr legacy_product(const FloatType& type, Expr a, Expr b, Expr product);
// a * b + c, rounded once, to a result type that is no wider than the sources.
Expr fused_multiply_add(const FloatType& source, const FloatType& result, Expr a, Expr b, Expr c);
// (a * b + c) * 2^scale, rounded once.
Expr scaled_multiply_add(const FloatType& type, Expr a, Expr b, Expr c, Expr scale);
// x * 2^scale, for any signed 32-bit scale.
Expr load_exponent(const FloatType& type, Expr x, Expr scale);

}  // namespace lockstep::translate::floats
