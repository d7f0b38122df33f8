#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "oracles/machine/arithmetic/kernels.hpp"

namespace lockstep::machine {

// The encoding of one float type. NaNs are chosen on the bits, because CPUs and compilers choose differently.
template <unsigned width>
struct FloatBits {
  using U = std::conditional_t<width == 64, std::uint64_t, std::uint32_t>;
  static constexpr unsigned fraction_width = width == 16 ? 10 : width == 32 ? 23 : 52;
  static constexpr U sign = U{1} << (width - 1);
  static constexpr U magnitude = sign - 1;
  static constexpr U least_normal = U{1} << fraction_width;
  static constexpr U infinity = sign - least_normal;
  static constexpr U quiet = least_normal / 2;
  static constexpr U new_nan = infinity | quiet;

  static bool is_nan(U a) { return (a & magnitude) > infinity; }
  static U flush(U a) { return (a & infinity) == 0 ? a & sign : a; }
  static U first_nan(U a, U b) { return is_nan(a) ? a : b; }
  // `operand` is a NaN if any operand is.
  static U settle(U result, U operand, U fresh = new_nan) {
    return is_nan(result) ? (is_nan(operand) ? operand | quiet : fresh) : result;
  }
};

// Both conversions are exact on NaNs as far as the payload fits, and quiet them.
[[gnu::always_inline]] inline std::uint64_t half_to_double(std::uint32_t half) {
  using Double = FloatBits<64>;
  const std::uint64_t magnitude = half & 0x7fff;
  const std::uint64_t normal = (magnitude << 42) + (std::uint64_t{1023 - 15} << 52);
  const auto denormal = std::bit_cast<std::uint64_t>(static_cast<std::int32_t>(magnitude) * 0x1p-24);
  const std::uint64_t special = magnitude << 42 | (magnitude > 0x7c00 ? Double::new_nan : Double::infinity);
  return std::uint64_t{half & 0x8000} << 48 | (magnitude < 0x400 ? denormal : magnitude < 0x7c00 ? normal : special);
}

template <Rounding rounding>
[[gnu::always_inline]] inline std::uint32_t double_to_half(std::uint64_t bits) {
  using Double = FloatBits<64>;
  constexpr std::uint64_t least_normal_exponent = 1023 - 14;
  const std::uint64_t magnitude = bits & Double::magnitude;
  const std::uint64_t exponent = magnitude >> 52;
  const std::uint64_t significand = (bits & (Double::least_normal - 1)) | (exponent != 0 ? Double::least_normal : 0);
  const std::uint64_t scale = exponent > least_normal_exponent ? exponent : least_normal_exponent;
  const std::uint64_t dropped = scale - exponent > 20 ? 62 : 42 + scale - exponent;
  const std::uint64_t below_unit = (std::uint64_t{1} << dropped) - 1;

  const bool nearest = rounding == Rounding::NearestEven;
  const bool away = rounding == (bits >> 63 ? Rounding::Down : Rounding::Up);
  const std::uint64_t increment = nearest ? below_unit / 2 + (significand >> dropped & 1) : away ? below_unit : 0;
  // The significand's leading bit, and any carry, add to the exponent.
  const std::uint64_t rounded = ((scale - least_normal_exponent) << 10) + ((significand + increment) >> dropped);
  const std::uint64_t limit = nearest || away || magnitude == Double::infinity ? 0x7c00 : 0x7bff;
  const std::uint64_t half = Double::is_nan(bits) ? 0x7e00 | (magnitude >> 42 & 0x3ff)
                             : rounded < limit    ? rounded
                                                  : limit;
  return static_cast<std::uint32_t>((bits >> 48 & 0x8000) | half);
}

}  // namespace lockstep::machine
