// A compare accepts a set of outcomes, and its variant is that set. The v_cmpx forms differ only in their destination.
#include <string>

#include "oracles/interpreter/semantics.hpp"

namespace lockstep::interp {
namespace {

// Indexed by the set of soft::Order bits that each accepts.
constexpr std::array<std::string_view, 16> float_conditions{"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                                            "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "tru"};
constexpr std::array<std::string_view, 8> integer_conditions{"f", "lt", "eq", "le", "gt", "ne", "ge", "t"};

u64 accept(Lane& l, u64 outcome, u64 accepted) {
  l.flag = (outcome & accepted) != 0;
  return 0;
}

template <class Integer>
u64 compare_integers(Lane& l) {
  const bool less = static_cast<Integer>(l.a) < static_cast<Integer>(l.b);
  return accept(l, l.a == l.b ? soft::Equal : less ? soft::Less : soft::Greater, l.variant);
}

u64 compare_floats(Lane& l) { return accept(l, soft::compare(l.in, l.a, l.b), l.variant); }

// The classes run: signalling NaN, quiet NaN, then from minus infinity up to infinity. Denormals are never flushed.
u64 test_class(Lane& l) {
  const soft::Env& env = l.in;
  if (env.is_nan(l.a)) return accept(l, env.is_signalling(l.a) ? 1 : 2, l.b);
  const unsigned size = env.is_zero(l.a) ? 0 : env.exponent_field(l.a) == 0 ? 1 : env.is_infinite(l.a) ? 3 : 2;
  return accept(l, u64{1} << (env.is_negative(l.a) ? 5 - size : 6 + size), l.b);
}

u64 test_bit(Lane& l) {
  l.flag = field(l.a, l.b % l.source_width, 1) == l.variant;
  return 0;
}

Semantics integer_compare(char sign, unsigned accepted) {
  if (sign == 'i') return {.function = compare_integers<i64>, .traits = Signed | SccFromFlag, .variant = accepted};
  return {.function = compare_integers<u64>, .traits = SccFromFlag, .variant = accepted};
}

void add_vector(SemanticsTable& table, std::string_view condition, char kind, unsigned width, Semantics semantics) {
  if (condition == "f" || condition == "t" || condition == "tru") semantics.used = {};
  table.add(fmt::format("v_cmp_{0}_{1}{2} v_cmpx_{0}_{1}{2}", condition, kind, width), semantics);
}

void add_integer_compares(SemanticsTable& table, char sign) {
  for (unsigned accepted = 0; accepted < integer_conditions.size(); ++accepted) {
    const std::string_view condition = integer_conditions[accepted];
    const Semantics semantics = integer_compare(sign, accepted);
    add_vector(table, condition, sign, 32, semantics);
    add_vector(table, condition, sign, 64, semantics);
    if (condition == "f" || condition == "t") continue;
    add_vector(table, condition, sign, 16, semantics);
    table.add(fmt::format("s_cmp_{0}_{1}32 s_cmpk_{0}_{1}32", float_conditions[accepted], sign), semantics);
  }
}

}  // namespace

void add_compare_opcodes(SemanticsTable& table) {
  add_integer_compares(table, 'i');
  add_integer_compares(table, 'u');
  table.add("s_cmp_eq_u64", integer_compare('u', soft::Equal));
  table.add("s_cmp_lg_u64", integer_compare('u', soft::Less | soft::Greater));
  table.add("s_bitcmp0_b32 s_bitcmp0_b64", {test_bit, SccFromFlag, Spread::Bitwise, 2, {all_ones, 63, 0}, 0});
  table.add("s_bitcmp1_b32 s_bitcmp1_b64", {test_bit, SccFromFlag, Spread::Bitwise, 2, {all_ones, 63, 0}, 1});
  for (const unsigned width : {16U, 32U, 64U}) {
    for (unsigned accepted = 0; accepted < float_conditions.size(); ++accepted) {
      add_vector(table, float_conditions[accepted], 'f', width, {.function = compare_floats, .variant = accepted});
    }
    add_vector(table, "class", 'f', width, {.function = test_class, .used = {all_ones, 0x3ff, 0}});
  }
}

}  // namespace lockstep::interp
