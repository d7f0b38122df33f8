#pragma once

#include <string>
#include <vector>

#include "oracles/verdict.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep::lab {

struct CompileJob {
  std::string input;
  std::string output;
  std::string subject = "builtin";
  std::string algorithms = "fast";
  std::vector<std::string> pairs;  // NAME=old
  std::string opt = "none";
  std::string target = "portable";
  bool skip_validation = false;
};

// Agrees when the module was written. An invalid module is a mismatch, and is not written.
Result<Verdict> run_compile(const CompileJob& job);

}  // namespace lockstep::lab
