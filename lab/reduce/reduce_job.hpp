#pragma once

#include <optional>
#include <string>
#include <vector>

#include "fuzz/reduce/reduce.hpp"
#include "lab/check/options.hpp"
#include "lab/reduce/blame.hpp"

namespace lockstep::lab {

struct ReduceJob {
  std::string input;
  std::string output;
  // An empty subject is that of the case's finding, if it is ours. An empty host is the machine, and then the driver.
  CheckOptions check{.subject = "", .host = {.on = ""}};
  fuzz::ReduceOptions budget{.checks = 10'000};
};

struct ReduceReport {
  fuzz::Reduced<AnyCase> reduced;
  std::string listing;  // of a program
  std::optional<Blame> blame;
  std::string replay;
  std::vector<std::string> left;  // of a private request
  std::vector<std::string> warnings;
};

// Writes the reduced case, as a bare request if the name ends in .req. One that does not fail is BadInput, and nothing
// is written.
Result<ReduceReport> run_reduce(const ReduceJob& job);

}  // namespace lockstep::lab
