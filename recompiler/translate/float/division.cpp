// The host's division and square root only seed a root, and 20 good bits are enough. Newton's method brings the seed
// within a few units of the result's rounding bit, and exact integer comparisons settle those units. Both sides of a
// comparison are then so close that their difference, taken modulo 2^64 or 2^128, has the right sign.
#include "recompiler/translate/float/division.hpp"

#include <array>

#include "recompiler/translate/float/arithmetic.hpp"
#include "recompiler/translate/float/rounding.hpp"
#include "recompiler/translate/float/uint128.hpp"

namespace lockstep::translate::floats {
namespace {

using ir::Op;
using ir::Type;

constexpr std::uint64_t double_leading_one = std::uint64_t{1} << 52;

// x is a host f64 in [1, 4).
Expr estimate_root(Root kind, Expr x, int newton_steps) {
  const Expr one = host_double(*x.builder, 1.0);
  const Expr half = host_double(*x.builder, 0.5);
  Expr y = binary(Op::FDiv, one, kind == Root::Reciprocal ? x : unary(Op::FSqrt, x));
  for (int step = 0; step < newton_steps; ++step) {
    const Expr xy = host_multiply(x, y);
    const Expr error = kind == Root::Reciprocal ? host_subtract(one, xy)
                                                : host_multiply(host_subtract(one, host_multiply(xy, y)), half);
    y = host_add(y, host_multiply(y, error));
  }
  return kind == Root::Square ? host_multiply(x, y) : y;
}

// The integer nearest to value * 2^point, for a host f64 in [1/4, 4).
Expr to_fixed_point(Expr value, unsigned point) {
  const Expr bits = host_bits(value);
  const Expr at_bit_60 = ((bits & (double_leading_one - 1)) | double_leading_one) << ((high(bits) >> 20) - (1023 - 8));
  return ((at_bit_60 >> (59 - point)) + 1) >> 1;
}

// The binary point that gives a root one bit more than its format holds.
unsigned root_point(const FloatType& type, Root kind) { return type.fraction_bits + (kind == Root::Square ? 1 : 2); }

// Whether candidate / 2^root_point is at most the root of operand / 2^fraction_bits.
Expr is_within_root(const FloatType& type, Root kind, Expr operand, Expr candidate) {
  const unsigned point = root_point(type, kind);
  const auto power = [](unsigned exponent) { return exponent < 64 ? std::uint64_t{1} << exponent : 0; };
  if (kind == Root::Reciprocal) return sle(candidate * operand - power(point + type.fraction_bits), 0);
  if (kind == Root::Square) return sle(candidate * candidate - (operand << (2 * point - type.fraction_bits)), 0);
  if (type.width != 64) return sle(candidate * candidate * operand - power(2 * point + type.fraction_bits), 0);
  const Uint128 square = full_product(candidate, candidate);
  const Uint128 product = full_product(square.lower, operand);
  const Expr upper = product.upper + square.upper * operand;
  return slt(upper, 0) | eq(upper | product.lower, 0);
}

Unrounded finite_root(const FloatType& type, Root kind, Expr x) {
  const Unrounded number = unpacked(type, x);
  const Expr odd = kind == Root::Reciprocal ? like(number.exponent, 0) : number.exponent & 1;
  const Expr fraction =
      resized(number.significand >> (leading_position(x) - type.fraction_bits), Type::U64) & type.fraction_mask();
  const Expr operand = (fraction | type.min_normal()) << odd;
  const Expr host_operand = host_float((fraction << (52 - type.fraction_bits)) | (zero_extend(odd + 1023) << 52));

  // An f64 estimate is off by at most six units, a narrower one by a small part of one.
  const bool is_double = type.width == 64;
  const unsigned point = root_point(type, kind);
  const unsigned doubt = is_double ? 8 : 1;
  Expr floor = to_fixed_point(estimate_root(kind, host_operand, is_double ? 2 : 1), point) - doubt;
  for (unsigned step = doubt; step != 0; step /= 2) {
    const Expr candidate = floor + step;
    floor = select(is_within_root(type, kind, operand, candidate), candidate, floor);
  }

  // No root lies halfway between two numbers, so a sticky bit does an exact one no harm.
  const Expr halved = kind == Root::Reciprocal ? number.exponent : ashr(number.exponent, 1);
  const Expr exponent = kind == Root::Square ? halved : like(halved, 0) - halved;
  return normalized(number.negative, (resized(floor, type.storage()) << 1) | 1, exponent - (point + 1));
}

Expr root_with_special_cases(const FloatType& type, Root kind, Expr x) {
  const bool inverts = kind != Root::Square;
  Expr result = round_to(type, finite_root(type, kind, x));
  result = select(type.is_infinite(x), inverts ? type.sign(x) : x, result);
  if (kind != Root::Reciprocal) result = select(type.is_negative(x), type.default_nan(), result);
  result = select(type.counts_as_zero(x), inverts ? type.sign(x) | type.pole() : type.sign(x), result);
  return select(type.is_nan(x), type.passed_nan(x), result);
}

struct ScalingRule {
  int step;            // the power of two that operands are scaled by
  int wide_gap;        // between the exponents, from which the quotient itself is scaled
  int tiny_numerator;  // the largest biased exponent at which a remainder could underflow
};

ScalingRule scaling_rule(const FloatType& type) {
  return type.width == 64 ? ScalingRule{128, 768, 53} : ScalingRule{64, 96, 23};
}

Expr exponent_gap(const FloatType& type, Expr denominator, Expr numerator) {
  return type.exponent(numerator) - type.exponent(denominator);
}

}  // namespace

Expr root(const FloatType& type, Root kind, Expr x) {
  static constexpr std::array names{"rcp", "sqrt", "rsq"};
  const FloatType nearest = type.approximating();
  return nearest.call(names[static_cast<std::size_t>(kind)], {x}, [&](ir::Builder&, std::span<const Expr> p) {
    return root_with_special_cases(nearest, kind, p[0]);
  });
}

Expr division_scale(const FloatType& type, Expr x, Expr denominator, Expr numerator) {
  const ScalingRule rule = scaling_rule(type);
  const Expr gap = exponent_gap(type, denominator, numerator);
  const Expr up = like(gap, rule.step);
  const Expr down = like(gap, -rule.step);
  const Expr is_denominator = eq(x, denominator);
  const Expr tiny_quotient = sle(gap, -rule.wide_gap);
  const Expr huge_denominator = uge(type.exponent(denominator), type.max_exponent() - 2);

  // Later lines take precedence.
  Expr scale = select(type.is_tiny(denominator) | ule(type.exponent(numerator), rule.tiny_numerator), up, 0);
  scale = select(tiny_quotient, select(eq(x, numerator), up, 0), scale);
  scale = select(huge_denominator, select(is_denominator | !tiny_quotient, down, 0), scale);
  scale = select(sge(gap, rule.wide_gap), select(is_denominator, up, 0), scale);
  return select(type.counts_as_zero(denominator) | type.counts_as_zero(numerator), type.default_nan(),
                load_exponent(type.quieting(false), x, scale));
}

Expr division_scale_flag(const FloatType& type, Expr denominator, Expr numerator) {
  const int wide_gap = scaling_rule(type).wide_gap;
  const Expr gap = exponent_gap(type, denominator, numerator);
  return sge(gap, wide_gap) | sle(gap, -wide_gap);
}

Expr division_multiply_add(const FloatType& type, Expr a, Expr b, Expr c, Expr was_scaled) {
  const int step = scaling_rule(type).step;
  const Expr exponent = type.exponent(c);
  const Expr scale = select(ugt(exponent, type.bias()), like(exponent, step), -step);
  return scaled_multiply_add(type.keeping_inputs(), a, b, c, select(was_scaled, scale, 0));
}

Expr division_fixup(const FloatType& type, Expr quotient, Expr denominator, Expr numerator) {
  const Expr over_zero = type.counts_as_zero(denominator);
  const Expr of_zero = type.counts_as_zero(numerator);
  const Expr over_infinity = type.is_infinite(denominator);
  const Expr of_infinity = type.is_infinite(numerator);
  Expr vanishes = over_infinity | of_zero;
  if (type.width != 16) {
    const int smallest_gap = -type.bias() - static_cast<int>(type.fraction_bits);
    vanishes = vanishes | slt(exponent_gap(type, denominator, numerator), smallest_gap);
  }

  // Later lines take precedence.
  Expr result = umin(type.magnitude(quotient), type.pole());
  result = select(vanishes, 0, result);
  result = select(over_zero | of_infinity, type.infinity(), result) | type.sign(denominator ^ numerator);
  result = select((over_zero & of_zero) | (over_infinity & of_infinity), type.default_nan(), result);
  result = select(type.is_nan(denominator), type.passed_nan(denominator), result);
  return select(type.is_nan(numerator), type.passed_nan(numerator), result);
}

}  // namespace lockstep::translate::floats
