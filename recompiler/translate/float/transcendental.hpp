#pragma once

#include "recompiler/translate/float/float_type.hpp"

namespace lockstep::translate::floats {

// For f16 and f32. Hardware approximates these. Ours are correctly rounded to nearest, whatever the rounding mode.
Expr binary_exponential(const FloatType& type, Expr x);
Expr binary_logarithm(const FloatType& type, Expr x);
Expr sine(const FloatType& type, Expr turns);
Expr cosine(const FloatType& type, Expr turns);

// v_trig_preop_f64: the 53 bits of 2/pi that step `segment` of a range reduction of x multiplies by.
Expr two_over_pi_segment(const FloatType& type, Expr x, Expr segment);

}  // namespace lockstep::translate::floats
