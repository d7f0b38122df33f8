#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "recompiler/support/result.hpp"

namespace lockstep::lab {

struct OptJob {
  std::string input;
  std::string output;
  std::vector<std::string> passes;     // run in this order
  std::vector<std::string> constants;  // ID=VALUE
  std::string algorithms = "fast";
  bool skip_validation = false;
};

// What OptJob::passes takes.
std::vector<std::string> opt_pass_names();

// Returns the changes to the module's descriptor interface, one a line. After an error the output file is as it was.
Result<std::vector<std::string>> run_opt(const OptJob& job);

}  // namespace lockstep::lab
