#include "recompiler/translate/float/conversions.hpp"

#include <algorithm>

#include "recompiler/faults.hpp"
#include "recompiler/translate/float/arithmetic.hpp"
#include "recompiler/translate/float/rounding.hpp"

namespace lockstep::translate::floats {
namespace {

using ir::Op;
using ir::Type;

// The bits of x that weigh less than 1, for a magnitude of 1 or more.
Expr fraction_bits_of(const FloatType& type, Expr x) {
  return like(x, type.fraction_mask()) >> umin(type.exponent(x) - type.bias(), type.fraction_bits);
}

// Adds the increment and clears the fraction. A magnitude below 1 has no bit to carry into, so it is decided apart.
Expr integral(const FloatType& type, Expr x, Expr fraction, Expr increment, Expr small_becomes_one) {
  const Expr small = type.sign(x) | select(small_becomes_one, like(x, type.one()), 0);
  return select(ult(type.magnitude(x), type.one()), small, type.passed((x + (increment & fraction)) & ~fraction));
}

Expr with_sign(IntegerType type, Expr negative, Expr magnitude) {
  if (!type.is_signed) return select(negative, 0, umin(magnitude, type.largest()));
  return select(negative, (like(magnitude, 0) - umin(magnitude, type.largest() + 1)) & type.mask(),
                umin(magnitude, type.largest()));
}

Expr has_exponent(const FloatType& type, Expr x) { return type.is_finite(x) & !type.counts_as_zero(x); }

}  // namespace

Expr convert(const FloatType& from, const FloatType& to, Expr x) {
  return to.call("cvt_" + from.name() + "_to", {x}, [&](ir::Builder&, std::span<const Expr> p) {
    // A widened number is exact and normal, so the cheapest mode serves.
    const FloatType target = to.width > from.width ? to.flushing().rounded(Rounding::TowardZero) : to;
    return select(from.is_finite(p[0]), round_to(target, unpacked(from, p[0])), convert_non_finite(from, to, p[0]));
  });
}

Expr from_integer(IntegerType from, const FloatType& to, Expr x, int scale) {
  const Expr integer = from.extended(x);
  Expr exact = x.builder->emit(from.is_signed ? Op::SToF : Op::UToF, Type::F64, {integer});
  if (scale != 0) exact = host_multiply(exact, host_float(x.builder->u64(FloatType::of(64, {}).power_of_two(scale))));
  const Expr bits = select(eq(integer, 0), 0, host_bits(exact));
  return to.width == 64 ? bits : round_to(to.flushing(), from_double(bits));
}

Expr saturate_to_integer(const FloatType& from, IntegerType to, Expr x) {
  const Expr fraction_at_top = from.width == 64 ? low(x >> (from.fraction_bits - 31)) : x << (31 - from.fraction_bits);
  const Expr exponent = from.exponent(x) - from.bias();
  const Expr truncated = (fraction_at_top | 0x8000'0000U) >> (~exponent & 31);
  const Expr too_large = sgt(exponent, std::min(31, from.bias()));
  return with_sign(to, from.is_negative(x), select(slt(exponent, 0), 0, select(too_large, to.mask(), truncated)));
}

Expr to_integer(const FloatType& from, IntegerType to, Expr x) {
  if (from.fault == Fault::CvtToIntNotSaturating && to.width == 32)
    return unary(to.is_signed ? Op::FToS : Op::FToU, host_float(x));
  return select(from.is_nan(x), 0, saturate_to_integer(from, to, x));
}

Expr to_normalized(const FloatType& from, IntegerType to, Expr x) {
  ir::Builder& builder = *x.builder;
  const Expr exact =
      host_multiply(widened(from, umin(from.magnitude(x), from.one())), host_double(builder, to.largest()));
  // Adding 2^52 rounds to a whole number and leaves it in the low bits.
  const Expr magnitude = low(host_bits(host_add(exact, host_double(builder, 0x1p52))));
  return select(from.is_nan(x), 0, with_sign(to, from.is_negative(x), magnitude));
}

Expr round_to_integral(const FloatType& type, Rounding direction, Expr x) {
  const Expr fraction = fraction_bits_of(type, x);
  if (direction == Rounding::NearestEven) {
    // For a magnitude in [1, 2) the units bit is the exponent's last, which is set, as the implied one would be.
    const Expr increment = (fraction >> 1) + sticky_bit(x & (fraction + 1));
    return integral(type, x, fraction, increment, ugt(type.magnitude(x), type.power_of_two(-1)));
  }
  const Expr away = rounds_away(direction, type.is_negative(x));
  return integral(type, x, fraction, select(away, fraction, 0), away & !type.counts_as_zero(x));
}

Expr round_half_up(const FloatType& type, Expr x) {
  const Expr fraction = fraction_bits_of(type, x);
  const Expr tie_grows = select(type.is_negative(x), like(x, 0), 1);
  return integral(type, x, fraction, (fraction >> 1) + tie_grows,
                  ugt(type.magnitude(x) + tie_grows, type.power_of_two(-1)));
}

Expr fractional_part(const FloatType& type, Expr x) {
  const Expr difference = add(type, x, type.negated(round_to_integral(type, Rounding::Down, x)));
  return select(eq(difference, type.one()), type.one() - 1, difference);
}

Expr frexp_mantissa(const FloatType& type, Expr x) {
  const Expr fraction =
      (unpacked(type, x).significand >> (leading_position(x) - type.fraction_bits)) & type.fraction_mask();
  return select(has_exponent(type, x), type.sign(x) | type.power_of_two(-1) | fraction,
                type.passed(type.flushed_input(x)));
}

Expr frexp_exponent(const FloatType& type, Expr x) {
  return select(has_exponent(type, x), unpacked(type, x).exponent + 1, 0);
}

}  // namespace lockstep::translate::floats
