#include "lab/hosts.hpp"

namespace lockstep::lab {

Result<std::unique_ptr<Host>> open_host(const HostOptions& options) {
  if (options.on != "vulkan") return bad_input("unknown host '{}'; use vulkan", options.on);
  LOCKSTEP_ASSIGN(std::unique_ptr<Host> host, gpu::open_vulkan(options.vulkan));
  return host;
}

}  // namespace lockstep::lab
