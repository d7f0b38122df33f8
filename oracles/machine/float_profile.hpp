#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "recompiler/support/result.hpp"

namespace lockstep::machine {

// One host's choices, where Vulkan lets hosts differ.
struct FloatProfile {
  std::string_view name = "ieee";
};

// "ieee", "lavapipe22", "lavapipe26" and "nvidia".
std::span<const FloatProfile> float_profiles();
Result<FloatProfile> find_float_profile(std::string_view name);

}  // namespace lockstep::machine
