#include "gpu_exec/vulkan/instance.hpp"

#include <array>

#include <dlfcn.h>

#include "gpu_exec/device_choice.hpp"

namespace lockstep::gpu {
namespace {

constexpr const char* validation_layer = "VK_LAYER_KHRONOS_validation";

Result<PFN_vkGetInstanceProcAddr> open_loader() {
  void* library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  void* entry = library ? dlsym(library, "vkGetInstanceProcAddr") : nullptr;
  if (!entry) {
    return environment_error("cannot load the Vulkan loader ({}): install libvulkan1 (Arch: vulkan-icd-loader)",
                             dlerror());
  }
  return reinterpret_cast<PFN_vkGetInstanceProcAddr>(entry);
}

Result<VkInstance> create_instance(PFN_vkGetInstanceProcAddr find, bool validation) {
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "lockstep", .apiVersion = VK_API_VERSION_1_3};
  // The worker has one thread, and the layer's cache is a file that parallel workers would fight over.
  const std::array disabled{VK_VALIDATION_FEATURE_DISABLE_THREAD_SAFETY_EXT,
                            VK_VALIDATION_FEATURE_DISABLE_SHADER_VALIDATION_CACHE_EXT};
  const VkValidationFeaturesEXT features{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                         .disabledValidationFeatureCount = count_of(disabled),
                                         .pDisabledValidationFeatures = disabled.data()};
  const std::array extensions{VK_EXT_DEBUG_UTILS_EXTENSION_NAME, VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  if (validation) {
    info.pNext = &features;
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = &validation_layer;
    info.enabledExtensionCount = count_of(extensions);
    info.ppEnabledExtensionNames = extensions.data();
  }

  VkInstance instance = VK_NULL_HANDLE;
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(find(VK_NULL_HANDLE, "vkCreateInstance"));
  const VkResult result = create(&info, nullptr, &instance);
  if (result == VK_SUCCESS) return instance;
  if (result == VK_ERROR_LAYER_NOT_PRESENT) {
    return environment_error(
        "the Vulkan validation layer is missing: install vulkan-validationlayers (Arch: vulkan-validation-layers)");
  }
  return environment_error("no Vulkan driver starts (VkResult {}): {}", static_cast<int>(result), install_lavapipe);
}

VKAPI_ATTR VkBool32 VKAPI_CALL keep_first_error(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                                                const VkDebugUtilsMessengerCallbackDataEXT* data, void* destination) {
  auto& error = *static_cast<std::optional<std::string>*>(destination);
  if (!error) error = data->pMessage;
  return VK_TRUE;  // skips the faulty call
}

DeviceInfo describe(const Api& vk, VkPhysicalDevice device) {
  VkPhysicalDeviceDriverProperties driver{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES};
  VkPhysicalDeviceSubgroupProperties subgroup{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES,
                                              .pNext = &driver};
  VkPhysicalDeviceProperties2 all{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, .pNext = &subgroup};
  vk.GetPhysicalDeviceProperties(device, &all.properties);
  const std::uint32_t version = all.properties.apiVersion;
  if (version >= VK_API_VERSION_1_2) vk.GetPhysicalDeviceProperties2(device, &all);

  const bool is_lavapipe = driver.driverID == VK_DRIVER_ID_MESA_LLVMPIPE;
  return {.name = all.properties.deviceName,
          .driver = fmt::format("{} {}", is_lavapipe ? "lavapipe" : driver.driverName, driver.driverInfo),
          .api_version = fmt::format("{}.{}.{}", VK_API_VERSION_MAJOR(version), VK_API_VERSION_MINOR(version),
                                     VK_API_VERSION_PATCH(version)),
          .is_lavapipe = is_lavapipe,
          .reported_subgroup_size = subgroup.subgroupSize,
          .shared_bytes = all.properties.limits.maxComputeSharedMemorySize};
}

}  // namespace

Result<std::unique_ptr<Instance>> Instance::create(bool validation) {
  LOCKSTEP_ASSIGN(const auto find, open_loader());
  auto instance = std::make_unique<Instance>();
  LOCKSTEP_ASSIGN(instance->handle_, create_instance(find, validation));
#define LOCKSTEP_LOAD(name) instance->api_.name = reinterpret_cast<PFN_vk##name>(find(instance->handle_, "vk" #name));
  LOCKSTEP_VULKAN_FUNCTIONS(LOCKSTEP_LOAD)
#undef LOCKSTEP_LOAD
  if (validation) LOCKSTEP_TRY(instance->listen_to_validation());
  return instance;
}

Status Instance::listen_to_validation() {
  const VkDebugUtilsMessengerCreateInfoEXT info{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
                                                .pfnUserCallback = keep_first_error,
                                                .pUserData = &validation_error_};
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  if (api_.CreateDebugUtilsMessengerEXT(handle_, &info, nullptr, &messenger) == VK_SUCCESS) return {};
  return environment_error("cannot listen to the Vulkan validation layer");
}

std::vector<PhysicalDevice> Instance::devices() const {
  std::vector<PhysicalDevice> devices;
  for (VkPhysicalDevice handle : enumerate<VkPhysicalDevice>(api_.EnumeratePhysicalDevices, handle_)) {
    devices.push_back({handle, describe(api_, handle)});
  }
  return devices;
}

std::optional<std::string> Instance::take_validation_error() { return std::exchange(validation_error_, std::nullopt); }

}  // namespace lockstep::gpu
