#include "oracles/interpreter/buffer_format.hpp"

#include <algorithm>
#include <numeric>

#include "oracles/interpreter/soft_float.hpp"

namespace lockstep::interp {
namespace {

using enum NumberType;
using soft::Rounding;

// Formats with the same channels have consecutive numbers, in the order of NumberType.
struct Family {
  unsigned first_number;
  std::array<u8, 4> bits;
  NumberType first_type = Unorm;
};

constexpr std::array<Family, 15> families{{
    {0, {}},
    {1, {8}},
    {7, {16}},
    {14, {8, 8}},
    {20, {32}, Uint},
    {23, {16, 16}},
    {30, {11, 11, 10}},
    {37, {10, 11, 11}},
    {44, {2, 10, 10, 10}},
    {50, {10, 10, 10, 2}},
    {56, {8, 8, 8, 8}},
    {62, {32, 32}, Uint},
    {65, {16, 16, 16, 16}},
    {72, {32, 32, 32}, Uint},
    {75, {32, 32, 32, 32}, Uint},
}};

// Floats of 10 and 11 bits are given a sign bit, which is never stored.
soft::Env float_env(unsigned bits, Rounding rounding = Rounding::NearestEven) {
  soft::Env env(bits == 32 ? 32 : 16, {.denorm32 = 3});
  if (bits < 16) {
    env.fraction_bits = bits - 5;
    env.sign = u64{1} << bits;
    env.infinity = low_mask(5) << env.fraction_bits;
  }
  return env.with_rounding(rounding);
}

bool is_signed(Channel channel) { return channel.type == Snorm || channel.type == Sscaled || channel.type == Sint; }
bool is_normalised(Channel channel) { return channel.type == Unorm || channel.type == Snorm; }
i64 top(Channel channel) { return static_cast<i64>(low_mask(channel.bits - unsigned{is_signed(channel)})); }

i64 as_integer(Channel channel, u64 x) {
  return is_signed(channel) ? sign_extend(x, channel.bits) : static_cast<i64>(x);
}

u64 clamped(Channel channel, i64 x) {
  const i64 bottom = channel.type == Snorm ? -top(channel) : is_signed(channel) ? -top(channel) - 1 : 0;
  return static_cast<u64>(std::clamp(x, bottom, top(channel))) & low_mask(channel.bits);
}

u64 quotient(i64 dividend, i64 divisor) {
  constexpr int shift = 64;
  const u128 scaled = static_cast<u128>(dividend < 0 ? -dividend : dividend) << shift;
  const auto by = static_cast<u128>(divisor);
  return soft::round(float_env(32), {dividend < 0, -shift, scaled / by | u128{scaled % by != 0}});
}

u64 to_single(Channel channel, u64 stored) {
  if (channel.type == Float) {
    return channel.bits == 32 ? stored : soft::convert(float_env(channel.bits), float_env(32), stored);
  }
  const i64 x = as_integer(channel, stored);
  return is_normalised(channel) ? quotient(std::max(x, -top(channel)), top(channel))
                                : soft::from_integer(float_env(32), x);
}

u64 from_single(Channel channel, u64 x, Rounding rounding) {
  const soft::Env single = float_env(32);
  if (channel.type == Float) {
    if (channel.bits == 32) return x;
    if (channel.bits < 16 && single.is_negative(x) && !single.is_nan(x)) return 0;
    return soft::convert(single, float_env(channel.bits, rounding), x) & low_mask(channel.bits);
  }
  if (single.is_nan(x)) return 0;
  if (is_normalised(channel))
    x = soft::multiply(single.with_rounding(rounding), x, soft::from_integer(single, top(channel)));
  if (single.is_infinite(x)) --x;  // the largest finite value clamps alike
  return clamped(channel, soft::round_to_integer(soft::unpack(single, x), rounding));
}

}  // namespace

unsigned BufferFormat::first_bit(unsigned index) const { return std::accumulate(bits.data(), bits.data() + index, 0U); }

BufferFormat buffer_format(unsigned number) {
  const Family& family = std::ranges::upper_bound(families, number, {}, &Family::first_number)[-1];
  return {family.bits,
          static_cast<NumberType>(static_cast<unsigned>(family.first_type) + number - family.first_number)};
}

u64 decode_channel(Channel channel, u64 stored, unsigned width) {
  if (channel.is_integer()) return clamped({width, channel.type}, as_integer(channel, stored));
  if (channel.type == Float && channel.bits == width) return stored;
  const u64 single = to_single(channel, stored);
  if (width == 32) return single;
  const Rounding rounding = channel.bits == 32 ? Rounding::TowardZero : Rounding::NearestEven;
  return soft::convert(float_env(32), float_env(16, rounding), single);
}

u64 encode_channel(Channel channel, u64 component, unsigned width) {
  if (channel.is_integer()) return clamped(channel, as_integer({width, channel.type}, component));
  if (channel.type == Float && channel.bits == width) return component;
  return from_single(channel, to_single({width, Float}, component),
                     is_normalised(channel) ? Rounding::NearestEven : Rounding::TowardZero);
}

u64 leeway_in_decoding(Leeway& leeway, unsigned kinds, Channel channel, u64 stored, unsigned width) {
  if (channel.is_integer() || (channel.type == Float && channel.bits == width)) return 0;
  const soft::Env env = float_env(width);
  const u64 due = decode_channel(channel, stored, width);
  Allowed allowed(due, width);
  allowed.add_float(env, due, kinds);
  if (channel.type == Float && (kinds & Denormals) != 0 && float_env(channel.bits).exponent_field(stored) == 0) {
    allowed.add_float(env, due & env.sign, kinds);
  }
  const bool rounds = is_normalised(channel) || channel.bits > width - 5;
  if ((kinds & LastBit) != 0 && rounds && !env.is_zero(due) && env.magnitude(due) < env.infinity) {
    for (const u64 neighbour : {due - 1, due + 1}) allowed.add_float(env, neighbour, kinds);
  }
  return leeway.note(allowed);
}

// How stores round is only assumed.
u64 leeway_in_encoding(unsigned kinds, Channel channel, u64 component, unsigned width) {
  if (channel.is_integer() || (channel.type == Float && channel.bits == width)) return 0;
  const u64 single = to_single({width, Float}, component);
  Allowed allowed(encode_channel(channel, component, width), channel.bits);
  const auto add = [&](u64 value) {
    channel.type == Float ? allowed.add_float(float_env(channel.bits), value, kinds) : allowed.add(value);
  };
  add(allowed.marked().value);
  if ((kinds & (LastBit | Unpinned)) != 0) {
    for (const Rounding rounding : {Rounding::Down, Rounding::Up}) add(from_single(channel, single, rounding));
  }
  if ((kinds & Denormals) != 0 && float_env(width).exponent_field(component) == 0) {
    add(encode_channel(channel, component & float_env(width).sign, width));
  }
  return allowed.marked().open;
}

}  // namespace lockstep::interp
