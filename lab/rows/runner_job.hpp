#pragma once

#include <string>

#include "lab/rows/probe_run.hpp"

namespace lockstep::lab {

// The arguments of the runner protocol, as they were typed.
struct RunnerJob {
  std::string code_object;
  std::string threads;
  std::string input;
  std::string output;
  std::string output_words;
  ProbeOptions probe;
};

// The output file is written only on success.
Status run_runner(const RunnerJob& job);

}  // namespace lockstep::lab
