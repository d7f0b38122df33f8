#pragma once

#include <string>
#include <vector>

#include "lab/check/batch.hpp"
#include "lab/check/check_job.hpp"

namespace lockstep::lab {

struct Plan {
  std::vector<Batch> batches;
  std::vector<std::string> warnings;  // what was left out, and why
  ProbeSummary probing;
};

// The cases that these options ask for. With no path, count or batch name: the corpus, and a short run of every check
// that concerns the subject. Programs and sweeps keep to what probing finds the subject to accept.
Result<Plan> plan_check(const CheckOptions& options);

// What CheckOptions::only takes.
std::vector<std::string> generated_batch_names();

}  // namespace lockstep::lab
