#pragma once

#include <string>
#include <vector>

#include "lab/equiv/equiv.hpp"

namespace lockstep::equiv {

// What `lockstep equiv` does: the comparison, with its files.
struct Job {
  std::string a;
  std::string b;
  Options options;
  std::string replay;  // an input file to run in place of the search
  std::string out = "lockstep-findings";
  std::string program = "lockstep";
};

struct JobResult {
  Report report;
  std::string replay;  // the command that shows the difference again, if an input was stored
  std::vector<std::string> warnings;
};

Result<JobResult> run_job(const Job& job);

}  // namespace lockstep::equiv
