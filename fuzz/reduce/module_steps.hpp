#pragma once

#include <functional>

#include "fuzz/reduce/trials.hpp"

namespace lockstep::fuzz::shrink {

// Removes instructions and functions, each with all that uses it. Blocks and what decides between them stay.
// If the failure stays, `offer` makes `module` what it is given, which may be invalid.
void shrink_module(const Trials& trials, const Words& module, const std::function<bool(Words)>& offer);

std::uint64_t count_module_instructions(const Words& module);

}  // namespace lockstep::fuzz::shrink
