#pragma once

#include <functional>

#include "gpu_exec/vulkan_host.hpp"

namespace lockstep::gpu {

using RunProbe = std::function<RunResult(const Words& module, const spirv::Interface&, std::vector<spirv::Buffers>)>;

Result<DeviceProfile> measure_profile(const DeviceInfo& info, const RunProbe& run);

// The named target that promises most among those that the device was seen to satisfy.
Target best_target(const DeviceInfo& info, const DeviceProfile& profile);

}  // namespace lockstep::gpu
