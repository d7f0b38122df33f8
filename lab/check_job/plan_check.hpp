#pragma once

#include <string>
#include <vector>

#include "lab/check/options.hpp"
#include "lab/check/plan.hpp"

namespace lockstep::lab {

// The cases that these options ask for. With no path, count or batch name: the corpus, and a short run of every check
// that concerns the subject. Programs and sweeps keep to what probing finds the subject to accept.
Result<Plan> plan_check(const CheckOptions& options);

// What CheckOptions::only takes.
std::vector<std::string> generated_batch_names();

}  // namespace lockstep::lab
