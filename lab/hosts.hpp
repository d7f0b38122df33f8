#pragma once

#include <memory>
#include <string>

#include "gpu_exec/vulkan_host.hpp"

namespace lockstep::lab {

struct HostOptions {
  std::string on = "vulkan";
  gpu::VulkanOptions vulkan;
};

Result<std::unique_ptr<Host>> open_host(const HostOptions& options);

}  // namespace lockstep::lab
