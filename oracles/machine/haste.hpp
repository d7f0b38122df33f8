#pragma once

#include "gpu_exec/host.hpp"

// An endless module costs the machine's whole fuel, which is seconds. A hasty machine gives up after far fewer turns
// of loops, so its time-out is only a suspicion, for the machine itself to confirm.
namespace lockstep::machine {

// The hasty twin of a machine, which owns it. Any other host is returned as it is.
Host& hasty(Host& host);

// Host::run(), where a hasty machine allows each workgroup this many turns of all loops together.
RunResult run_expecting(Host& host, std::uint64_t turns, std::span<const std::uint32_t> module,
                        const spirv::Interface& interface, std::vector<spirv::Buffers> inputs);

}  // namespace lockstep::machine
