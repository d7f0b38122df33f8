#pragma once

#include "oracles/interpreter/bits.hpp"
#include "recompiler/shader.hpp"

// RDNA's floats as integer code, written once for f16, f32 and f64. Values are bit patterns.
namespace lockstep::interp::soft {

enum class Rounding : u8 { NearestEven, Up, Down, TowardZero };

// One precision, with the part of the MODE register that governs it.
struct Env {
  unsigned fraction_bits = 23;
  int bias = 127;
  u64 sign = u64{1} << 31;
  u64 infinity = 0x7f800000;
  Rounding rounding = Rounding::NearestEven;
  bool keep_inputs = true;  // denormal ones
  bool keep_results = true;
  bool ieee = false;
  bool saturate = false;         // FP16_OVFL
  bool fixed_denormals = false;  // with_denormals() does nothing, to model a subject that lacks an opcode's own rule

  Env() = default;
  Env(unsigned width, const FloatMode& mode);

  [[nodiscard]] u64 magnitude(u64 x) const { return x & (sign - 1); }
  [[nodiscard]] bool is_negative(u64 x) const { return (x & sign) != 0; }
  [[nodiscard]] bool is_zero(u64 x) const { return magnitude(x) == 0; }
  [[nodiscard]] bool is_infinite(u64 x) const { return magnitude(x) == infinity; }
  [[nodiscard]] bool is_nan(u64 x) const { return magnitude(x) > infinity; }
  [[nodiscard]] bool is_signalling(u64 x) const { return is_nan(x) && (x & quiet_bit()) == 0; }
  [[nodiscard]] int exponent_field(u64 x) const { return static_cast<int>(magnitude(x) >> fraction_bits); }

  [[nodiscard]] u64 quiet_bit() const { return u64{1} << (fraction_bits - 1); }
  [[nodiscard]] u64 default_nan() const { return sign | infinity | quiet_bit(); }
  [[nodiscard]] u64 one() const { return static_cast<u64>(bias) << fraction_bits; }
  [[nodiscard]] u64 largest() const { return infinity - 1; }
  [[nodiscard]] u64 pole() const { return saturate ? largest() : infinity; }  // the size of 1 / 0

  // An operand as arithmetic sees it, and a NaN operand as arithmetic returns it.
  [[nodiscard]] u64 input(u64 x) const { return keep_inputs || (x & infinity) != 0 ? x : x & sign; }
  [[nodiscard]] u64 pass_nan(u64 x) const { return ieee ? x | quiet_bit() : x; }

  [[nodiscard]] Env with_rounding(Rounding direction) const;
  [[nodiscard]] Env with_denormals(bool inputs, bool results) const;
};

// The number significand * 2^exponent.
template <class Word>
struct Number {
  bool negative = false;
  int exponent = 0;
  Word significand = 0;
};
using Exact = Number<u128>;

Exact unpack(const Env& env, u64 finite);
// Where results flush, tininess is detected after rounding.
u64 round(const Env& env, const Exact& x);
// Magnitudes from 2^62 on saturate there.
i64 round_to_integer(const Exact& x, Rounding rounding);
Exact sum(const Exact& x, const Exact& y, Rounding rounding);

u64 add(const Env& env, u64 a, u64 b);
u64 multiply(const Env& env, u64 a, u64 b);
// (a * b + c) * 2^scale, rounded once. A NaN that changes precision is quieted.
u64 fma(const Env& in, const Env& out, u64 a, u64 b, u64 c, int scale = 0);
u64 ldexp(const Env& env, u64 x, i64 exponent);
u64 round_to_integral(const Env& env, u64 x, Rounding rounding);
u64 convert(const Env& from, const Env& to, u64 x);
u64 from_integer(const Env& env, i64 value);

// Correctly rounded, in the direction that `env` names.
u64 reciprocal(const Env& env, u64 x);
u64 square_root(const Env& env, u64 x);
u64 reciprocal_square_root(const Env& env, u64 x);

// The values are the bits that a compare opcode sets to accept each outcome.
enum Order : u8 { Less = 1, Equal = 2, Greater = 4, Unordered = 8 };
Order compare(const Env& env, u64 a, u64 b);
u64 minimum(const Env& env, u64 a, u64 b);
u64 maximum(const Env& env, u64 a, u64 b);

}  // namespace lockstep::interp::soft
