#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "gpu_exec/vulkan/instance.hpp"

namespace lockstep::gpu {

// What a device offers, all of it enabled. A structure that the device does not know stays zero.
// The members point at each other, so this never moves.
struct Abilities {
  Abilities(const Api& vk, VkPhysicalDevice device);
  Abilities(const Abilities&) = delete;
  Abilities& operator=(const Abilities&) = delete;

  [[nodiscard]] bool has_extension(std::string_view name) const;
  [[nodiscard]] const VkPhysicalDeviceLimits& limits() const { return properties.properties.limits; }
  [[nodiscard]] std::uint32_t api_version() const { return properties.properties.apiVersion; }

  std::vector<const char*> extensions;
  VkPhysicalDeviceMemoryProperties memory{};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  VkPhysicalDeviceVulkan11Properties properties11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties properties12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceVulkan13Properties properties13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES};
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features features11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features features12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features features13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT float_atomics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR workgroup_layout{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR};
  VkPhysicalDeviceRobustness2FeaturesEXT robustness{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT};
  VkPhysicalDeviceRobustness2PropertiesEXT robustness_steps{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_PROPERTIES_EXT};
};

// A logical device and its compute queue, which last as long as the worker.
struct Device {
  std::unique_ptr<Instance> instance;
  DeviceInfo info;
  std::unique_ptr<Abilities> abilities;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice handle = VK_NULL_HANDLE;
  std::uint32_t queue_family = 0;
  VkQueue queue = VK_NULL_HANDLE;
};

Result<Device> open_device(const VulkanOptions& options);

Result<std::vector<DeviceInfo>> describe_devices();

}  // namespace lockstep::gpu
