#include "lab/hosts.hpp"

#include "oracles/machine/machine.hpp"

namespace lockstep::lab {

Result<std::unique_ptr<Host>> open_host(const HostOptions& options) {
  if (options.on == "machine") {
    LOCKSTEP_ASSIGN(const machine::FloatProfile profile, machine::find_float_profile(options.floats));
    return machine::open_machine({.subgroup_size = options.subgroup, .profile = profile});
  }
  if (options.on != "vulkan") return bad_input("unknown host '{}'; use vulkan or machine", options.on);
  LOCKSTEP_ASSIGN(std::unique_ptr<Host> host, gpu::open_vulkan(options.vulkan));
  return host;
}

}  // namespace lockstep::lab
