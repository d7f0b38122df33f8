// Each function reduces its argument exactly and sums a Taylor series in integers, to a relative error of about 2^-60.
// A "fraction" here is a U64 whose top bit weighs 1/2.
#include "recompiler/translate/float/transcendental.hpp"

#include <array>

#include "recompiler/translate/float/rounding.hpp"
#include "recompiler/translate/float/uint128.hpp"

namespace lockstep::translate::floats {
namespace {

using ir::Op;
using Parameters = std::span<const Expr>;
__extension__ using Wide = unsigned __int128;

// Element k is the coefficient of x^k, times 2^k. Horner's rule then halves at each step, and so halves its errors.
template <std::size_t Count, class Next>
constexpr std::array<std::uint64_t, Count> series(std::uint64_t first, Next next) {
  std::array<std::uint64_t, Count> terms{first};
  for (std::size_t k = 1; k < Count; ++k) terms[k] = static_cast<std::uint64_t>(next(Wide{terms[k - 1]}, k));
  return terms;
}

constexpr std::uint64_t ln_2 = 0xb17217f7d1cf79ab;
constexpr std::uint64_t quarter_pi = 0xc90fdaa22168c234;
constexpr std::uint64_t half_log2_e = 0xb8aa3b295c17f0bb;

// (2^x - 1) / x. Everything is rounded down, so that 2^x - 1 stays a fraction.
constexpr auto exponential_series =
    series<19>(ln_2, [](Wide last, std::size_t k) { return last * ln_2 / (k + 1) >> 63; });
// sin(u pi / 2) / 2u, for x = u^2. The signs alternate.
constexpr auto sine_series = series<12>(quarter_pi, [](Wide last, std::size_t k) {
  return last * (Wide{quarter_pi} * quarter_pi >> 64) / (Wide{k} * 2 * (2 * k + 1)) >> 61;
});
// log2((1 + s) / (1 - s)) / 4s, for x = 2 s^2.
constexpr auto logarithm_series =
    series<13>(half_log2_e, [](Wide, std::size_t k) { return half_log2_e / (2 * k + 1); });

Expr fraction_product(Expr a, Expr b) {
  return a.builder->call("fraction_product", {a, b},
                         [](ir::Builder&, Parameters p) { return full_product(p[0], p[1]).upper; });
}

// `step` is Add, or Sub where the signs alternate.
Expr sum_series(std::string_view name, std::span<const std::uint64_t> terms, Op step, Expr x) {
  return x.builder->call(name, {x}, [&](ir::Builder& builder, Parameters p) {
    Expr total = builder.u64(terms.back());
    for (std::size_t k = terms.size() - 1; k-- > 0;) {
      total = binary(step, builder.u64(terms[k]), fraction_product(total, p[0]) >> 1);
    }
    return total;
  });
}

// The significand with its leading one in bit 63.
Expr top_aligned(const Unrounded& number) { return pack(like(number.exponent, 0), number.significand << 1); }

// Of the magnitude. Exact from 2^-40 upward.
Expr fraction_of(const Unrounded& number) {
  const Expr left = number.exponent + 1;
  const Expr bits = top_aligned(number);
  const Expr shifted = (bits << umin(smax(left, 0), 63)) >> umin(smax(like(left, 0) - left, 0), 63);
  return select(number.zero, 0, shifted);
}

Unrounded finite_exponential(const FloatType& type, Expr x) {
  constexpr int beyond_any_range = 8;  // as an exponent of the argument
  Unrounded number = unpacked(type, x);
  number.exponent = smin(number.exponent, beyond_any_range);
  const Expr whole = select(number.zero, 0, number.significand >> (like(x, 30) - smax(number.exponent, -1)));
  const Expr part = fraction_of(number);
  const Expr floor = select(number.negative, like(whole, 0) - whole - to_u32(ne(part, 0)), whole);
  const Expr above_floor = select(number.negative, like(part, 0) - part, part);
  const Expr excess = fraction_product(sum_series("exp_series", exponential_series, Op::Add, above_floor), above_floor);
  const Expr never = x.builder->boolean(false);
  return {never, never, floor, (excess >> 2) | (1ULL << 62)};
}

// For x = 2^e m, with m between the square roots of 1/2 and 2, this is e plus the series in s = (m - 1) / (m + 1).
Unrounded finite_logarithm(const FloatType& type, Expr x) {
  constexpr std::uint32_t one = 1U << 24;
  constexpr std::uint32_t root_of_two = 23'726'566;
  const Unrounded number = unpacked(type, x);
  const Expr significand = number.significand >> 6;
  const Expr below_one = ugt(significand, root_of_two);
  const Expr m = select(below_one, significand >> 1, significand);
  const Expr e = number.exponent + to_u32(below_one);

  // |s| is quotient / 2^scale, where the quotient is a fraction above 2/5.
  const Expr distance = umax(m, one) - umin(m, one);
  const Expr aligning = leading_zeros(distance) - 7;
  const Expr scale = aligning - to_u32(uge(distance << aligning, m + one));
  const Expr divisor = zero_extend(m + one);
  const Expr dividend = pack(like(m, 0), distance << scale);
  const Expr upper = binary(Op::UDiv, dividend, divisor);
  const Expr quotient = (upper << 32) | binary(Op::UDiv, (dividend - upper * divisor) << 32, divisor);
  const Expr s = quotient >> scale;
  const Expr factor = sum_series("log_series", logarithm_series, Op::Add, fraction_product(s, s << 1));
  const Expr product = fraction_product(quotient, factor);

  // Both terms have their binary point at bit 120.
  const Uint128 part = shift_right_sticky(Uint128{product >> 8, product << 56}, scale - 2);
  const Uint128 whole{zero_extend(smax(e, like(e, 0) - e)) << 56, like(product, 0)};
  const Expr negative = select(eq(e, 0), below_one, slt(e, 0));
  return normalized(negative, sum(whole, negated_if(negative ^ below_one, part)), like(e, -120));
}

// The sine of a number of quarter turns from 0 to 1.
Unrounded sine_of_quarters(const Unrounded& quarters) {
  const Expr bits = quarters.significand << 1;
  const Expr right = like(quarters.exponent, -1) - quarters.exponent;
  const Expr fraction = select(slt(right, 0), ~0ULL, bits >> umin(right, 63));
  const Expr factor = sum_series("sin_series", sine_series, Op::Sub, fraction_product(fraction, fraction));
  return normalized(quarters.negative, full_product(select(quarters.zero, 0, bits), factor), quarters.exponent - 126);
}

// The angle within a quarter turn of zero that has the same sine as this fraction of a turn, in quarter turns.
Unrounded folded(Expr turn, Expr negated) {
  constexpr std::uint64_t half = 1ULL << 63;
  const Expr within_half = turn & (half - 1);
  const Expr angle = umin(within_half, like(turn, half) - within_half);
  return normalized((uge(turn, half) ^ negated) & ne(angle, 0), angle, turn.builder->u32(static_cast<unsigned>(-62)));
}

Unrounded finite_sine(const FloatType& type, Expr x) {
  const Unrounded number = unpacked(type, x);
  const Unrounded reduced = folded(fraction_of(number), number.negative);
  // A small angle needs no reduction, which would lose its last bits.
  const Expr small = number.zero | slt(number.exponent, -2);
  return sine_of_quarters({select(small, number.negative, reduced.negative), select(small, number.zero, reduced.zero),
                           select(small, number.exponent + 2, reduced.exponent),
                           select(small, top_aligned(number) >> 1, reduced.significand)});
}

Unrounded finite_cosine(const FloatType& type, Expr x) {
  return sine_of_quarters(folded(fraction_of(unpacked(type, x)) + (1ULL << 62), x.builder->boolean(false)));
}

Expr periodic(std::string_view name, const FloatType& type, Unrounded (*finite)(const FloatType&, Expr), Expr x) {
  const FloatType nearest = type.rounded(Rounding::NearestEven);
  return nearest.call(name, {x}, [&](ir::Builder&, Parameters p) {
    const Expr non_finite = select(type.is_nan(p[0]), type.passed_nan(p[0]), type.default_nan());
    return select(type.is_finite(p[0]), round_to(nearest, finite(nearest, p[0])), non_finite);
  });
}

// The 1,201 bits after the binary point that hardware holds.
constexpr std::array<std::uint64_t, 19> two_over_pi{
    0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561, 0xb7246e3a424dd2e0,
    0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41, 0x3991d639835339f4,
    0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};

Expr two_over_pi_word(Expr index) {
  return index.builder->call("two_over_pi_word", {index}, [](ir::Builder& builder, Parameters p) {
    Expr word = builder.u64(0);
    for (std::size_t at = 0; at < two_over_pi.size(); ++at) word = select(eq(p[0], at), two_over_pi[at], word);
    return word;
  });
}

}  // namespace

Expr binary_exponential(const FloatType& type, Expr x) {
  const FloatType nearest = type.approximating();
  return nearest.call("exp", {x}, [&](ir::Builder&, Parameters p) {
    const Expr non_finite = select(eq(p[0], type.sign_bit() | type.infinity()), 0, type.passed(p[0]));
    return select(type.is_finite(p[0]), round_to(nearest, finite_exponential(nearest, p[0])), non_finite);
  });
}

Expr binary_logarithm(const FloatType& type, Expr x) {
  const FloatType nearest = type.approximating();
  return nearest.call("log", {x}, [&](ir::Builder&, Parameters p) {
    // Later lines take precedence.
    Expr result = select(type.is_infinite(p[0]), p[0], round_to(nearest, finite_logarithm(nearest, p[0])));
    result = select(type.is_negative(p[0]), type.default_nan(), result);
    result = select(nearest.counts_as_zero(p[0]), type.sign_bit() | type.pole(), result);
    return select(type.is_nan(p[0]), type.passed_nan(p[0]), result);
  });
}

Expr sine(const FloatType& type, Expr turns) { return periodic("sin", type, finite_sine, turns); }
Expr cosine(const FloatType& type, Expr turns) { return periodic("cos", type, finite_cosine, turns); }

Expr two_over_pi_segment(const FloatType& type, Expr x, Expr segment) {
  constexpr unsigned last_unshifted = 1077;  // above this exponent, leading bits would add only whole turns
  constexpr unsigned first_scaled = 1968;    // from this one, the bits that matter would underflow
  const FloatType truncating = type.rounded(Rounding::TowardZero);
  return truncating.call("trig_preop", {x, segment}, [&](ir::Builder&, Parameters p) {
    const Expr exponent = type.exponent(p[0]);
    const Expr skipped = (p[1] & 31) * 53 + (umax(exponent, last_unshifted) - last_unshifted);
    const Expr within = skipped & 63;
    const Expr window =
        (two_over_pi_word(skipped >> 6) << within) | ((two_over_pi_word((skipped >> 6) + 1) >> 1) >> (within ^ 63));
    const Expr scale = select(uge(exponent, first_scaled), like(exponent, 128), 0) - skipped - 53;
    return round_to(truncating, normalized(p[0].builder->boolean(false), window >> 11, scale));
  });
}

}  // namespace lockstep::translate::floats
