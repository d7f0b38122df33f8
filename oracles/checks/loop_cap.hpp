#pragma once

#include <cstdint>
#include <optional>

#include "gpu_exec/host.hpp"

namespace lockstep {

// Whether a host that silently leaves loops might do so in a run where no subgroup makes more than `turns` turns of
// all loops together. Without a count, any loop might.
bool loop_cap_in_reach(const Host& host, const Words& module, std::optional<std::uint64_t> turns);

}  // namespace lockstep
