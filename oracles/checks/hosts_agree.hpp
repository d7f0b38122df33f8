#pragma once

#include "gpu_exec/vulkan_host.hpp"
#include "oracles/case/module_case.hpp"
#include "oracles/machine/machine.hpp"
#include "oracles/verdict.hpp"

namespace lockstep {

// The machine's subgroup width and float profile that come closest to what this driver was measured to do.
Result<machine::MachineOptions> machine_options_for(const gpu::DeviceProfile& driver);

// The check of the machine itself: where it sees nothing undefined, a driver must leave the same bytes.
Verdict check_hosts_agree(const ModuleCase& test, Host& machine, Host& driver);

// `b` must do on this host what `a` does. Where `a` is undefined or does not finish, nothing is asked of `b`.
// A host with a loop cap decides only modules without loops, unless `loop_turns` bounds the turns of both.
Verdict check_same_results(const Words& a, const Words& b, const spirv::Interface& interface,
                           const std::vector<spirv::Buffers>& inputs, Host& host,
                           std::optional<std::uint64_t> loop_turns = std::nullopt);

}  // namespace lockstep
