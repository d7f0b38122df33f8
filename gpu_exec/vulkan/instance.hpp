#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "gpu_exec/vulkan/api.hpp"
#include "gpu_exec/vulkan_host.hpp"

namespace lockstep::gpu {

struct PhysicalDevice {
  VkPhysicalDevice handle = VK_NULL_HANDLE;
  DeviceInfo info;
};

// The loader and an instance. Neither is ever released: the worker ends by being killed.
class Instance {
 public:
  static Result<std::unique_ptr<Instance>> create(bool validation);

  [[nodiscard]] const Api& api() const { return api_; }
  [[nodiscard]] std::vector<PhysicalDevice> devices() const;

  // The validation layer's first error since the last call. The call that it objected to never reached the driver.
  std::optional<std::string> take_validation_error();

 private:
  Status listen_to_validation();

  Api api_;
  VkInstance handle_ = VK_NULL_HANDLE;
  std::optional<std::string> validation_error_;
};

}  // namespace lockstep::gpu
