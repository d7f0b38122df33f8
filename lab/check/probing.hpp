#pragma once

#include <memory>
#include <string>
#include <vector>

#include "fuzz/probing/learn.hpp"
#include "lab/check/batch.hpp"
#include "lab/check/options.hpp"
#include "lab/check/probe_summary.hpp"

namespace lockstep::lab {

// What the generated cases of a run keep to. It is learned before the jobs start, and they inherit it.
struct Probed {
  fuzz::Learned learned;
  std::string target;  // that the probes were compiled for
  ProbeSummary summary;
  std::vector<std::string> warnings;
};

// Of the options, it takes the subject, the terms, the target and the host. Only an adapter is asked anything; any
// other subject gets all that the terms do not waive. Probes that must run do so on the machine.
Result<std::shared_ptr<const Probed>> probe_subject(const CheckOptions& options);

// The findings of probing, as cases of the run. If it names opcodes, only the probes that hold one of them.
Batch failed_probes(const Probed& probed, const std::vector<rdna::Opcode>& named = {});

}  // namespace lockstep::lab
