#include <bit>
#include <limits>
#include <type_traits>

#include "oracles/machine/arithmetic/float_bits.hpp"
#include "oracles/machine/arithmetic/kernels.hpp"
#include "oracles/machine/arithmetic/lanes.hpp"

namespace lockstep::machine {
namespace {

using namespace lanes;
using std::uint32_t;
using std::uint64_t;
using Single = FloatBits<32>;
using Double = FloatBits<64>;

template <class T>
using LaneOf = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class From, class To>
To resize(LaneOf<From> a) {
  return static_cast<To>(static_cast<From>(a));
}

constexpr unsigned fraction_gap = Double::fraction_width - Single::fraction_width;

uint64_t single_to_double(uint32_t a) {
  const uint64_t nan =
      uint64_t{a & Single::sign} << 32 | uint64_t{a & Single::magnitude} << fraction_gap | Double::new_nan;
  return Single::is_nan(a) ? nan : std::bit_cast<uint64_t>(double{std::bit_cast<float>(a)});
}

uint32_t double_to_single(uint64_t a) {
  const auto nan =
      static_cast<uint32_t>((a >> 32 & Single::sign) | (a >> fraction_gap & Single::magnitude) | Single::new_nan);
  return Double::is_nan(a) ? nan : std::bit_cast<uint32_t>(static_cast<float>(std::bit_cast<double>(a)));
}

template <class F, class I>
struct ToInteger {
  static constexpr F least = static_cast<F>(std::numeric_limits<I>::min());
  static constexpr F beyond = static_cast<F>(std::numeric_limits<I>::max() - (std::numeric_limits<I>::max() >> 1)) * 2;

  // Where F cannot hold least - 1, the first comparison decides alone.
  static bool out_of_range(LaneOf<F> bits) {
    const F a = std::bit_cast<F>(bits);
    return !(((a >= least) | (a > least - 1)) & (a < beyond));
  }
  static LaneOf<I> convert(LaneOf<F> bits) {
    return static_cast<std::make_unsigned_t<I>>(static_cast<I>(std::bit_cast<F>(out_of_range(bits) ? 0 : bits)));
  }
  static Kernel kernel(VectorUnit unit) {
    constexpr bool common = sizeof(I) == 4;
    return {best_loop<&convert, common>(unit), best_test<&out_of_range, common>(unit),
            "a conversion of a NaN, or of a float that the integer cannot hold"};
  }
};

template <class F, class I>
Kernel to_integer(bool is_signed, VectorUnit unit) {
  return is_signed ? ToInteger<F, I>::kernel(unit) : ToInteger<F, std::make_unsigned_t<I>>::kernel(unit);
}

template <class F>
Kernel to_integer(ScalarType to, bool is_signed, VectorUnit unit) {
  switch (to) {
    case ScalarType::Int8: return to_integer<F, std::int8_t>(is_signed, unit);
    case ScalarType::Int16: return to_integer<F, std::int16_t>(is_signed, unit);
    case ScalarType::Int32: return to_integer<F, std::int32_t>(is_signed, unit);
    default: return to_integer<F, std::int64_t>(is_signed, unit);
  }
}

template <class I, class F>
LaneOf<F> to_float(LaneOf<I> a) {
  return std::bit_cast<LaneOf<F>>(static_cast<F>(static_cast<I>(a)));
}

template <class F>
LaneFunction to_float_loop(ScalarType from, bool is_signed, Rounding rounding, VectorUnit unit) {
  if (is_wide(from)) {
    return is_signed ? rounding_loop<&to_float<std::int64_t, F>, false>(rounding, unit)
                     : rounding_loop<&to_float<uint64_t, F>, false>(rounding, unit);
  }
  return is_signed ? rounding_loop<&to_float<std::int32_t, F>>(rounding, unit)
                   : rounding_loop<&to_float<uint32_t, F>>(rounding, unit);
}

}  // namespace

Kernel resize_kernel(ScalarType from, bool is_signed, VectorUnit unit) {
  switch (from) {
    case ScalarType::Int8: return {loop<&resize<std::int8_t, uint32_t>>};
    case ScalarType::Int16: return {best_loop<&resize<std::int16_t, uint32_t>>(unit)};
    case ScalarType::Int64: return {best_loop<&resize<uint64_t, uint32_t>>(unit)};
    default:
      return {is_signed ? best_loop<&resize<std::int32_t, uint64_t>>(unit)
                        : best_loop<&resize<uint32_t, uint64_t>>(unit)};
  }
}

Kernel widen_kernel(ScalarType from, VectorUnit unit) {
  return {from == ScalarType::Float16 ? best_loop<&half_to_double>(unit) : best_loop<&single_to_double>(unit)};
}

Kernel narrow_kernel(ScalarType to, Rounding rounding, VectorUnit unit) {
  if (to == ScalarType::Float32) return {rounding_loop<&double_to_single>(rounding, unit)};
  switch (rounding) {
    case Rounding::TowardZero: return {loop<&double_to_half<Rounding::TowardZero>>};
    case Rounding::Up: return {loop<&double_to_half<Rounding::Up>>};
    case Rounding::Down: return {loop<&double_to_half<Rounding::Down>>};
    default: return {best_loop<&double_to_half<Rounding::NearestEven>>(unit)};
  }
}

Kernel float_to_integer_kernel(ScalarType from, ScalarType to, bool is_signed, VectorUnit unit) {
  return is_wide(from) ? to_integer<double>(to, is_signed, unit) : to_integer<float>(to, is_signed, unit);
}

Kernel integer_to_float_kernel(ScalarType from, ScalarType to, bool is_signed, Rounding rounding, VectorUnit unit) {
  return {is_wide(to) ? to_float_loop<double>(from, is_signed, rounding, unit)
                      : to_float_loop<float>(from, is_signed, rounding, unit)};
}

}  // namespace lockstep::machine
