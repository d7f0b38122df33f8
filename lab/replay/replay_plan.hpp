#pragma once

#include "lab/check/options.hpp"
#include "lab/check/plan.hpp"

namespace lockstep::lab {

// What `check` runs when the subject is a replay tool, which takes none of the usual cases.
Result<Plan> plan_replay_check(const CheckOptions& options);

}  // namespace lockstep::lab
