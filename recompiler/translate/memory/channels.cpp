#include "recompiler/translate/memory/channels.hpp"

#include "recompiler/translate/float/arithmetic.hpp"
#include "recompiler/translate/float/conversions.hpp"
#include "recompiler/translate/float/rounding.hpp"

namespace lockstep::translate {
namespace {

using floats::FloatType;
using floats::Rounding;
using enum NumberType;

constexpr floats::IntegerType signed_dword{32, true};

// Conversions ignore MODE.
FloatType float_type(unsigned width, ComponentForm form) {
  return FloatType::of(width, {.denorm32 = 3, .denorm16 = 3}, form.fault);
}

Expr widened_half(Expr half, ComponentForm form) {
  return floats::convert(float_type(16, form), float_type(32, form), half);
}

Expr narrowed_single(Expr single, Rounding rounding, ComponentForm form) {
  return floats::convert(float_type(32, form).quieting(true), float_type(16, form).rounded(rounding).quieting(true),
                         single);
}

Expr is_signed(const Channel& channel) { return ne(channel.type & 1, 0); }
Expr is_normalized(const Channel& channel) { return ule(channel.type, static_cast<unsigned>(Snorm)); }
Expr is_plain_half(const Channel& channel) { return channel.is(Float) & eq(channel.width, 16); }

Expr all_bits(const Channel& channel) {
  return select(eq(channel.width, 0), 0, wrapping_shift(ir::Op::LShr, like(channel.width, ~0U), ~channel.width + 1));
}

Expr largest_integer(const Channel& channel) { return all_bits(channel) >> to_u32(is_signed(channel)); }

// Floats of 11 and 10 bits are halves without the sign and this many of the last bits.
Expr bits_short_of_half(const Channel& channel) { return like(channel.width, 15) - umin(channel.width, 15); }

// To nearest even, for numbers of up to 16 bits. Hosts do not divide floats exactly.
Expr quotient(Expr negative, Expr dividend, Expr divisor, ComponentForm form) {
  constexpr int extra_bits = 44;
  const Expr scaled = zero_extend(dividend & 0xffff) << extra_bits;
  const Expr wide_divisor = zero_extend(umax(divisor, 1));
  const Expr whole = binary(ir::Op::UDiv, scaled, wide_divisor);
  const Expr with_sticky = (whole << 1) | floats::sticky_bit(scaled - whole * wide_divisor);
  return floats::round_to(float_type(32, form).flushing(),
                          floats::normalized(negative, with_sticky, like(dividend, -extra_bits - 1)));
}

Expr decode(const Channel& channel, Expr bits, ComponentForm form) {
  const Expr raw = bits & all_bits(channel);
  const Expr top = largest_integer(channel);
  const Expr negative = ugt(raw, top);
  const Expr integer = select(negative, raw | ~top, raw);
  const Expr magnitude = select(negative, like(raw, 0) - integer, raw);
  const Expr normalized = is_normalized(channel);
  const Expr ratio =
      quotient(negative, select(normalized, umin(magnitude, top), magnitude), select(normalized, top, 1), form);
  const Expr half = (raw << bits_short_of_half(channel)) & 0xffff;
  const Expr real = select(eq(channel.width, 32), raw, widened_half(half, form));
  return select(channel.is(Float), real, select(channel.is_integer(), integer, ratio));
}

Expr narrow(const Channel& channel, Expr value, ComponentForm form) {
  const Expr integer = select(channel.is(Sint), smax(smin(value, 0x7fff), -0x8000) & 0xffff, umin(value, 0xffff));
  const Expr real = select(eq(channel.width, 32), narrowed_single(value, Rounding::TowardZero, form),
                           narrowed_single(value, Rounding::NearestEven, form));
  return select(channel.is_integer(), integer, real);
}

Expr widen(const Channel& channel, Expr half, ComponentForm form) {
  return select(channel.is_integer(), select(channel.is(Sint), field(half, 0, 16, true), half),
                widened_half(half, form));
}

Expr encode_float(const Channel& channel, Expr value, ComponentForm form) {
  const FloatType type = float_type(16, form);
  const Expr half = narrowed_single(value, Rounding::TowardZero, form);
  const Expr below_zero = type.is_negative(half) & !type.is_nan(half);
  const Expr without_sign = select(below_zero, 0, type.magnitude(half) >> bits_short_of_half(channel));
  return select(eq(channel.width, 32), value, select(eq(channel.width, 16), half, without_sign));
}

Expr encode(const Channel& channel, Expr value, ComponentForm form) {
  const FloatType type = float_type(32, form).flushing();
  const Expr top = largest_integer(channel);
  const Expr in_unit_range = type.sign(value) | umin(type.magnitude(value), type.one());
  const Expr product = floats::multiply(type, in_unit_range, floats::from_integer(signed_dword, type, top));
  const Expr scaled = select(is_normalized(channel) & !type.is_nan(value),
                             floats::round_to_integral(type, Rounding::NearestEven, product), value);
  const Expr integer = select(channel.is_integer(), value, floats::to_integer(type, signed_dword, scaled));
  const Expr clamped =
      select(channel.is(Uint), umin(value, top), smax(smin(integer, top), select(is_signed(channel), ~top, 0)));
  return select(channel.is(Float), encode_float(channel, value, form), clamped) & all_bits(channel);
}

}  // namespace

Expr decode_channel(const Channel& channel, Expr bits, ComponentForm form) {
  const Expr value = decode(channel, bits, form);
  return form.d16 ? select(is_plain_half(channel), bits & 0xffff, narrow(channel, value, form)) : value;
}

Expr encode_channel(const Channel& channel, Expr component, ComponentForm form) {
  return component.builder->call(form.d16 ? "encode_channel_d16" : "encode_channel",
                                 {channel.width, channel.type, component}, [&](ir::Builder&, std::span<const Expr> p) {
                                   const Channel to{p[0], p[1]};
                                   if (!form.d16) return encode(to, p[2], form);
                                   return select(is_plain_half(to), p[2], encode(to, widen(to, p[2], form), form));
                                 });
}

Expr component_one(const Channel& channel, ComponentForm form) {
  return select(channel.is_integer(), 1, like(channel.type, float_type(form.d16 ? 16 : 32, form).one()));
}

}  // namespace lockstep::translate
