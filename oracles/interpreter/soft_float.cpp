// Every operation settles its special operands, works out the result in 64 or 128 bits, and rounds it once. Bits that
// do not fit are ORed into the lowest one, which lies far enough below the last kept bit to decide only ties and
// inexactness.
#include "oracles/interpreter/soft_float.hpp"

#include <algorithm>
#include <utility>

namespace lockstep::interp::soft {
namespace {

template <class Word>
constexpr int word_bits = sizeof(Word) * 8;

int top_bit(u64 x) { return 63 - std::countl_zero(x); }

int top_bit(u128 x) {
  const auto high = static_cast<u64>(x >> 64);
  return high != 0 ? 64 + top_bit(high) : top_bit(static_cast<u64>(x));
}

template <class Word>
Word shift_right_sticky(Word x, int count) {
  if (count >= word_bits<Word>) return x != 0;
  const Word kept = x >> count;
  return kept | (kept << count != x);
}

// The same non-zero number with its leading bit at `position`.
template <class Word>
Number<Word> normalize(Number<Word> x, int position) {
  const int excess = top_bit(x.significand) - position;
  x.significand = excess > 0 ? shift_right_sticky(x.significand, excess) : x.significand << -excess;
  x.exponent += excess;
  return x;
}

bool rounds_away(Rounding rounding, bool negative) { return rounding == (negative ? Rounding::Down : Rounding::Up); }

// x / 2^count, for a non-zero x below 2^62 and a positive count.
u64 shift_right_rounded(u64 x, int count, bool negative, Rounding rounding) {
  count = std::min(count, 63);
  const u64 rest = low_mask(count);
  if (rounding == Rounding::NearestEven) return (x + (rest >> 1) + (x >> count & 1)) >> count;
  return (rounds_away(rounding, negative) ? x + rest : x) >> count;
}

u64 overflow(const Env& env, bool negative) {
  const bool infinite = env.rounding == Rounding::NearestEven || rounds_away(env.rounding, negative);
  return infinite && !env.saturate ? env.infinity : env.largest();
}

template <class Word>
Number<Word> unpack_as(const Env& env, u64 finite) {
  const int biased = env.exponent_field(finite);
  const u64 hidden = u64{biased != 0} << env.fraction_bits;
  return {env.is_negative(finite), std::max(biased, 1) - env.bias - static_cast<int>(env.fraction_bits),
          (finite & low_mask(env.fraction_bits)) | hidden};
}

template <class Word>
u64 round_number(const Env& env, const Number<Word>& x) {
  const u64 sign = x.negative ? env.sign : 0;
  if (x.significand == 0) return sign;
  constexpr int leading = 61;
  const Number<Word> normal = normalize(x, leading);
  const auto significand = static_cast<u64>(normal.significand);
  const int biased = normal.exponent + leading + env.bias;
  const int dropped = leading - static_cast<int>(env.fraction_bits);
  if (biased > 2 * env.bias) return sign | overflow(env, x.negative);
  if (biased < 1 && env.keep_results) {
    return sign | shift_right_rounded(significand, dropped + 1 - biased, x.negative, env.rounding);
  }
  if (biased < 0) return sign;
  // The hidden bit adds one to the exponent field, and a carry out of the rounding adds another.
  const u64 hidden = u64{1} << env.fraction_bits;
  const u64 rounded = shift_right_rounded(significand, dropped, x.negative, env.rounding);
  const u64 magnitude = (static_cast<u64>(biased) << env.fraction_bits) + rounded - hidden;
  if (magnitude < hidden) return sign;
  return sign | (magnitude == env.infinity ? overflow(env, x.negative) : magnitude);
}

template <class Word>
Number<Word> sum_of(Number<Word> x, Number<Word> y, Rounding rounding) {
  const Number<Word> cancelled{rounding == Rounding::Down, 0, 0};
  if (x.significand == 0 && y.significand == 0) return x.negative == y.negative ? x : cancelled;
  if (x.significand == 0) return y;
  if (y.significand == 0) return x;
  x = normalize(x, word_bits<Word> - 3);
  y = normalize(y, word_bits<Word> - 3);
  if (x.exponent < y.exponent || (x.exponent == y.exponent && x.significand < y.significand)) std::swap(x, y);
  const Word aligned = shift_right_sticky(y.significand, x.exponent - y.exponent);
  x.significand = x.negative == y.negative ? x.significand + aligned : x.significand - aligned;
  return x.significand == 0 ? cancelled : x;
}

template <class Word>
Number<Word> product(const Env& env, u64 a, u64 b) {
  const Number<u64> x = unpack_as<u64>(env, a);
  const Number<u64> y = unpack_as<u64>(env, b);
  return {x.negative != y.negative, x.exponent + y.exponent, Word{x.significand} * y.significand};
}

// The three common operations on finite operands. All but the products of f64 fit in 64 bits, which is much faster.
bool is_narrow(const Env& env) { return env.fraction_bits <= 23; }

[[gnu::flatten]] u64 rounded_sum(const Env& env, u64 a, u64 b) {
  return round_number(env, sum_of(unpack_as<u64>(env, a), unpack_as<u64>(env, b), env.rounding));
}

template <class Word>
[[gnu::flatten]] u64 rounded_product(const Env& env, u64 a, u64 b) {
  return round_number(env, product<Word>(env, a, b));
}

template <class Word>
[[gnu::flatten]] u64 rounded_fma(const Env& in, const Env& out, u64 a, u64 b, u64 c, int scale) {
  Number<Word> result = sum_of(product<Word>(in, a, b), unpack_as<Word>(in, c), out.rounding);
  result.exponent += scale;
  return round_number(out, result);
}

bool is_finite(const Env& env, u64 x) { return env.magnitude(x) < env.infinity; }

// a * b where one of them is infinite or a NaN.
u64 special_product(const Env& env, u64 a, u64 b) {
  if (env.is_nan(a)) return env.pass_nan(a);
  if (env.is_nan(b)) return env.pass_nan(b);
  if (env.is_zero(a) || env.is_zero(b)) return env.default_nan();
  return ((a ^ b) & env.sign) | env.infinity;
}

// a + b where one of them is infinite or a NaN.
u64 special_sum(const Env& env, u64 a, u64 b) {
  if (env.is_nan(a)) return env.pass_nan(a);
  if (env.is_nan(b)) return env.pass_nan(b);
  if ((a ^ b) == env.sign) return env.default_nan();
  return env.is_infinite(a) ? a : b;
}

// The significand gets 53 or 54 bits, whichever makes the exponent even.
Exact with_even_exponent(const Exact& x) {
  const Exact normal = normalize(x, 52);
  return normal.exponent % 2 == 0 ? normal : normalize(x, 53);
}

// The root of x * 2^exponent, where x has 110 to 120 bits and the exponent is even.
Exact root(u128 x, int exponent, bool inexact) {
  u128 estimate = u128{1} << (top_bit(x) / 2 + 1);
  for (u128 next = (estimate + x / estimate) / 2; next < estimate; next = (estimate + x / estimate) / 2)
    estimate = next;
  return {false, exponent / 2, estimate | (inexact || estimate * estimate != x)};
}

// Orders all but NaNs, with -0 below +0.
i64 rank(const Env& env, u64 x) {
  const auto size = static_cast<i64>(env.magnitude(x));
  return env.is_negative(x) ? -size - 1 : size;
}

u64 choose(const Env& env, u64 a, u64 b, bool smaller) {
  a = env.input(a);
  b = env.input(b);
  if (env.ieee && env.is_signalling(a)) return env.pass_nan(a);
  if (env.ieee && env.is_signalling(b)) return env.pass_nan(b);
  if (env.is_nan(b)) return a;
  if (env.is_nan(a)) return b;
  return (rank(env, a) < rank(env, b)) == smaller ? a : b;
}

}  // namespace

Env::Env(unsigned width, const FloatMode& mode) {
  fraction_bits = width == 16 ? 10 : width == 32 ? 23 : 52;
  bias = static_cast<int>(low_mask(width - fraction_bits - 2));
  sign = u64{1} << (width - 1);
  infinity = (sign - 1) & ~low_mask(fraction_bits);
  rounding = static_cast<Rounding>(width == 32 ? mode.round32 : mode.round16);
  const u8 denormals = width == 32 ? mode.denorm32 : mode.denorm16;
  keep_inputs = bit(denormals, 0);
  keep_results = bit(denormals, 1);
  ieee = mode.ieee;
  saturate = width == 16 && mode.fp16_overflow;
}

Env Env::with_rounding(Rounding direction) const {
  Env changed = *this;
  changed.rounding = direction;
  return changed;
}

Env Env::with_denormals(bool inputs, bool results) const {
  if (fixed_denormals) return *this;
  Env changed = *this;
  changed.keep_inputs = inputs;
  changed.keep_results = results;
  return changed;
}

Exact unpack(const Env& env, u64 finite) { return unpack_as<u128>(env, finite); }
u64 round(const Env& env, const Exact& x) { return round_number(env, x); }
Exact sum(const Exact& x, const Exact& y, Rounding rounding) { return sum_of(x, y, rounding); }

i64 round_to_integer(const Exact& x, Rounding rounding) {
  if (x.significand == 0) return 0;
  const Exact normal = normalize(x, 61);
  const auto significand = static_cast<u64>(normal.significand);
  u64 magnitude = normal.exponent == 0 ? significand : u64{1} << 62;
  if (normal.exponent < 0) magnitude = shift_right_rounded(significand, -normal.exponent, x.negative, rounding);
  return x.negative ? -static_cast<i64>(magnitude) : static_cast<i64>(magnitude);
}

u64 add(const Env& env, u64 a, u64 b) {
  if (!is_finite(env, a) || !is_finite(env, b)) return special_sum(env, a, b);
  return rounded_sum(env, env.input(a), env.input(b));
}

u64 multiply(const Env& env, u64 a, u64 b) {
  a = env.input(a);
  b = env.input(b);
  if (!is_finite(env, a) || !is_finite(env, b)) return special_product(env, a, b);
  return is_narrow(env) ? rounded_product<u64>(env, a, b) : rounded_product<u128>(env, a, b);
}

u64 fma(const Env& in, const Env& out, u64 a, u64 b, u64 c, int scale) {
  a = in.input(a);
  b = in.input(b);
  if (!is_finite(in, a) || !is_finite(in, b)) return convert(in, out, special_sum(in, special_product(in, a, b), c));
  if (!is_finite(in, c)) return convert(in, out, c);
  c = in.input(c);
  return is_narrow(in) ? rounded_fma<u64>(in, out, a, b, c, scale) : rounded_fma<u128>(in, out, a, b, c, scale);
}

u64 ldexp(const Env& env, u64 x, i64 exponent) {
  if (!is_finite(env, x)) return env.is_nan(x) ? env.pass_nan(x) : x;
  // The significand never grows, so tininess before and after rounding are the same thing.
  Exact scaled = unpack(env, env.input(x));
  scaled.exponent += static_cast<int>(std::clamp<i64>(exponent, -4096, 4096));
  return round(env, scaled);
}

u64 round_to_integral(const Env& env, u64 x, Rounding rounding) {
  if (env.is_nan(x)) return env.pass_nan(x);
  const Exact exact = unpack(env, env.input(x));
  if (exact.exponent >= 0) return x;
  return (x & env.sign) | from_integer(env, round_to_integer(exact, rounding));
}

u64 convert(const Env& from, const Env& to, u64 x) {
  if (is_finite(from, x)) return round(to, unpack(from, from.input(x)));
  const u64 infinity = (from.is_negative(x) ? to.sign : 0) | to.infinity;
  if (!from.is_nan(x)) return infinity;
  const u64 payload = x << (64 - from.fraction_bits) >> (64 - to.fraction_bits);
  return to.fraction_bits < from.fraction_bits ? infinity | payload | to.quiet_bit() : to.pass_nan(infinity | payload);
}

u64 from_integer(const Env& env, i64 value) {
  return round(env, {value < 0, 0, static_cast<u128>(value < 0 ? -i128{value} : i128{value})});
}

u64 reciprocal(const Env& env, u64 x) {
  x = env.input(x);
  if (env.is_nan(x)) return env.pass_nan(x);
  if (env.is_infinite(x)) return x & env.sign;
  if (env.is_zero(x)) return x | env.pole();
  const Exact divisor = normalize(unpack(env, x), 52);
  constexpr u128 dividend = u128{1} << 112;
  const u128 quotient = dividend / divisor.significand;
  return round(env,
               {divisor.negative, -112 - divisor.exponent, quotient | (quotient * divisor.significand != dividend)});
}

u64 square_root(const Env& env, u64 x) {
  x = env.input(x);
  if (env.is_nan(x)) return env.pass_nan(x);
  if (env.is_zero(x) || x == env.infinity) return x;
  if (env.is_negative(x)) return env.default_nan();
  const Exact square = with_even_exponent(unpack(env, x));
  return round(env, root(square.significand << 64, square.exponent - 64, false));
}

u64 reciprocal_square_root(const Env& env, u64 x) {
  x = env.input(x);
  if (env.is_nan(x)) return env.pass_nan(x);
  if (env.is_zero(x)) return x | env.pole();
  if (env.is_negative(x)) return env.default_nan();
  if (env.is_infinite(x)) return 0;
  // 2^168 / significand, by long division in two digits.
  const Exact square = with_even_exponent(unpack(env, x));
  constexpr u128 first = u128{1} << 108;
  const u128 second = first % square.significand << 60;
  const u128 quotient = (first / square.significand << 60) + second / square.significand;
  return round(env, root(quotient, -168 - square.exponent, second % square.significand != 0));
}

Order compare(const Env& env, u64 a, u64 b) {
  a = env.input(a);
  b = env.input(b);
  if (env.is_nan(a) || env.is_nan(b)) return Unordered;
  if (a == b || env.is_zero(a | b)) return Equal;
  return rank(env, a) < rank(env, b) ? Less : Greater;
}

u64 minimum(const Env& env, u64 a, u64 b) { return choose(env, a, b, true); }
u64 maximum(const Env& env, u64 a, u64 b) { return choose(env, a, b, false); }

}  // namespace lockstep::interp::soft
