#pragma once

#include "gpu_exec/module_needs.hpp"
#include "gpu_exec/vulkan/device.hpp"

namespace lockstep::gpu {

// Unsupported, with what is lacking, unless the device can run such a module with this interface.
Status check_support(const Abilities& device, const ModuleNeeds& needs, const spirv::Interface& interface);

// Whether a compute pipeline may ask for subgroups of this width.
bool can_require_subgroup_size(const Abilities& device, std::uint32_t size);

}  // namespace lockstep::gpu
