#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "oracles/case/program_case.hpp"

namespace lockstep {

// The output of a probe, if the runner gave one.
using ProbeRun = std::function<std::optional<Words>(const ProgramCase& probe)>;

// How many lanes of a wave the runner keeps together: `wave_size`, unless cross-lane probes show fewer.
std::uint32_t measure_width(std::uint32_t wave_size, const ProbeRun& run);

}  // namespace lockstep
