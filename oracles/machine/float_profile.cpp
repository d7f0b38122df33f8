#include "oracles/machine/float_profile.hpp"

#include <array>
#include <string>

namespace lockstep::machine {
namespace {

constexpr WidthProfile lavapipe_unfused{.fuses_fma = false, .nans = NanRule::FirstOrNegative};
constexpr WidthProfile lavapipe_flushing{.flushes_denormals = true, .nans = NanRule::FirstOrNegative};

constexpr std::array profiles{
    FloatProfile{},
    FloatProfile{.name = "lavapipe22",
                 .f16 = lavapipe_unfused,
                 .f32 = lavapipe_unfused,
                 .f64 = lavapipe_unfused,
                 .zero_order = ZeroOrder::Never,
                 .narrowing_to_f16_drops_payload = true},
    FloatProfile{.name = "lavapipe26",
                 .f16 = lavapipe_unfused,
                 .f32 = lavapipe_flushing,
                 .f64 = lavapipe_flushing,
                 .zero_order = ZeroOrder::IfSignedZerosPreserved,
                 .narrowing_to_f16_drops_payload = true},
    FloatProfile{.name = "nvidia",
                 .f16 = {.nans = NanRule::AllOnes},
                 .f32 = {.flushes_denormals = true, .nans = NanRule::AllOnes, .sign_operations_replace_nans = true},
                 .f64 = {.nans = NanRule::LastOrNegative},
                 .contracts = true},
};

}  // namespace

std::span<const FloatProfile> float_profiles() { return profiles; }

Result<FloatProfile> find_float_profile(std::string_view name) {
  std::string names;
  for (const FloatProfile& profile : profiles) {
    if (profile.name == name) return profile;
    names += names.empty() ? "" : ", ";
    names += profile.name;
  }
  return bad_input("there is no float profile '{}': choose from {}", name, names);
}

}  // namespace lockstep::machine
