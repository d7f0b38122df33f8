#include "recompiler/translate/float/ordering.hpp"

#include <algorithm>
#include <array>

#include "recompiler/faults.hpp"

namespace lockstep::translate::floats {
namespace {

// The order of numbers, with -0 below +0. Either answer may come for equal bits.
Expr is_below(const FloatType& type, Expr a, Expr b) { return ult(a, b) ^ type.is_negative(a | b); }

Expr extreme(const FloatType& type, Expr a, Expr b, bool wants_maximum) {
  const Expr x = type.flushed_input(a);
  const Expr y = type.flushed_input(b);
  Expr second_wins = wants_maximum ? is_below(type, x, y) : is_below(type, y, x);
  if (type.fault == Fault::HalfMinMaxZerosEqual && type.width == 16)
    second_wins = second_wins & ne(type.magnitude(x | y), 0);
  const Expr result = select((second_wins | type.is_nan(a)) & !type.is_nan(b), y, x);
  if (type.fault == Fault::MinMaxNanUndefined && type.width != 16) {
    const Expr on_host = binary(wants_maximum ? ir::Op::FMax : ir::Op::FMin, host_float(x), host_float(y));
    return select(type.is_nan(a) | type.is_nan(b), host_bits(on_host), result);
  }
  if (!type.quiets) return result;
  return select(type.is_signalling(a), type.passed_nan(a), select(type.is_signalling(b), type.passed_nan(b), result));
}

// A condition's place in this list has one bit for each relation that satisfies it.
enum Relation : unsigned { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };
constexpr std::array<std::string_view, 16> conditions{"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                                      "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"};

Expr holds_for_numbers(const FloatType& type, unsigned relations, Expr a, Expr b) {
  if (relations == 0 || relations == (Less | Equal | Greater)) return a.builder->boolean(relations != 0);
  // A flush changes the order only of two denormals or zeros, which it makes equal.
  const Expr equal = eq(a, b) | type.counts_as_zero(a | b);
  if (relations == Equal) return equal;
  if (relations == (Less | Greater)) return !equal;
  const Expr beyond = (relations & Less) != 0 ? is_below(type, a, b) : is_below(type, b, a);
  return (relations & Equal) != 0 ? beyond | equal : beyond & !equal;
}

}  // namespace

Expr minimum(const FloatType& type, Expr a, Expr b) {
  return type.call("min", {a, b}, [&](ir::Builder&, std::span<const Expr> p) {
    return extreme(type, p[0], p[1], /*wants_maximum=*/false);
  });
}

Expr maximum(const FloatType& type, Expr a, Expr b) {
  return type.call("max", {a, b}, [&](ir::Builder&, std::span<const Expr> p) {
    return extreme(type, p[0], p[1], /*wants_maximum=*/true);
  });
}

Expr median(const FloatType& type, Expr a, Expr b, Expr c) {
  return type.call("med3", {a, b, c}, [&](ir::Builder&, std::span<const Expr> p) {
    const Expr any_nan = type.is_nan(p[0]) | type.is_nan(p[1]) | type.is_nan(p[2]);
    const Expr first_below_second = is_below(type, p[0], p[1]);
    const Expr lower = select(first_below_second, p[0], p[1]);
    const Expr upper = select(first_below_second, p[1], p[0]);
    const Expr middle = select(is_below(type, p[2], lower), lower, select(is_below(type, upper, p[2]), upper, p[2]));
    return select(any_nan, minimum(type, minimum(type, p[0], p[1]), p[2]), type.flushed_input(middle));
  });
}

std::optional<Expr> compare(const FloatType& type, std::string_view condition, Expr a, Expr b) {
  const auto relations =
      static_cast<unsigned>(std::find(conditions.begin(), conditions.end(), condition) - conditions.begin());
  if (relations == conditions.size()) return std::nullopt;
  const Expr holds = holds_for_numbers(type, relations & (Less | Equal | Greater), a, b);
  const Expr larger = umax(type.magnitude(a), type.magnitude(b));
  return (relations & Unordered) != 0 ? holds | ugt(larger, type.infinity()) : holds & ule(larger, type.infinity());
}

Expr is_in_class(const FloatType& type, Expr x, Expr mask) {
  // Bits 0 and 1 are the signalling and quiet NaNs; 2 to 9 run from -infinity to +infinity.
  const Expr magnitude = type.magnitude(x);
  const Expr rank = to_u32(ne(magnitude, 0)) + to_u32(uge(magnitude, type.min_normal())) + to_u32(type.is_infinite(x));
  const Expr number_class = select(type.is_negative(x), like(rank, 5) - rank, rank + 6);
  const Expr bit = select(type.is_nan(x), to_u32(ne(x & type.quiet_bit(), 0)), number_class);
  return ne((mask >> bit) & 1, 0);
}

}  // namespace lockstep::translate::floats
