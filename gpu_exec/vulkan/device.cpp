#include "gpu_exec/vulkan/device.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "gpu_exec/device_choice.hpp"

namespace lockstep::gpu {
namespace {

constexpr std::array wanted_extensions{
    VK_EXT_ROBUSTNESS_2_EXTENSION_NAME,
    VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME,
    VK_EXT_SHADER_SUBGROUP_BALLOT_EXTENSION_NAME,
    VK_EXT_SHADER_SUBGROUP_VOTE_EXTENSION_NAME,
    VK_KHR_SHADER_NON_SEMANTIC_INFO_EXTENSION_NAME,
    VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME,
};

template <class Head, class Item>
void chain(Head& head, Item& item) {
  item.pNext = std::exchange(head.pNext, &item);
}

void set_unless_set(const char* name, const char* value) { setenv(name, value, 0); }

void configure_drivers() {
  // Compiling is nearly all of lavapipe's cost, and no module comes twice.
  set_unless_set("GALLIVM_PERF", "nopt");
  set_unless_set("LP_NUM_THREADS", "0");
  set_unless_set("MESA_SHADER_CACHE_DISABLE", "true");
  // Mesa's device-selection layer would connect to the display server.
  set_unless_set("NODEVICE_SELECT", "1");
}

std::vector<DeviceInfo> infos_of(const std::vector<PhysicalDevice>& devices) {
  std::vector<DeviceInfo> infos;
  for (const PhysicalDevice& device : devices) infos.push_back(device.info);
  return infos;
}

Result<std::uint32_t> find_compute_queue(const Api& vk, VkPhysicalDevice device) {
  const auto families = enumerate<VkQueueFamilyProperties>(vk.GetPhysicalDeviceQueueFamilyProperties, device);
  for (std::uint32_t i = 0; i < families.size(); ++i) {
    if (families[i].queueFlags & VK_QUEUE_COMPUTE_BIT) return i;
  }
  return environment_error("it has no compute queue");
}

Status create_logical_device(Device& device, VkPhysicalDevice physical) {
  const Api& vk = device.instance->api();
  device.physical = physical;
  device.abilities = std::make_unique<Abilities>(vk, physical);
  if (device.abilities->api_version() < VK_API_VERSION_1_2) {
    return environment_error("it has Vulkan {}, and 1.2 is needed", device.info.api_version);
  }
  LOCKSTEP_ASSIGN(device.queue_family, find_compute_queue(vk, physical));
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueFamilyIndex = device.queue_family,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &device.abilities->features,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = count_of(device.abilities->extensions),
                                .ppEnabledExtensionNames = device.abilities->extensions.data()};
  if (const VkResult result = vk.CreateDevice(physical, &info, nullptr, &device.handle); result != VK_SUCCESS) {
    return environment_error("vkCreateDevice gave VkResult {} {}", static_cast<int>(result),
                             device.instance->take_validation_error().value_or(""));
  }
  vk.GetDeviceQueue(device.handle, device.queue_family, 0, &device.queue);
  return {};
}

// A silent layer looks just like a clean run, so we make one mistake on purpose: a buffer with no usage.
Status prove_validation(const Device& device) {
  const VkBufferCreateInfo mistake{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = 4, .usage = 0};
  VkBuffer buffer = VK_NULL_HANDLE;
  device.instance->take_validation_error();
  device.instance->api().CreateBuffer(device.handle, &mistake, nullptr, &buffer);
  if (device.instance->take_validation_error()) return {};
  return environment_error(
      "the Vulkan validation layer did not report a deliberate mistake: check VK_LAYER_* variables and "
      "vk_layer_settings.txt, or reinstall vulkan-validationlayers");
}

}  // namespace

Abilities::Abilities(const Api& vk, VkPhysicalDevice device) {
  vk.GetPhysicalDeviceProperties(device, &properties.properties);
  if (api_version() < VK_API_VERSION_1_2) return;

  for (const auto& offered : enumerate<VkExtensionProperties>(vk.EnumerateDeviceExtensionProperties, device, nullptr)) {
    for (const char* wanted : wanted_extensions) {
      if (std::string_view(wanted) == offered.extensionName) extensions.push_back(wanted);
    }
  }
  chain(properties, properties11);
  chain(properties, properties12);
  chain(features, features11);
  chain(features, features12);
  if (api_version() >= VK_API_VERSION_1_3) {
    chain(properties, properties13);
    chain(features, features13);
  }
  if (has_extension(VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME)) chain(features, float_atomics);
  if (has_extension(VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME)) chain(features, workgroup_layout);
  if (has_extension(VK_EXT_ROBUSTNESS_2_EXTENSION_NAME)) {
    chain(features, robustness);
    chain(properties, robustness_steps);
  }
  vk.GetPhysicalDeviceProperties2(device, &properties);
  vk.GetPhysicalDeviceFeatures2(device, &features);
  vk.GetPhysicalDeviceMemoryProperties(device, &memory);
}

bool Abilities::has_extension(std::string_view name) const {
  return std::find(extensions.begin(), extensions.end(), name) != extensions.end();
}

Result<Device> open_device(const VulkanOptions& options) {
  configure_drivers();
  Device device;
  LOCKSTEP_ASSIGN(device.instance, Instance::create(options.validation));
  const std::vector<PhysicalDevice> devices = device.instance->devices();
  LOCKSTEP_ASSIGN(const std::size_t chosen, choose_device(infos_of(devices), options.device));
  device.info = devices[chosen].info;
  if (const Status created = create_logical_device(device, devices[chosen].handle); !created) {
    return created.error().within(fmt::format("cannot use {}", device.info.name));
  }
  if (options.validation) LOCKSTEP_TRY(prove_validation(device));
  return device;
}

Result<std::vector<DeviceInfo>> describe_devices() {
  configure_drivers();
  LOCKSTEP_ASSIGN(const auto instance, Instance::create(false));
  std::vector<DeviceInfo> infos = infos_of(instance->devices());
  if (infos.empty()) return environment_error("there are no Vulkan devices: {}", install_lavapipe);
  return infos;
}

}  // namespace lockstep::gpu
