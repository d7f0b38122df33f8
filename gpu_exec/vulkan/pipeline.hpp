#pragma once

#include <span>
#include <vector>

#include "gpu_exec/module_needs.hpp"
#include "gpu_exec/vulkan/objects.hpp"
#include "recompiler/spirv/interface.hpp"

namespace lockstep::gpu {

struct Pipeline {
  VkPipeline handle = VK_NULL_HANDLE;
  VkPipelineLayout layout = VK_NULL_HANDLE;
  std::vector<VkDescriptorSet> sets;  // by number; their descriptors are yet to be written
};

VkDescriptorType descriptor_type(spirv::BindingKind kind);

// It lives as long as `objects`.
Result<Pipeline> make_pipeline(const Device& device, Objects& objects, std::span<const std::uint32_t> module,
                               const ModuleNeeds& needs, const spirv::Interface& interface);

}  // namespace lockstep::gpu
