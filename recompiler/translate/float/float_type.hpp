#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "recompiler/ir/expr.hpp"
#include "recompiler/options.hpp"
#include "recompiler/shader.hpp"

namespace lockstep::translate::floats {

using ir::Expr;

enum class Rounding : std::uint8_t { NearestEven, Up, Down, TowardZero };  // as the MODE register numbers them

// A binary format with the part of the float mode that governs it. Values travel as bits, f16 zero-extended in a U32,
// and are classified as integers, because hosts differ on NaNs, infinities, zeros and denormals.
struct FloatType {
  unsigned width = 32;
  unsigned fraction_bits = 23;
  Rounding rounding = Rounding::NearestEven;
  bool keeps_inputs = false;   // denormal ones
  bool keeps_results = false;  // denormal ones
  bool quiets = false;         // signalling NaNs that pass through
  bool saturates = false;      // an overflow gives the largest finite number
  Fault fault{};               // the same throughout a compile, and so no part of the name

  static FloatType of(unsigned width, const FloatMode& mode, Fault fault = {});
  [[nodiscard]] FloatType flushing() const;
  [[nodiscard]] FloatType keeping_inputs() const;
  [[nodiscard]] FloatType quieting(bool on) const;
  [[nodiscard]] FloatType rounded(Rounding direction) const;
  // As rcp, rsq, sqrt, exp and log see it: rounding is to nearest, and f32 has no denormals.
  [[nodiscard]] FloatType approximating() const;
  [[nodiscard]] std::string name() const;  // differs whenever a field does

  [[nodiscard]] ir::Type storage() const { return width == 64 ? ir::Type::U64 : ir::Type::U32; }
  [[nodiscard]] int max_exponent() const { return (1 << (width - 1 - fraction_bits)) - 1; }  // biased: inf and NaN
  [[nodiscard]] int bias() const { return max_exponent() / 2; }
  [[nodiscard]] std::uint64_t sign_bit() const { return std::uint64_t{1} << (width - 1); }
  [[nodiscard]] std::uint64_t min_normal() const { return std::uint64_t{1} << fraction_bits; }
  [[nodiscard]] std::uint64_t fraction_mask() const { return min_normal() - 1; }
  [[nodiscard]] std::uint64_t quiet_bit() const { return min_normal() / 2; }
  [[nodiscard]] std::uint64_t infinity() const { return sign_bit() - min_normal(); }
  [[nodiscard]] std::uint64_t pole() const { return saturates ? infinity() - 1 : infinity(); }  // as of 1/0
  [[nodiscard]] std::uint64_t default_nan() const { return sign_bit() | infinity() | quiet_bit(); }
  [[nodiscard]] std::uint64_t power_of_two(int exponent) const {
    return static_cast<std::uint64_t>(bias() + exponent) << fraction_bits;
  }
  [[nodiscard]] std::uint64_t one() const { return power_of_two(0); }

  [[nodiscard]] Expr sign(Expr x) const { return x & sign_bit(); }
  [[nodiscard]] Expr magnitude(Expr x) const { return x & (sign_bit() - 1); }
  [[nodiscard]] Expr negated(Expr x) const { return x ^ sign_bit(); }
  [[nodiscard]] Expr exponent(Expr x) const;  // the biased field, as U32
  [[nodiscard]] Expr is_negative(Expr x) const { return uge(x, sign_bit()); }
  [[nodiscard]] Expr is_nan(Expr x) const { return ugt(magnitude(x), infinity()); }
  [[nodiscard]] Expr is_signalling(Expr x) const { return ult(magnitude(x) - (infinity() + 1), quiet_bit() - 1); }
  [[nodiscard]] Expr is_infinite(Expr x) const { return eq(magnitude(x), infinity()); }
  [[nodiscard]] Expr is_finite(Expr x) const { return ult(magnitude(x), infinity()); }
  [[nodiscard]] Expr is_tiny(Expr x) const { return ult(magnitude(x), min_normal()); }  // zero or denormal
  [[nodiscard]] Expr counts_as_zero(Expr x) const { return keeps_inputs ? eq(magnitude(x), 0) : is_tiny(x); }

  [[nodiscard]] Expr flushed_input(Expr x) const { return keeps_inputs ? x : select(is_tiny(x), sign(x), x); }
  [[nodiscard]] Expr passed_nan(Expr nan) const { return quiets ? nan | quiet_bit() : nan; }
  [[nodiscard]] Expr passed(Expr x) const { return quiets ? select(is_nan(x), passed_nan(x), x) : x; }

  // Calls the shared helper for this operation in this format and mode.
  [[nodiscard]] Expr call(std::string_view operation, std::initializer_list<Expr> arguments,
                          const ir::Builder::HelperBody& body) const;
};

// Between U32 and U64, by zero extension or truncation.
Expr resized(Expr x, ir::Type type);

// Host floats. Only exact operations, or those that Target vouches for, may decide a result.
Expr host_float(Expr bits);
Expr host_bits(Expr value);
Expr host_double(ir::Builder& builder, double value);
inline Expr host_add(Expr a, Expr b) { return binary(ir::Op::FAdd, a, b); }
inline Expr host_subtract(Expr a, Expr b) { return binary(ir::Op::FSub, a, b); }
inline Expr host_multiply(Expr a, Expr b) { return binary(ir::Op::FMul, a, b); }

// An f16 or f32 input as a host f64, exactly: normal, or a zero of either sign. Meaningless for infinity and NaN.
Expr widened(const FloatType& type, Expr x);

}  // namespace lockstep::translate::floats
