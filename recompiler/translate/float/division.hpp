#pragma once

#include "recompiler/translate/float/float_type.hpp"

namespace lockstep::translate::floats {

// Hardware approximates these three. Ours are correctly rounded to nearest, whatever the rounding mode.
enum class Root : std::uint8_t { Reciprocal, Square, ReciprocalSquare };
Expr root(const FloatType& type, Root kind, Expr x);

// The steps of a full-precision division: v_div_scale with its flag, v_div_fmas and v_div_fixup.
Expr division_scale(const FloatType& type, Expr x, Expr denominator, Expr numerator);
Expr division_scale_flag(const FloatType& type, Expr denominator, Expr numerator);
Expr division_multiply_add(const FloatType& type, Expr a, Expr b, Expr c, Expr was_scaled);
Expr division_fixup(const FloatType& type, Expr quotient, Expr denominator, Expr numerator);

}  // namespace lockstep::translate::floats
