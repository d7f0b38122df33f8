#pragma once

#include <span>
#include <string_view>

#include "gpu_exec/vulkan_host.hpp"

namespace lockstep::gpu {

inline constexpr std::string_view install_lavapipe = "install mesa-vulkan-drivers (Arch: vulkan-swrast)";

// The index of the one device that `text` names: "#N" for the Nth, or part of its name or driver in any case.
// Empty text means lavapipe and nothing else, since a hung shader on a display GPU takes the desktop with it.
Result<std::size_t> choose_device(std::span<const DeviceInfo> devices, std::string_view text);

}  // namespace lockstep::gpu
