#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "recompiler/support/result.hpp"

namespace lockstep::machine {

// Which NaN an operation gives. An operand's NaN is always quieted.
enum class NanRule : std::uint8_t {
  First,            // the first NaN operand; a new NaN is positive (7fc00000)
  FirstOrNegative,  // the first NaN operand; a new NaN is negative (ffc00000)
  LastOrNegative,   // the last NaN operand; a new NaN is negative
  AllOnes,          // always 7fffffff
};

// When the minimum and the maximum take -0 to be below +0. Otherwise they give the second of two zeros.
enum class ZeroOrder : std::uint8_t { Always, IfSignedZerosPreserved, Never };

struct WidthProfile {
  bool fuses_fma = true;
  bool flushes_denormals = false;  // of operands and of results
  NanRule nans = NanRule::First;
  bool sign_operations_replace_nans = false;  // FNegate and FAbs follow `nans`, rather than touch only the sign
};

// One host's choices, where Vulkan lets hosts differ. docs/float-profiles.md has the table.
struct FloatProfile {
  std::string_view name = "ieee";
  WidthProfile f16;
  WidthProfile f32;
  WidthProfile f64;
  bool contracts = false;  // a product and a sum become one Fma unless either is NoContraction
  ZeroOrder zero_order = ZeroOrder::Always;
  bool narrowing_to_f16_drops_payload = false;
};

// "ieee", "lavapipe22", "lavapipe26" and "nvidia".
std::span<const FloatProfile> float_profiles();
Result<FloatProfile> find_float_profile(std::string_view name);

}  // namespace lockstep::machine
