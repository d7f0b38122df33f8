#pragma once

#include <string>
#include <vector>

#include "lab/compare/runner.hpp"

namespace lockstep::compare {

struct Input {
  std::string name;  // the path as the user gave it, or the name of a generated file
  HashedFile file;   // its path is absolute
  bool is_generated = false;
};

// The user's files, each once, and then the generated ones, which are written to `scratch`.
Result<std::vector<Input>> gather_inputs(const Options& options, const BySide<Side>& sides, Runner& runner,
                                         const std::string& scratch);

}  // namespace lockstep::compare
