// Every format takes the same way: unpack, compute exactly in 128 bits, round once. Of FloatType, only the fields are
// read, so that no mistake in a short form can also be made here.
#include "oracles/reference/plain_floats.hpp"

namespace lockstep::reference {
namespace {

using ir::Expr;
using translate::floats::FloatType;
using translate::floats::IntegerType;
using translate::floats::Rounding;
using Parameters = std::span<const Expr>;

// Bits travel in a U64 here, whatever the format. Exponents and counts are signed U32.
struct Format {
  explicit Format(const FloatType& type)
      : sign(std::uint64_t{1} << (type.width - 1)),
        unit(std::uint64_t{1} << type.fraction_bits),
        quiet(unit >> 1),
        infinity(sign - unit),
        invalid(sign | infinity | quiet),
        bias(static_cast<int>(infinity >> (type.fraction_bits + 1))) {}

  std::uint64_t sign;
  std::uint64_t unit;  // the implied bit
  std::uint64_t quiet;
  std::uint64_t infinity;
  std::uint64_t invalid;
  int bias;
};

struct Rule {
  Expr applies;
  Expr result;
};

Expr first_that_applies(std::initializer_list<Rule> rules, Expr otherwise) {
  for (const Rule* rule = rules.end(); rule != rules.begin();) {
    --rule;
    otherwise = select(rule->applies, rule->result, otherwise);
  }
  return otherwise;
}

struct Wide {
  Expr upper;
  Expr lower;
};

Wide pick(Expr condition, const Wide& a, const Wide& b) {
  return {select(condition, a.upper, b.upper), select(condition, a.lower, b.lower)};
}

Wide wide(Expr lower) { return {like(lower, 0), lower}; }
Expr is_zero(const Wide& x) { return eq(x.upper | x.lower, 0); }
Expr is_less(const Wide& a, const Wide& b) {
  return ult(a.upper, b.upper) | (eq(a.upper, b.upper) & ult(a.lower, b.lower));
}
Expr as_bit(Expr condition) { return zero_extend(to_u32(condition)); }

Wide plus(const Wide& a, const Wide& b) {
  const Expr lower = a.lower + b.lower;
  return {a.upper + b.upper + as_bit(ult(lower, a.lower)), lower};
}

Wide minus(const Wide& a, const Wide& b) {
  return {a.upper - b.upper - as_bit(ult(a.lower, b.lower)), a.lower - b.lower};
}

// For factors below 2^53, whose cross products cannot overflow.
Wide times(Expr a, Expr b) {
  const Expr a_low = a & 0xffff'ffffU;
  const Expr b_low = b & 0xffff'ffffU;
  const Expr cross = (a >> 32) * b_low + a_low * (b >> 32);
  return plus({(a >> 32) * (b >> 32), a_low * b_low}, {cross >> 32, cross << 32});
}

// Counts are 0 to 127.
Wide shifted_left(const Wide& x, Expr count) {
  const Expr part = count & 63;
  const Wide near{(x.upper << part) | (x.lower >> 1 >> (part ^ 63)), x.lower << part};
  return pick(ult(count, 64), near, {near.lower, like(x.lower, 0)});
}

Wide shifted_right(const Wide& x, Expr count) {
  const Expr part = count & 63;
  const Wide near{x.upper >> part, (x.lower >> part) | (x.upper << 1 << (part ^ 63))};
  return pick(ult(count, 64), near, wide(near.upper));
}

// Of the highest bit that is set; 0 if none is.
Expr top_position(const Wide& x) {
  Expr position = x.lower.builder->u32(0);
  unsigned base = 0;
  for (const Expr word : {low(x.lower), high(x.lower), low(x.upper), high(x.upper)}) {
    position = select(ne(word, 0), unary(ir::Op::FindMsb, word) + base, position);
    base += 32;
  }
  return position;
}

// significand * 2^scale
struct Number {
  Expr negative;
  Wide significand;
  Expr scale;
};

constexpr int top = 125;  // leaves room for a carry, and 20 zeros below the longest product

Number left_aligned(const Number& x) {
  const Expr count = like(x.scale, top) - top_position(x.significand);
  return {x.negative, shifted_left(x.significand, count), x.scale - count};
}

// Bits that fall off set the last one.
Wide rescaled(const Number& x, Expr scale) {
  const Expr count = smin(smax(scale - x.scale, 0), 127);
  const Wide kept = shifted_right(x.significand, count);
  return {kept.upper, kept.lower | as_bit(is_less(shifted_left(kept, count), x.significand))};
}

struct Operand {
  Operand(const FloatType& type, Expr stored) {
    const Format format{type};
    const Expr raw = type.width == 64 ? stored : zero_extend(stored);
    const Expr field = low((raw & format.infinity) >> type.fraction_bits);
    const Expr special = eq(raw & format.infinity, format.infinity);
    bits = type.keeps_inputs ? raw : select(eq(field, 0), raw & format.sign, raw);
    const Expr fraction = bits & (format.unit - 1);
    nan = special & ne(fraction, 0);
    signalling = nan & eq(raw & format.quiet, 0);
    infinite = special & eq(fraction, 0);
    zero = eq(field, 0) & eq(fraction, 0);
    as_nan_result = type.quiets ? raw | format.quiet : raw;
    number = {ne(raw & format.sign, 0), wide(select(eq(field, 0), fraction, fraction | format.unit)),
              select(eq(field, 0), 1, field) - format.bias - type.fraction_bits};
  }

  Expr bits;  // after a flush
  Expr nan;
  Expr signalling;
  Expr infinite;
  Expr zero;
  Expr as_nan_result;
  Number number;
};

Number product(const Number& a, const Number& b) {
  return {a.negative ^ b.negative, times(a.significand.lower, b.significand.lower), a.scale + b.scale};
}

Number sum(const Number& first, const Number& second, Rounding rounding) {
  const Number a = left_aligned(first);
  const Number b = left_aligned(second);
  const Expr scale = first_that_applies({{is_zero(a.significand), b.scale}, {is_zero(b.significand), a.scale}},
                                        smax(a.scale, b.scale));
  const Wide x = rescaled(a, scale);
  const Wide y = rescaled(b, scale);
  const Expr alike = !(a.negative ^ b.negative);
  const Expr negative =
      first_that_applies({{alike, a.negative}, {is_less(x, y), b.negative}, {is_less(y, x), a.negative}},
                         scale.builder->boolean(rounding == Rounding::Down));
  return {negative, pick(alike, plus(x, y), pick(is_less(x, y), minus(y, x), minus(x, y))), scale};
}

Expr with_sign(const FloatType& type, Expr negative, std::uint64_t magnitude) {
  return select(negative, negative.builder->u64(Format{type}.sign | magnitude), magnitude);
}

Expr points_outward(Rounding rounding, Expr negative) {
  if (rounding == Rounding::Up) return !negative;
  if (rounding == Rounding::Down) return negative;
  return negative.builder->boolean(rounding == Rounding::NearestEven);
}

// The whole number of units of 2^scale that x rounds to.
Expr units(const Number& x, Expr scale, Rounding rounding) {
  const Expr quarters = rescaled(x, scale - 2).lower;
  const Expr whole = quarters >> 2;
  const Expr rest = quarters & 3;
  if (rounding == Rounding::NearestEven) return whole + as_bit(eq(rest, 3) | (eq(rest, 2) & eq(whole & 1, 1)));
  return whole + as_bit(ne(rest, 0) & points_outward(rounding, x.negative));
}

Expr rounded(const FloatType& type, const Number& exact) {
  const Format format{type};
  // A sum may have carried past the top, so it moves up only when it is short of bits.
  const Expr spare = smax(like(exact.scale, top) - top_position(exact.significand), 0);
  const Number x{exact.negative, shifted_left(exact.significand, spare), exact.scale - spare};
  Expr exponent = x.scale + top_position(x.significand);
  if (type.keeps_results) exponent = smax(exponent, 1 - format.bias);
  Expr significand = units(x, exponent - type.fraction_bits, type.rounding);
  const Expr carried = eq(significand, 2 * format.unit);
  significand = select(carried, format.unit, significand);
  exponent = select(carried, exponent + 1, exponent);

  const Expr sign = with_sign(type, x.negative, 0);
  const Expr largest = sign | (format.infinity - 1);
  const Expr overflow =
      type.saturates ? largest : select(points_outward(type.rounding, x.negative), sign | format.infinity, largest);
  const Expr normal = (zero_extend(exponent + format.bias) << type.fraction_bits) | (significand - format.unit);
  return first_that_applies({{is_zero(x.significand), sign},
                             {slt(exponent, 1 - format.bias), sign},
                             {sgt(exponent, format.bias), overflow},
                             {ult(significand, format.unit), sign | significand}},
                            sign | normal);
}

Expr stored(const FloatType& type, Expr bits) { return type.width == 64 ? bits : low(bits); }

Expr invalid(const FloatType& type, const Operand& any) { return like(any.bits, Format{type}.invalid); }

Expr add(const FloatType& type, Expr x, Expr y) {
  return type.call("plain_add", {x, y}, [&](ir::Builder&, Parameters p) {
    const Operand a{type, p[0]};
    const Operand b{type, p[1]};
    return stored(type, first_that_applies({{a.nan, a.as_nan_result},
                                            {b.nan, b.as_nan_result},
                                            {a.infinite & b.infinite & ne(a.bits, b.bits), invalid(type, a)},
                                            {a.infinite, a.bits},
                                            {b.infinite, b.bits}},
                                           rounded(type, sum(a.number, b.number, type.rounding))));
  });
}

Expr multiply(const FloatType& type, Expr x, Expr y) {
  return type.call("plain_mul", {x, y}, [&](ir::Builder&, Parameters p) {
    const Operand a{type, p[0]};
    const Operand b{type, p[1]};
    const Number exact = product(a.number, b.number);
    const Expr infinity = with_sign(type, exact.negative, Format{type}.infinity);
    return stored(type, first_that_applies({{a.nan, a.as_nan_result},
                                            {b.nan, b.as_nan_result},
                                            {(a.infinite & b.zero) | (a.zero & b.infinite), invalid(type, a)},
                                            {a.infinite | b.infinite, infinity}},
                                           rounded(type, exact)));
  });
}

// A NaN that narrows keeps the top of its payload, and becomes quiet.
Expr nan_as(const FloatType& source, const FloatType& result, const Operand& x) {
  if (source.width == result.width) return x.as_nan_result;
  const Format format{result};
  const Expr payload = (x.bits >> (source.fraction_bits - result.fraction_bits)) & (format.unit - 1);
  return with_sign(result, x.number.negative, format.infinity | format.quiet) | payload;
}

Expr fused_multiply_add(const FloatType& source, const FloatType& result, Expr x, Expr y, Expr z) {
  return result.call("plain_fma_" + source.name() + "_to", {x, y, z}, [&](ir::Builder&, Parameters p) {
    const Operand a{source, p[0]};
    const Operand b{source, p[1]};
    const Operand c{source, p[2]};
    const Number term = product(a.number, b.number);
    const Expr infinite = a.infinite | b.infinite;
    const std::uint64_t infinity = Format{result}.infinity;
    return stored(result,
                  first_that_applies({{a.nan, nan_as(source, result, a)},
                                      {b.nan, nan_as(source, result, b)},
                                      {infinite & (a.zero | b.zero), invalid(result, a)},
                                      {c.nan, nan_as(source, result, c)},
                                      {infinite & c.infinite & (term.negative ^ c.number.negative), invalid(result, a)},
                                      {infinite, with_sign(result, term.negative, infinity)},
                                      {c.infinite, with_sign(result, c.number.negative, infinity)}},
                                     rounded(result, sum(term, c.number, result.rounding))));
  });
}

// For numbers, with -0 before +0.
Expr precedes(const Operand& a, const Operand& b) {
  return first_that_applies(
      {{a.number.negative ^ b.number.negative, a.number.negative}, {a.number.negative, ugt(a.bits, b.bits)}},
      ult(a.bits, b.bits));
}

Expr extreme(const FloatType& type, Expr x, Expr y, bool largest) {
  return type.call(largest ? "plain_max" : "plain_min", {x, y}, [&](ir::Builder& builder, Parameters p) {
    const Operand a{type, p[0]};
    const Operand b{type, p[1]};
    const Expr ieee = builder.boolean(type.quiets);
    return stored(type, first_that_applies({{ieee & a.signalling, a.as_nan_result},
                                            {ieee & b.signalling, b.as_nan_result},
                                            {b.nan, a.bits},
                                            {a.nan, b.bits},
                                            {precedes(a, b), largest ? b.bits : a.bits}},
                                           largest ? a.bits : b.bits));
  });
}

Expr minimum(const FloatType& type, Expr a, Expr b) { return extreme(type, a, b, /*largest=*/false); }
Expr maximum(const FloatType& type, Expr a, Expr b) { return extreme(type, a, b, /*largest=*/true); }

Expr median(const FloatType& type, Expr a, Expr b, Expr c) {
  const Expr lesser = minimum(type, a, b);
  const Expr any_nan = Operand{type, a}.nan | Operand{type, b}.nan | Operand{type, c}.nan;
  return select(any_nan, minimum(type, lesser, c), maximum(type, lesser, minimum(type, maximum(type, a, b), c)));
}

Expr from_integer(IntegerType from, const FloatType& to, Expr x, int scale) {
  const std::uint64_t range = std::uint64_t{1} << from.width;
  const Expr bits = zero_extend(x) & (range - 1);
  const Expr negative = from.is_signed ? uge(bits, range / 2) : x.builder->boolean(false);
  const Expr magnitude = select(negative, like(bits, range) - bits, bits);
  return stored(to, rounded(to, {negative, wide(magnitude), like(x, scale)}));
}

}  // namespace

const translate::floats::Forms& plain_floats() {
  static constexpr translate::floats::Forms forms{add,     multiply, fused_multiply_add, minimum,
                                                  maximum, median,   from_integer};
  return forms;
}

}  // namespace lockstep::reference
