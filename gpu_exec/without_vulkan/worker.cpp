// Takes the place of gpu_exec/worker.cpp in a build without Vulkan's headers: no device can be opened.
#include "gpu_exec/worker.hpp"

namespace lockstep::gpu {
namespace {

Error left_out() {
  return environment_error(
      "this build has no Vulkan support: use `--on machine`, or install libvulkan-dev (Arch: vulkan-headers) and "
      "configure again with -DLOCKSTEP_VULKAN=ON");
}

}  // namespace

// NOLINTBEGIN(readability-convert-member-functions-to-static, performance-unnecessary-value-param)
Result<DeviceInfo> Worker::start() { return left_out(); }

RunResult Worker::run(std::span<const std::uint32_t> /*module*/, const spirv::Interface& /*interface*/,
                      std::vector<spirv::Buffers> /*inputs*/, const process::Limits& /*limits*/) {
  return {RunStatus::HostFailed, left_out().message};
}
// NOLINTEND(readability-convert-member-functions-to-static, performance-unnecessary-value-param)

Result<std::vector<DeviceInfo>> list_devices() { return left_out(); }

}  // namespace lockstep::gpu
