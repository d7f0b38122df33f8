#pragma once

#include "recompiler/faults.hpp"
#include "recompiler/translate/float/rounding.hpp"

// What an instruction does to its rounded result.
namespace lockstep::translate::floats {

// omod 1 doubles, 2 quadruples and 3 halves, flushing the result. A zero becomes +0, but an underflow keeps its sign.
// x may be a denormal that min, max or div_fixup passed on; it is read as any input is.
inline Expr output_scaled(const FloatType& type, Expr x, unsigned omod) {
  const auto doubled = [&](Expr bits) { return bits + umin(bits, type.min_normal()); };
  const Expr magnitude = type.magnitude(type.flushed_input(x));
  const Expr scaled = omod == 3 ? magnitude - umin(magnitude, type.min_normal())
                                : umin(doubled(omod == 2 ? doubled(magnitude) : magnitude),
                                       overflow_magnitude(type, type.is_negative(x)));
  const Expr flushed = select(ult(scaled, type.min_normal()), 0, scaled) | type.sign(x);
  return select(eq(type.magnitude(x), 0), 0, select(type.is_finite(x), flushed, x));
}

// To [+0, 1].
inline Expr clamped(const FloatType& type, Expr x, bool nan_becomes_zero) {
  const Expr bounded = select(ugt(x, type.infinity()), 0, umin(x, type.one()));
  if (type.fault == Fault::ClampPassesNan && type.width != 16) {
    const Expr on_host = binary(ir::Op::FMin, binary(ir::Op::FMax, host_float(x), 0), type.one());
    return select(type.is_nan(x), host_bits(on_host), bounded);
  }
  return nan_becomes_zero ? bounded : select(type.is_nan(x), x, bounded);
}

}  // namespace lockstep::translate::floats
