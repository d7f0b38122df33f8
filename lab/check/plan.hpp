#pragma once

#include <string>
#include <vector>

#include "lab/check/batch.hpp"
#include "lab/check/probe_summary.hpp"

namespace lockstep::lab {

struct Plan {
  std::vector<Batch> batches;
  std::vector<std::string> warnings;  // what was left out, and why
  ProbeSummary probing;
};

}  // namespace lockstep::lab
