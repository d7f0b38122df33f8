#pragma once

#include "recompiler/translate/float/rounding.hpp"

// The 128-bit integer arithmetic, modulo 2^128, that exact f64 results need.
namespace lockstep::translate::floats {

struct Uint128 {
  Expr upper;
  Expr lower;
};

inline Uint128 full_product(Expr a, Expr b) {
  const auto product = [](Expr x, Expr y) { return zero_extend(x) * zero_extend(y); };
  const Expr bottom = product(low(a), low(b));
  const Expr first_cross = product(high(a), low(b)) + (bottom >> 32);
  const Expr second_cross = product(low(a), high(b)) + zero_extend(low(first_cross));
  return {product(high(a), high(b)) + (first_cross >> 32) + (second_cross >> 32), pack(low(bottom), low(second_cross))};
}

inline Uint128 choose(Expr condition, const Uint128& a, const Uint128& b) {
  return {select(condition, a.upper, b.upper), select(condition, a.lower, b.lower)};
}

inline Uint128 sum(const Uint128& a, const Uint128& b) {
  const Expr lower = a.lower + b.lower;
  const Expr upper = a.upper + b.upper;
  return {select(ult(lower, a.lower), upper + 1, upper), lower};
}

inline Uint128 negated_if(Expr condition, const Uint128& x) {
  const Expr zero = like(x.lower, 0);
  return choose(condition, {zero - x.upper - sticky_bit(x.lower), zero - x.lower}, x);
}

// By any count; the top bit of x must be clear.
inline Uint128 shift_right_sticky(const Uint128& x, Expr count) {
  const Expr bounded = umin(count, 127);
  const Expr within = bounded & 63;
  const auto shifted_out = [&](Expr word) { return (word << 1) << (within ^ 63); };
  const Uint128 near{x.upper >> within, shifted_out(x.upper) | (x.lower >> within) | sticky_bit(shifted_out(x.lower))};
  const Uint128 far{like(x.upper, 0), near.upper | sticky_bit(shifted_out(x.upper) | x.lower)};
  return choose(ult(bounded, 64), near, far);
}

// The number integer * 2^scale.
inline Unrounded normalized(Expr negative, const Uint128& integer, Expr scale) {
  const Expr is_short = eq(integer.upper, 0);
  const Uint128 x = choose(is_short, {integer.lower, like(integer.lower, 0)}, integer);
  const Expr count = leading_zeros(x.upper);
  const Expr top = (x.upper << count) | ((x.lower >> 1) >> (count ^ 63));
  return {negative, eq(x.upper, 0), scale + select(is_short, like(scale, 63), 127) - count,
          (top >> 1) | sticky_bit((top & 1) | (x.lower << count))};
}

}  // namespace lockstep::translate::floats
