#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "gpu_exec/vulkan_host.hpp"

namespace lockstep::lab {

struct HostOptions {
  std::string on = "vulkan";
  gpu::VulkanOptions vulkan;
  std::uint32_t subgroup = 32;  // of the machine, as is the float profile
  std::string floats = "ieee";
};

Result<std::unique_ptr<Host>> open_host(const HostOptions& options);

}  // namespace lockstep::lab
