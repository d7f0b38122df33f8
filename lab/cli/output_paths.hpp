#pragma once

#include <string>
#include <vector>

#include "lab/cli/command.hpp"

namespace lockstep::cli {

// Refuses, before the work and not after it, an output that could not be written or that would destroy an input.
// The arguments have taken their words, and `words[i]` are those of `arguments[i]`.
Status check_output_paths(const std::vector<Argument>& arguments, const std::vector<std::vector<std::string>>& words);

}  // namespace lockstep::cli
