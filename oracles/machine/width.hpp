#pragma once

#include "gpu_exec/host.hpp"

namespace lockstep::machine {

// The machine with the same floats whose subgroup width is within the bounds and nearest to its own. `host` owns it.
// Null if `host` is no machine, or no width will do.
Host* with_width(Host& host, std::uint32_t least, std::uint32_t most);

}  // namespace lockstep::machine
