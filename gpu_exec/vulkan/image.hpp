#pragma once

#include "gpu_exec/vulkan/device.hpp"

namespace lockstep::gpu {

// A storage image in Vulkan's terms. It is copied from its buffer before a dispatch, and back after it.
struct ImagePlan {
  VkImageCreateInfo image{};
  VkImageViewCreateInfo view{};  // but for its image
  VkBufferImageCopy copy{};
};

// `binding` is one of the interface's own.
Result<ImagePlan> plan_image(const Device& device, const spirv::Interface& interface, const spirv::Binding& binding);

}  // namespace lockstep::gpu
