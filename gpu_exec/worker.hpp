#pragma once

#include <memory>

#include "gpu_exec/process/child.hpp"
#include "gpu_exec/vulkan_host.hpp"

namespace lockstep::gpu {

// What a worker may spend on starting, or on one of our own probes. A user's tighter limit is for their modules.
inline constexpr process::Limits start_up_limits{.wall_time = std::chrono::seconds(120)};

// A child process with one device open. A run that leaves the driver in doubt ends the process, and the next run
// starts another.
class Worker {
 public:
  explicit Worker(VulkanOptions options) : options_(std::move(options)) {}

  Result<DeviceInfo> start();
  void stop() { child_.reset(); }
  RunResult run(std::span<const std::uint32_t> module, const spirv::Interface& interface,
                std::vector<spirv::Buffers> inputs, const process::Limits& limits);

 private:
  VulkanOptions options_;
  std::unique_ptr<process::Child> child_;
};

}  // namespace lockstep::gpu
