#pragma once

#include <functional>
#include <vector>

#include "gpu_exec/vulkan/device.hpp"

namespace lockstep::gpu {

// Makes Vulkan objects, and destroys them in reverse order when it goes.
class Objects {
 public:
  explicit Objects(const Device& device) : device_(device) {}
  Objects(const Objects&) = delete;
  Objects& operator=(const Objects&) = delete;
  ~Objects() {
    for (; !cleanups_.empty(); cleanups_.pop_back()) cleanups_.back()();
  }

  // An objection of the validation layer comes before the call's own result.
  Status check(const char* call, VkResult result = VK_SUCCESS) const {
    if (const auto error = device_.instance->take_validation_error()) return bad_input("{}", *error);
    if (result != VK_SUCCESS) return environment_error("{} gave VkResult {}", call, static_cast<int>(result));
    return {};
  }

  template <class Destroy, class Handle>
  void destroy_later(Destroy destroy, Handle handle) {
    cleanups_.emplace_back([destroy, handle, device = device_.handle] { destroy(device, handle, nullptr); });
  }

  template <class Create, class Destroy, class Info, class Handle>
  Status create(const char* call, Create make, Destroy destroy, const Info& info, Handle& handle) {
    LOCKSTEP_TRY(check(call, make(device_.handle, &info, nullptr, &handle)));
    destroy_later(destroy, handle);
    return {};
  }

 private:
  const Device& device_;
  std::vector<std::function<void()>> cleanups_;
};

}  // namespace lockstep::gpu
