#include <bit>
#include <cmath>

#include "oracles/machine/arithmetic/float_bits.hpp"
#include "oracles/machine/arithmetic/kernels.hpp"
#include "oracles/machine/arithmetic/lanes.hpp"

namespace lockstep::machine {
namespace {

using namespace lanes;
using Truth = std::uint32_t;

template <class F>
struct Real {
  using Bits = FloatBits<sizeof(F) * 8>;
  using U = typename Bits::U;

  static F value(U a) { return std::bit_cast<F>(a); }
  static U result(F exact, U a) { return Bits::settle(std::bit_cast<U>(exact), a); }
  static U result(F exact, U a, U b) { return result(exact, Bits::first_nan(a, b)); }

  static U add(U a, U b) { return result(value(a) + value(b), a, b); }
  static U subtract(U a, U b) { return result(value(a) - value(b), a, b); }
  static U multiply(U a, U b) { return result(value(a) * value(b), a, b); }
  static U divide(U a, U b) { return result(value(a) / value(b), a, b); }
  static U fma(U a, U b, U c) { return result(std::fma(value(a), value(b), value(c)), Bits::first_nan(a, b), c); }
  static U sqrt(U a) { return result(std::sqrt(value(a)), a); }
  static U floor(U a) { return result(std::floor(value(a)), a); }
  static U ceil(U a) { return result(std::ceil(value(a)), a); }
  static U trunc(U a) { return result(std::trunc(value(a)), a); }
  static U round_even(U a) { return result(std::nearbyint(value(a)), a); }

  template <bool is_max, bool orders_zeros>
  static U extreme(U a, U b) {
    const bool a_wins = is_max ? value(a) > value(b) : value(a) < value(b);
    const U of_equals = !orders_zeros ? b : is_max ? a & b : a | b;
    const U chosen = a_wins || Bits::is_nan(b) ? a : value(a) == value(b) ? of_equals : b;
    return Bits::settle(chosen, a);
  }

  static Truth equal(U a, U b) { return value(a) == value(b); }
  static Truth not_equal(U a, U b) { return value(a) < value(b) || value(a) > value(b); }
  static Truth less(U a, U b) { return value(a) < value(b); }
  static Truth at_most(U a, U b) { return value(a) <= value(b); }
  static Truth unordered_equal(U a, U b) { return not_equal(a, b) ^ 1; }
  static Truth unordered_not_equal(U a, U b) { return equal(a, b) ^ 1; }
  static Truth unordered_less(U a, U b) { return at_most(b, a) ^ 1; }
  static Truth unordered_at_most(U a, U b) { return less(b, a) ^ 1; }
};

template <class F>
LaneFunction real_loop(FloatOp op, Rounding rounding, VectorUnit unit) {
  using R = Real<F>;
  switch (op) {
    using enum FloatOp;
    case Add: return rounding_loop<&R::add>(rounding, unit);
    case Subtract: return rounding_loop<&R::subtract>(rounding, unit);
    case Multiply: return rounding_loop<&R::multiply>(rounding, unit);
    case Divide: return rounding_loop<&R::divide>(rounding, unit);
    case Fma: return rounding_loop<&R::fma>(rounding, unit);
    case Sqrt: return rounding_loop<&R::sqrt>(rounding, unit);
    case Floor: return best_loop<&R::floor>(unit);
    case Ceil: return best_loop<&R::ceil>(unit);
    case Trunc: return best_loop<&R::trunc>(unit);
    case RoundEven: return best_loop<&R::round_even>(unit);
    case Min: return best_loop<&R::template extreme<false, false>>(unit);
    case Max: return best_loop<&R::template extreme<true, false>>(unit);
    case MinOrderingZeros: return best_loop<&R::template extreme<false, true>>(unit);
    case MaxOrderingZeros: return best_loop<&R::template extreme<true, true>>(unit);
    case Equal: return best_loop<&R::equal>(unit);
    case NotEqual: return best_loop<&R::not_equal>(unit);
    case Less: return best_loop<&R::less>(unit);
    case AtMost: return best_loop<&R::at_most>(unit);
    case UnorderedEqual: return best_loop<&R::unordered_equal>(unit);
    case UnorderedNotEqual: return best_loop<&R::unordered_not_equal>(unit);
    case UnorderedLess: return best_loop<&R::unordered_less>(unit);
    case UnorderedAtMost: return best_loop<&R::unordered_at_most>(unit);
  }
  return nullptr;
}

// Combiners see few values at a time, so they are small rather than vectorised.
template <unsigned width>
struct Combiner {
  using Bits = FloatBits<width>;
  using U = typename Bits::U;
  using R = Real<std::conditional_t<width == 32, float, double>>;
  using Operation = typename R::U (*)(typename R::U, typename R::U);

  [[gnu::noinline]] static U combine(Operation operation, bool flushes, U a, U b) {
    if (flushes) return Bits::flush(combine(operation, false, Bits::flush(a), Bits::flush(b)));
    if constexpr (width == 16) {
      return double_to_half<Rounding::NearestEven>(operation(half_to_double(a), half_to_double(b)));
    } else {
      return operation(a, b);
    }
  }
  template <Operation operation, bool flushes>
  static U lane(U a, U b) {
    return combine(operation, flushes, a, b);
  }
  template <Operation operation>
  static LaneFunction of(bool flushes) {
    return flushes ? loop<&lane<operation, true>> : loop<&lane<operation, false>>;
  }

  static LaneFunction find(FloatOp op, bool flushes) {
    switch (op) {
      case FloatOp::Add: return of<&R::add>(flushes);
      case FloatOp::Multiply: return of<&R::multiply>(flushes);
      case FloatOp::Min: return of<&R::template extreme<false, false>>(flushes);
      case FloatOp::Max: return of<&R::template extreme<true, false>>(flushes);
      case FloatOp::MinOrderingZeros: return of<&R::template extreme<false, true>>(flushes);
      case FloatOp::MaxOrderingZeros: return of<&R::template extreme<true, true>>(flushes);
      default: return nullptr;
    }
  }
};

using Double = Real<double>;
using Word = std::uint64_t;

template <double (*f)(double)>
Word unary(Word a) {
  return Double::result(f(Double::value(a)), a);
}
template <double (*f)(double, double)>
Word binary(Word a, Word b) {
  return Double::result(f(Double::value(a), Double::value(b)), a, b);
}

double inverse_sqrt(double a) { return 1 / std::sqrt(a); }
double fraction(double a) {
  double whole = 0;
  return std::modf(a, &whole);
}
double significand(double a) {
  int exponent = 0;
  return std::frexp(a, &exponent);
}
std::int32_t exponent_of(Word a) {
  int exponent = 0;
  return std::isfinite(std::frexp(Double::value(a), &exponent)) ? exponent : 0;
}
Word scale(Word a, std::int32_t exponent) { return Double::result(std::ldexp(Double::value(a), exponent), a); }

template <unsigned width>
struct Encoding {
  using Bits = FloatBits<width>;
  using U = typename Bits::U;

  static Truth is_nan(U a) { return Bits::is_nan(a); }
  static Truth is_inf(U a) { return (a & Bits::magnitude) == Bits::infinity; }
  static bool either_nan(U a, U b) { return Bits::is_nan(Bits::first_nan(a, b)); }
  static U last_nan(U a, U b) { return Bits::first_nan(b, a); }
  static U drop_payload(U a) { return Bits::is_nan(a) ? (a & Bits::sign) | Bits::new_nan : a; }
  static U all_ones(U result) { return Bits::is_nan(result) ? Bits::magnitude : result; }
  static U operand_or_negative(U result, U operand) {
    return Bits::settle(result, operand, Bits::sign | Bits::new_nan);
  }

  static LaneFunction find(FloatBitsOp op, VectorUnit unit) {
    switch (op) {
      case FloatBitsOp::Flush: return best_loop<&Bits::flush>(unit);
      case FloatBitsOp::IsNan: return best_loop<&is_nan>(unit);
      case FloatBitsOp::IsInf: return best_loop<&is_inf>(unit);
      case FloatBitsOp::FirstNan: return best_loop < &Bits::first_nan, width == 32 > (unit);
      case FloatBitsOp::LastNan: return loop<&last_nan>;
      case FloatBitsOp::DropPayload: return loop<&drop_payload>;
    }
    return nullptr;
  }
  static LaneFunction find(NanRule rule, VectorUnit unit) {
    if (rule == NanRule::AllOnes) return best_loop < &all_ones, width == 32 > (unit);
    return best_loop < &operand_or_negative, width == 32 > (unit);
  }
};

template <class Key>
Kernel encoding_kernel(Key key, ScalarType type, VectorUnit unit) {
  if (type == ScalarType::Float16) return {Encoding<16>::find(key, unit)};
  return {type == ScalarType::Float32 ? Encoding<32>::find(key, unit) : Encoding<64>::find(key, unit)};
}

}  // namespace

Kernel float_kernel(FloatOp op, ScalarType type, Rounding rounding, VectorUnit unit) {
  return {is_wide(type) ? real_loop<double>(op, rounding, unit) : real_loop<float>(op, rounding, unit)};
}

LaneFunction float_combiner(FloatOp op, ScalarType type, bool flushes_denormals) {
  if (type == ScalarType::Float16) return Combiner<16>::find(op, flushes_denormals);
  return is_wide(type) ? Combiner<64>::find(op, flushes_denormals) : Combiner<32>::find(op, flushes_denormals);
}

Kernel math_kernel(MathFunction function) {
  switch (function) {
    using enum MathFunction;
    case Sin: return {loop<&unary<::sin>>};
    case Cos: return {loop<&unary<::cos>>};
    case Tan: return {loop<&unary<::tan>>};
    case Asin: return {loop<&unary<::asin>>};
    case Acos: return {loop<&unary<::acos>>};
    case Atan: return {loop<&unary<::atan>>};
    case Sinh: return {loop<&unary<::sinh>>};
    case Cosh: return {loop<&unary<::cosh>>};
    case Tanh: return {loop<&unary<::tanh>>};
    case Asinh: return {loop<&unary<::asinh>>};
    case Acosh: return {loop<&unary<::acosh>>};
    case Atanh: return {loop<&unary<::atanh>>};
    case Exp: return {loop<&unary<::exp>>};
    case Log: return {loop<&unary<::log>>};
    case Exp2: return {loop<&unary<::exp2>>};
    case Log2: return {loop<&unary<::log2>>};
    case InverseSqrt: return {loop<&unary<inverse_sqrt>>};
    case Atan2: return {loop<&binary<::atan2>>};
    case Pow: return {loop<&binary<::pow>>};
    case Ldexp: return {loop<&scale>};
    case Significand: return {loop<&unary<significand>>};
    case Exponent: return {loop<&exponent_of>};
    case Fraction: return {loop<&unary<fraction>>};
  }
  return {};
}

Kernel float_bits_kernel(FloatBitsOp op, ScalarType type, VectorUnit unit) { return encoding_kernel(op, type, unit); }
Kernel nan_rule_kernel(NanRule rule, ScalarType type, VectorUnit unit) { return encoding_kernel(rule, type, unit); }

LaneTest either_is_nan(ScalarType type, VectorUnit unit) {
  if (type == ScalarType::Float16) return test<&Encoding<16>::either_nan>;
  return is_wide(type) ? best_test<&Encoding<64>::either_nan>(unit) : best_test<&Encoding<32>::either_nan>(unit);
}

}  // namespace lockstep::machine
