#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lab/check/terms.hpp"
#include "lab/cli/command.hpp"
#include "lab/hosts.hpp"

// Arguments that mean the same in every command that has them.
namespace lockstep::cli {

Argument subject_argument(std::string& subject);
Argument pair_argument(std::vector<std::string>& settings);
Argument device_argument(std::string& device);
Argument seed_argument(std::uint64_t& seed);
Argument fuel_argument(std::uint64_t& fuel);
Argument json_argument(std::string& file);

Argument float_argument(lab::Terms& terms);
Argument deviations_argument(lab::Terms& terms);
Argument truth_argument(lab::Terms& terms);

// --on and what goes with it. The default is the value that `options.on` has now.
void add_host_arguments(std::vector<Argument>& arguments, lab::HostOptions& options, bool with_interpreter);

}  // namespace lockstep::cli
