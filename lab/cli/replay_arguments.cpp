#include "lab/cli/replay_arguments.hpp"

#include "lab/cli/shared_arguments.hpp"

namespace lockstep::cli {

void add_check_arguments(std::vector<Argument>& arguments, lab::CheckOptions& options) {
  arguments.push_back(pair_argument(options.pairs));
  arguments.push_back(text("--target", "NAME", options.target, "What to compile for (default: that of the finding)"));
  arguments.push_back(fuel_argument(options.interpreter.fuel));
  arguments.push_back(float_argument(options.terms));
  arguments.push_back(deviations_argument(options.terms));
  arguments.push_back(truth_argument(options.terms));
  add_host_arguments(arguments, options.host, false);
}

}  // namespace lockstep::cli
