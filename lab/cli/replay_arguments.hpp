#pragma once

#include <vector>

#include "lab/check/options.hpp"
#include "lab/cli/command.hpp"

namespace lockstep::cli {

// What the commands that judge a stored case again have in common.
void add_check_arguments(std::vector<Argument>& arguments, lab::CheckOptions& options);

}  // namespace lockstep::cli
