#pragma once

#include "recompiler/translate/bits.hpp"
#include "recompiler/translate/float/float_type.hpp"

namespace lockstep::translate::floats {

// A finite number before it is rounded. The significand, a U32 or U64, has its leading one in the second bit from the
// top, which weighs 2^exponent. Its last bit is sticky: set if anything was lost below it.
struct Unrounded {
  Expr negative;
  Expr zero;      // if so, exponent and significand mean nothing
  Expr exponent;  // a signed U32, without bias
  Expr significand;
};

inline unsigned leading_position(Expr significand) { return bit_width(significand) - 2; }

Expr leading_zeros(Expr x);                   // zero counts as one
Expr sticky_bit(Expr lost);                   // 1 if any bit is set, in the same type
Expr shift_right_sticky(Expr x, Expr count);  // by any count; the top bit of x must be clear

// The number integer * 2^scale. The top bit of the integer must be clear.
Unrounded normalized(Expr negative, Expr integer, Expr scale);
// An input, flushed if its type says so. Meaningless for infinity and NaN.
Unrounded unpacked(const FloatType& type, Expr x);
// The bits of a host f64 that is normal or zero, with enough precision to be rounded to f16 or f32.
Unrounded from_double(Expr bits);

// Whether an inexact number of this sign grows in magnitude. For the three directed roundings.
Expr rounds_away(Rounding rounding, Expr negative);
// The magnitude that an overflow gives.
Expr overflow_magnitude(const FloatType& type, Expr negative);
// Rounds once, with overflow, gradual underflow, or a flush that detects tininess after rounding.
Expr round_to(const FloatType& type, const Unrounded& number);

// Infinity or NaN in another format. A NaN keeps its sign and the top of its payload.
Expr convert_non_finite(const FloatType& from, const FloatType& to, Expr x);

}  // namespace lockstep::translate::floats
