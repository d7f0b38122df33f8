// Each argument is reduced exactly, and a series is then summed in 128-bit fixed point. The relative error stays below
// 2^-70, and results that a float can hold exactly (powers of two, quarter turns) come out exact.
#include "oracles/interpreter/transcendental.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace lockstep::interp::soft {
namespace {

// Unsigned, below 16.
using Fixed = u128;
constexpr int point = 124;
constexpr Fixed fixed_one = Fixed{1} << point;

constexpr Fixed fixed(u64 high, u64 low) { return Fixed{high} << 64 | low; }

constexpr Fixed half_pi = fixed(0x1921fb54442d1846, 0x9898cc51701b839a);
constexpr Fixed ln_2 = fixed(0x0b17217f7d1cf79a, 0xbc9e3b39803f2f6a);
constexpr Fixed two_over_ln_2 = fixed(0x2e2a8eca5705fc2e, 0xefa1ffb41a474fa2);

// The first 1201 bits after the point, which is as many as hardware has.
constexpr std::array<u64, 19> two_over_pi{
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};

constexpr auto inverse_factorials = [] {
  std::array<Fixed, 24> table{fixed_one};
  for (unsigned k = 1; k < table.size(); ++k) table[k] = table[k - 1] / k;
  return table;
}();

constexpr auto inverse_odd_numbers = [] {
  std::array<Fixed, 18> table{};
  for (unsigned k = 0; k < table.size(); ++k) table[k] = fixed_one / (2 * k + 1);
  return table;
}();

// The product of the low words is too small to matter.
Fixed times(Fixed x, Fixed y) {
  const auto high = [](Fixed z) { return z >> 64; };
  const auto low = [](Fixed z) { return z & all_ones; };
  return (high(x) * high(y) << (128 - point)) + (high(x) * low(y) >> (point - 64)) + (low(x) * high(y) >> (point - 64));
}

u128 shifted_left(u128 x, int count) { return count >= 0 ? x << count : count > -128 ? x >> -count : 0; }

template <std::size_t Count>
Fixed polynomial(const std::array<Fixed, Count>& coefficients, Fixed x) {
  Fixed total = 0;
  for (std::size_t k = Count; k-- > 0;) total = coefficients[k] + times(total, x);
  return total;
}

// cos(angle) for `first` = 0 and sin(angle) / angle for 1, up to an eighth of a turn.
Fixed alternating_series(Fixed angle, unsigned first) {
  const Fixed square = times(angle, angle);
  Fixed total = 0;
  for (std::size_t k = inverse_factorials.size() / 2; k-- > 0;) {
    total = inverse_factorials[2 * k + first] - times(total, square);
  }
  return total;
}

// The sine of |x| turns and `quarters` quarter turns more. An exact zero is positive, as in the manual's examples.
u64 turned_sine(const Env& env, u64 x, u64 quarters, bool negate) {
  if (env.is_nan(x)) return env.pass_nan(x);
  if (env.is_infinite(x)) return env.default_nan();
  const Exact turns = unpack(env, x);
  // In quarter turns, |x| is a whole number and rest / 2^places, which is at most a half.
  const int places = -turns.exponent - 2;
  auto rest = static_cast<i64>(turns.significand);
  if (places <= 0) {
    quarters += static_cast<u64>(rest) << std::min(-places, 2);
    rest = 0;
  } else if (places < 32) {
    const i64 whole = (rest + (i64{1} << (places - 1))) >> places;
    quarters += static_cast<u64>(whole);
    rest -= whole << places;
  }
  const auto size = static_cast<u128>(std::abs(rest));
  const Fixed angle = size == 0 ? 0 : times(shifted_left(size, point - places), half_pi);
  const bool negative = bit(quarters, 1) != negate;
  if (bit(quarters, 0)) return round(env, {negative, -point, alternating_series(angle, 0)});
  if (size == 0) return 0;
  // The small factor stays out of the fixed point, so that tiny results keep their precision.
  constexpr int room = 24;
  const Fixed slope = times(half_pi, alternating_series(angle, 1));
  return round(env, {negative != (rest < 0), room - point - places, (slope >> room) * size});
}

}  // namespace

u64 exp2(const Env& env, u64 x) {
  if (env.is_nan(x)) return env.pass_nan(x);
  if (env.is_infinite(x)) return env.is_negative(x) ? 0 : x;
  // From 256 on, every result overflows or vanishes.
  const u64 far = env.one() + (u64{8} << env.fraction_bits);
  const Exact exact = unpack(env, std::min(env.magnitude(x), far));
  constexpr int places = 112;
  const auto size = static_cast<i128>(shifted_left(exact.significand, exact.exponent + places));
  const i128 power = env.is_negative(x) ? -size : size;
  const Fixed fraction = (static_cast<u128>(power) << (point - places)) % fixed_one;
  return round(
      env, {false, static_cast<int>(power >> places) - point, polynomial(inverse_factorials, times(fraction, ln_2))});
}

u64 log2(const Env& env, u64 x) {
  x = env.input(x);
  if (env.is_nan(x)) return env.pass_nan(x);
  if (env.is_zero(x)) return env.sign | env.pole();
  if (env.is_negative(x)) return env.default_nan();
  if (env.is_infinite(x)) return x;
  // With `unit` the nearest power of two, ln(m / unit) = 2 atanh(z) for z = (m - unit) / (m + unit), at most 1/5.
  const Exact exact = unpack(env, x);
  const auto m = static_cast<u64>(exact.significand);
  const u64 unit = std::bit_floor(m * 4 / 3);
  constexpr int room = 24;
  const Fixed z = (u128{std::max(m, unit) - std::min(m, unit)} << (point - room)) / (m + unit) << room;
  const Fixed part = times(times(z, polynomial(inverse_odd_numbers, times(z, z))), two_over_ln_2);
  constexpr int places = 112;
  const auto fraction = static_cast<i128>(part >> (point - places));
  const i128 total = (i128{exact.exponent + std::countr_zero(unit)} << places) + (m < unit ? -fraction : fraction);
  return round(env, {total < 0, -places, static_cast<u128>(total < 0 ? -total : total)});
}

u64 sine(const Env& env, u64 x) {
  x = env.input(x);
  return env.is_zero(x) ? x : turned_sine(env, x, 0, env.is_negative(x));
}

u64 cosine(const Env& env, u64 x) { return turned_sine(env, x, 1, false); }

u64 segment_of_two_over_pi(const Env& env, u64 x, unsigned segment) {
  constexpr unsigned length = 53;
  const int exponent = env.exponent_field(x);
  const unsigned skipped = segment * length + static_cast<unsigned>(std::max(exponent - 1077, 0));
  const auto word = [](std::size_t i) { return i < two_over_pi.size() ? two_over_pi[i] : 0; };
  const u128 bits = fixed(word(skipped / 64), word(skipped / 64 + 1)) << skipped % 64 >> (128 - length);
  const int scale = (exponent >= 1968 ? 128 : 0) - static_cast<int>(skipped + length);
  return round(env.with_rounding(Rounding::TowardZero), {false, scale, bits});
}

}  // namespace lockstep::interp::soft
