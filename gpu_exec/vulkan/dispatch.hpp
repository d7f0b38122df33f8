#pragma once

#include <span>
#include <vector>

#include "gpu_exec/host.hpp"
#include "gpu_exec/vulkan/device.hpp"

namespace lockstep::gpu {

// Host::run, in this process and with no time limit.
RunResult run_on_device(const Device& device, std::span<const std::uint32_t> module, const spirv::Interface& interface,
                        std::vector<spirv::Buffers> inputs);

}  // namespace lockstep::gpu
