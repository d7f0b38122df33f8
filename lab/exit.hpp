#pragma once

#include <cstdint>

namespace lockstep::lab {

// The exit status of every program but lockstep-runner, whose protocol has its own.
enum class Exit : std::uint8_t { Agreed = 0, Finding = 1, BadUsage = 2, Undecided = 3 };

}  // namespace lockstep::lab
