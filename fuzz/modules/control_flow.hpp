#pragma once

#include <cstdint>

#include "fuzz/modules/body.hpp"

namespace lockstep::fuzz::modules {

// Writes about `length` statements of the plan's kinds. Returns a bound on how many of them one invocation runs.
std::uint32_t write_statements(Body& body, std::uint32_t length);

void write_call(Body& body, const Helper& helper);

}  // namespace lockstep::fuzz::modules
