#include "recompiler/translate/float/rounding.hpp"

namespace lockstep::translate::floats {
namespace {

using ir::Op;
using ir::Type;

Expr resized_significand(Expr significand, Type type) {
  if (significand.type() == type) return significand;
  if (type == Type::U64) return pack(significand.builder->u32(0), significand);
  return high(significand) | sticky_bit(low(significand));
}

Expr drop_extra_bits(const FloatType& type, Expr negative, Expr significand) {
  const unsigned extra = leading_position(significand) - type.fraction_bits;
  const std::uint64_t mask = (std::uint64_t{1} << extra) - 1;
  if (type.rounding == Rounding::TowardZero) return significand >> extra;
  const Expr increment = type.rounding == Rounding::NearestEven
                             ? ((significand >> extra) & 1) + mask / 2
                             : select(rounds_away(type.rounding, negative), like(significand, mask), 0);
  return (significand + increment) >> extra;
}

}  // namespace

Expr leading_zeros(Expr x) {
  if (x.type() == Type::U32) return unary(Op::FindMsb, x | 1) ^ 31;
  const Expr upper_is_zero = eq(high(x), 0);
  return leading_zeros(select(upper_is_zero, low(x), high(x))) + select(upper_is_zero, x.builder->u32(32), 0);
}

Expr sticky_bit(Expr lost) { return umin(lost, 1); }

Expr shift_right_sticky(Expr x, Expr count) {
  const Expr bounded = umin(count, bit_width(x) - 1);
  const Expr kept = x >> bounded;
  return kept | sticky_bit(x ^ (kept << bounded));
}

Unrounded normalized(Expr negative, Expr integer, Expr scale) {
  const Expr count = leading_zeros(integer) - 1;
  return {negative, eq(integer, 0), scale + leading_position(integer) - count, integer << count};
}

Unrounded unpacked(const FloatType& type, Expr x) {
  const Expr fraction = x & type.fraction_mask();
  const Expr with_leading_one = fraction | type.min_normal();
  if (!type.keeps_inputs) {
    return {type.is_negative(x), type.is_tiny(x), type.exponent(x) - type.bias(),
            with_leading_one << (leading_position(x) - type.fraction_bits)};
  }
  return normalized(type.is_negative(x), select(type.is_tiny(x), fraction, with_leading_one),
                    umax(type.exponent(x), 1) - type.bias() - type.fraction_bits);
}

Unrounded from_double(Expr bits) {
  const Expr upper = high(bits);
  const Expr lower = low(bits);
  const Expr field = (upper >> 20) & 0x7ff;
  const Expr significand = (((upper & 0xfffff) | 0x100000) << 10) | (lower >> 22) | sticky_bit(lower << 10);
  return {slt(upper, 0), eq(field, 0), field - 1023, significand};
}

Expr rounds_away(Rounding rounding, Expr negative) {
  if (rounding == Rounding::TowardZero) return negative.builder->boolean(false);
  return rounding == Rounding::Down ? negative : !negative;
}

Expr overflow_magnitude(const FloatType& type, Expr negative) {
  const Expr largest = negative.builder->constant(type.storage(), type.infinity() - 1);
  if (type.saturates || type.rounding == Rounding::TowardZero) return largest;
  if (type.rounding == Rounding::NearestEven) return like(largest, type.infinity());
  return select(rounds_away(type.rounding, negative), type.infinity(), largest);
}

Expr round_to(const FloatType& type, const Unrounded& number) {
  Expr significand = resized_significand(number.significand, type.storage());
  // One less than the biased exponent: the leading one adds the rest, and so does a carry out of the rounding.
  Expr field = smin(number.exponent + (type.bias() - 1), type.max_exponent() - 1);
  if (type.keeps_results) {
    const Expr raised = smax(field, 0);
    significand = shift_right_sticky(significand, raised - field);
    field = raised;
  }
  const Expr magnitude =
      (resized(field, type.storage()) << type.fraction_bits) + drop_extra_bits(type, number.negative, significand);
  const Expr zero = type.keeps_results ? number.zero : number.zero | slt(field, -1) | ult(magnitude, type.min_normal());
  return select(zero, 0, umin(magnitude, overflow_magnitude(type, number.negative))) |
         select(number.negative, like(magnitude, type.sign_bit()), 0);
}

Expr convert_non_finite(const FloatType& from, const FloatType& to, Expr x) {
  const Expr fraction = x & from.fraction_mask();
  const Expr payload = to.width > from.width
                           ? resized(fraction, to.storage()) << (to.fraction_bits - from.fraction_bits)
                           : resized(fraction >> (from.fraction_bits - to.fraction_bits), to.storage());
  // Narrowing always quiets, which also keeps a NaN whose payload is lost from turning into infinity.
  const bool quiets = to.quiets || to.width < from.width;
  const Expr infinity = select(from.is_negative(x), like(payload, to.sign_bit() | to.infinity()), to.infinity());
  return infinity | (quiets ? select(from.is_nan(x), payload | to.quiet_bit(), 0) : payload);
}

}  // namespace lockstep::translate::floats
