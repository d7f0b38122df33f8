#pragma once

#include <vector>

#include "lab/check/batch.hpp"
#include "lab/check/check_job.hpp"

namespace lockstep::lab {

// The cases that these options ask for. With neither paths nor a count: the corpus, and a short run of every check.
Result<std::vector<Batch>> plan_check(const CheckOptions& options);

}  // namespace lockstep::lab
