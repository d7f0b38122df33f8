// Add, multiply and fused multiply-add. Each computes a result as if its operands were finite, then replaces it where
// they are not. The finite result comes by the shortest exact route:
//  - f32 that rounds to nearest and flushes: the host's own operation on operands scaled to about 1, where nothing can
//    overflow or underflow, with the exponent put back as an integer.
//  - Other f32, and f16: host f64, which holds their products exactly and far from its own limits. An inexact sum is
//    rounded to odd, so that rounding it again to the narrow format gives what one rounding would.
//  - f64: integers.
#include "recompiler/translate/float/arithmetic.hpp"

#include "recompiler/faults.hpp"
#include "recompiler/translate/float/rounding.hpp"
#include "recompiler/translate/float/uint128.hpp"

namespace lockstep::translate::floats {
namespace {

using Parameters = std::span<const Expr>;

bool suits_host_f32(const FloatType& type) {
  return type.width == 32 && type.rounding == Rounding::NearestEven && !type.keeps_inputs && !type.keeps_results;
}

Expr scaled_near_one(const FloatType& type, Expr x) { return host_float((x & type.fraction_mask()) | type.one()); }

Expr larger_in_magnitude(const FloatType& type, Expr a, Expr b) {
  return select(ult(type.magnitude(a), type.magnitude(b)), b, a);
}

Expr host_f32_sum(const FloatType& type, Expr a, Expr b) {
  const Expr larger = larger_in_magnitude(type, a, b);
  const Expr smaller = umin(type.magnitude(a), type.magnitude(b));
  const Expr offset = (larger & type.infinity()) - type.one();
  // Beside a number of about 1, the smallest normal is as good as zero or anything else that small.
  const Expr addend = smax(select(ult(smaller, type.min_normal()), 0, smaller - offset), type.min_normal());
  const Expr magnitude =
      host_bits(host_add(scaled_near_one(type, larger), host_float(addend | type.sign(a ^ b)))) + offset;
  const Expr bounded = select(slt(magnitude, type.min_normal()), 0, umin(magnitude, type.infinity()));
  return select(eq(a ^ b, type.sign_bit()) | type.is_tiny(larger), type.sign(a & b), bounded | type.sign(larger));
}

Expr host_f32_product(const FloatType& type, Expr a, Expr b, Expr zero) {
  const Expr scaled = host_bits(host_multiply(scaled_near_one(type, a), scaled_near_one(type, b)));
  const Expr twice_biased = (a & type.infinity()) + (b & type.infinity()) + (scaled - type.one());
  const std::uint64_t least = type.fault == Fault::HostProductNotFlushed ? 0 : type.min_normal();
  const Expr vanishes = zero | ult(twice_biased, type.one() + least);
  return select(vanishes, 0, umin(twice_biased - type.one(), type.infinity())) | type.sign(a ^ b);
}

// Knuth's two-sum gives the exact error, whose sign says on which side of the rounded sum the true one lies.
Unrounded sum_rounded_to_odd(Expr a, Expr b) {
  const Expr rounded = host_add(a, b);
  const Expr b_part = host_subtract(rounded, a);
  const Expr a_part = host_subtract(rounded, b_part);
  const Expr error = high(host_bits(host_add(host_subtract(a, a_part), host_subtract(b, b_part))));
  const Expr bits = host_bits(rounded);
  const Expr inexact = sticky_bit(error << 1);
  const Expr overshot = ((error ^ high(bits)) >> 31) & inexact;
  Unrounded result = from_double(bits - zero_extend(overshot));
  result.significand = result.significand | inexact;
  return result;
}

Unrounded narrow_sum(const FloatType& type, Expr a, Expr b) {
  // f16 sums are exact in f64, and with more than twice the precision, two roundings to nearest are as good as one.
  if (type.width == 16 || type.rounding == Rounding::NearestEven) {
    return from_double(host_bits(host_add(widened(type, a), widened(type, b))));
  }
  return sum_rounded_to_odd(widened(type, a), widened(type, b));
}

Unrounded f64_sum(const FloatType& type, Expr a, Expr b) {
  constexpr unsigned guard_bits = 9;  // leaves room for a carry below the top bit
  const auto exponent = [&](Expr x) { return umax(type.exponent(x), 1); };
  const auto significand = [&](Expr x) {
    const Expr fraction = x & type.fraction_mask();
    return select(type.is_tiny(x), type.keeps_inputs ? fraction : like(x, 0), fraction | type.min_normal())
           << guard_bits;
  };
  const Expr larger = larger_in_magnitude(type, a, b);
  const Expr smaller = a ^ b ^ larger;
  const Expr base = significand(larger);
  const Expr aligned = shift_right_sticky(significand(smaller), exponent(larger) - exponent(smaller));
  return normalized(type.is_negative(larger), select(type.is_negative(a ^ b), base - aligned, base + aligned),
                    exponent(larger) - type.bias() - (type.fraction_bits + guard_bits));
}

Unrounded f64_product(const FloatType& type, Expr a, Expr b) {
  const Unrounded x = unpacked(type, a);
  const Unrounded y = unpacked(type, b);
  const Uint128 product = full_product(x.significand << 1, y.significand);
  // The product of two significands is below 4, so its leading one is in one of two places.
  const Expr top = product.upper | sticky_bit(product.lower);
  const Expr carry = high(top) >> 30;
  return {x.negative ^ y.negative, x.zero | y.zero, x.exponent + y.exponent + carry, top << (carry ^ 1)};
}

Unrounded f64_product_sum(const FloatType& type, Expr a, Expr b, Expr c) {
  constexpr int unit_position = 124;  // of the bit that weighs 2^exponent, in both terms
  constexpr int exponent_of_zero = -8192;
  const Unrounded x = unpacked(type, a);
  const Unrounded y = unpacked(type, b);
  const Unrounded z = unpacked(type, c);
  const auto significand = [](const Unrounded& n) { return select(n.zero, 0, n.significand); };
  const Uint128 product = full_product(significand(x), significand(y));
  const Uint128 addend{significand(z) >> 2, like(c, 0)};
  const Expr product_exponent = select(x.zero | y.zero, exponent_of_zero, x.exponent + y.exponent);
  const Expr addend_exponent = select(z.zero, exponent_of_zero, z.exponent);

  // Both terms end in 20 zeros, so bits are lost only in a shift too long for the sum to cancel.
  const Expr addend_leads = slt(product_exponent, addend_exponent);
  const Expr exponent = smax(product_exponent, addend_exponent);
  const Uint128 aligned =
      shift_right_sticky(choose(addend_leads, product, addend), exponent - smin(product_exponent, addend_exponent));
  const Expr opposed = type.is_negative(a ^ b ^ c);
  const Uint128 total = sum(choose(addend_leads, addend, product), negated_if(opposed, aligned));
  const Expr crossed = slt(total.upper, 0);
  return normalized(z.negative ^ (opposed & !addend_leads) ^ crossed, negated_if(crossed, total),
                    exponent - unit_position);
}

// An exact zero has the sign that both terms share, else that of the rounding direction.
Expr round_sum(const FloatType& source, const FloatType& result, Unrounded total, Expr first, Expr second) {
  const Expr signs = result.rounding == Rounding::Down ? first | second : first & second;
  total.negative = select(total.zero, source.is_negative(signs), total.negative);
  return round_to(result, total);
}

Expr with_first_nan(const FloatType& type, Expr a, Expr b, Expr otherwise) {
  const Expr any_nan = ugt(umax(type.magnitude(a), type.magnitude(b)), type.infinity());
  if (type.fault == Fault::SecondNanWins) std::swap(a, b);
  return select(any_nan, type.passed_nan(select(type.is_nan(a), a, b)), otherwise);
}

// For operands that are not both finite.
Expr non_finite_sum(const FloatType& type, Expr a, Expr b) {
  return with_first_nan(type, a, b,
                        select(eq(a ^ b, type.sign_bit()), type.default_nan(), larger_in_magnitude(type, a, b)));
}

Expr either_is_zero(const FloatType& type, Expr a, Expr b) {
  return ult(umin(type.magnitude(a), type.magnitude(b)), type.keeps_inputs ? 1 : type.min_normal());
}

Expr non_finite_product(const FloatType& type, Expr a, Expr b) {
  return with_first_nan(type, a, b,
                        select(either_is_zero(type, a, b), type.default_nan(), type.sign(a ^ b) | type.infinity()));
}

Expr both_finite(const FloatType& type, Expr a, Expr b) {
  return ult(umax(type.magnitude(a), type.magnitude(b)), type.infinity());
}

Expr finite_sum(const FloatType& type, Expr a, Expr b) {
  if (suits_host_f32(type)) return host_f32_sum(type, a, b);
  return round_sum(type, type, type.width == 64 ? f64_sum(type, a, b) : narrow_sum(type, a, b), a, b);
}

Expr finite_product(const FloatType& type, Expr a, Expr b) {
  if (suits_host_f32(type)) return host_f32_product(type, a, b, either_is_zero(type, a, b));
  if (type.width == 64) return round_to(type, f64_product(type, a, b));
  Unrounded product = from_double(host_bits(host_multiply(widened(type, a), widened(type, b))));
  product.negative = type.is_negative(a ^ b);
  return round_to(type, product);
}

Unrounded product_sum(const FloatType& type, Expr a, Expr b, Expr c) {
  if (type.width == 64) return f64_product_sum(type, a, b, c);
  return sum_rounded_to_odd(host_multiply(widened(type, a), widened(type, b)), widened(type, c));
}

Expr finish_multiply_add(const FloatType& source, const FloatType& result, const Unrounded& total, Parameters p) {
  const Expr finite_factors = both_finite(source, p[0], p[1]);
  const Expr product = select(finite_factors, 0, non_finite_product(source, p[0], p[1]));
  Expr non_finite = non_finite_sum(source, product, p[2]);
  if (result.width != source.width) non_finite = convert_non_finite(source, result, non_finite);
  return select(finite_factors & source.is_finite(p[2]), round_sum(source, result, total, p[0] ^ p[1], p[2]),
                non_finite);
}

}  // namespace

Expr add(const FloatType& type, Expr a, Expr b) {
  return type.call("add", {a, b}, [&](ir::Builder&, Parameters p) {
    return select(both_finite(type, p[0], p[1]), finite_sum(type, p[0], p[1]), non_finite_sum(type, p[0], p[1]));
  });
}

Expr multiply(const FloatType& type, Expr a, Expr b) {
  return type.call("mul", {a, b}, [&](ir::Builder&, Parameters p) {
    return select(both_finite(type, p[0], p[1]), finite_product(type, p[0], p[1]),
                  non_finite_product(type, p[0], p[1]));
  });
}

Expr legacy_product(const FloatType& type, Expr a, Expr b, Expr product) {
  return select(either_is_zero(type, a, b), 0, product);
}

Expr fused_multiply_add(const FloatType& source, const FloatType& result, Expr a, Expr b, Expr c) {
  const std::string operation = source.name() == result.name() ? "fma" : "fma_" + source.name() + "_to";
  return result.call(operation, {a, b, c}, [&](ir::Builder&, Parameters p) {
    return finish_multiply_add(source, result, product_sum(source, p[0], p[1], p[2]), p);
  });
}

Expr scaled_multiply_add(const FloatType& type, Expr a, Expr b, Expr c, Expr scale) {
  return type.call("scaled_fma", {a, b, c, scale}, [&](ir::Builder&, Parameters p) {
    Unrounded total = product_sum(type, p[0], p[1], p[2]);
    total.exponent = total.exponent + p[3];
    return finish_multiply_add(type, type, total, p);
  });
}

Expr load_exponent(const FloatType& type, Expr x, Expr scale) {
  return type.call("ldexp", {x, scale}, [&](ir::Builder&, Parameters p) {
    constexpr int beyond_any_range = 4096;
    Unrounded number = unpacked(type, p[0]);
    number.exponent = number.exponent + smin(smax(p[1], -beyond_any_range), beyond_any_range);
    return select(type.is_finite(p[0]), round_to(type, number), type.passed(p[0]));
  });
}

}  // namespace lockstep::translate::floats
