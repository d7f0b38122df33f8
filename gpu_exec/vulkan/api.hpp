#pragma once

#define VK_NO_PROTOTYPES
#include <cstdint>
#include <vector>

#include <vulkan/vulkan_core.h>

// Everything in this folder runs only in the worker process.
namespace lockstep::gpu {

// clang-format off
#define LOCKSTEP_VULKAN_FUNCTIONS(X)                                                                            \
  X(AllocateCommandBuffers) X(AllocateDescriptorSets) X(AllocateMemory) X(BeginCommandBuffer)                   \
  X(BindBufferMemory) X(BindImageMemory) X(CmdBindDescriptorSets) X(CmdBindPipeline) X(CmdCopyBufferToImage)    \
  X(CmdCopyImageToBuffer) X(CmdDispatch) X(CmdPipelineBarrier) X(CmdPushConstants) X(CreateBuffer)              \
  X(CreateCommandPool) X(CreateComputePipelines) X(CreateDebugUtilsMessengerEXT) X(CreateDescriptorPool)        \
  X(CreateDescriptorSetLayout) X(CreateDevice) X(CreateFence) X(CreateImage) X(CreateImageView)                 \
  X(CreatePipelineLayout) X(CreateShaderModule) X(DestroyBuffer) X(DestroyCommandPool) X(DestroyDescriptorPool) \
  X(DestroyDescriptorSetLayout) X(DestroyFence) X(DestroyImage) X(DestroyImageView) X(DestroyPipeline)          \
  X(DestroyPipelineLayout) X(DestroyShaderModule) X(EndCommandBuffer) X(EnumerateDeviceExtensionProperties)     \
  X(EnumeratePhysicalDevices) X(FreeMemory) X(GetBufferDeviceAddress) X(GetBufferMemoryRequirements)            \
  X(GetDeviceQueue) X(GetImageMemoryRequirements) X(GetPhysicalDeviceFeatures2)                                 \
  X(GetPhysicalDeviceImageFormatProperties) X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties) \
  X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceQueueFamilyProperties) X(MapMemory) X(QueueSubmit)         \
  X(ResetFences) X(UpdateDescriptorSets) X(WaitForFences)
// clang-format on

struct Api {
#define LOCKSTEP_DECLARE(name) PFN_vk##name name = nullptr;
  LOCKSTEP_VULKAN_FUNCTIONS(LOCKSTEP_DECLARE)
#undef LOCKSTEP_DECLARE
};

// Vulkan's two calls, one for the count and one for the items.
template <class Item, class Function, class... Args>
std::vector<Item> enumerate(Function function, Args... args) {
  std::uint32_t count = 0;
  function(args..., &count, nullptr);
  std::vector<Item> items(count);
  function(args..., &count, items.data());
  items.resize(count);
  return items;
}

template <class Items>
std::uint32_t count_of(const Items& items) {
  return static_cast<std::uint32_t>(items.size());
}

}  // namespace lockstep::gpu
