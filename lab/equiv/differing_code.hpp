#pragma once

#include <string>
#include <vector>

#include "recompiler/spirv/module.hpp"

namespace lockstep::equiv {

struct DifferingCode {
  // The labels, in rising order, of each module's blocks that do something that the other module does not do at that
  // place. Blocks that can never run are left out. Tests that missed one of these say nothing about the difference.
  std::vector<spirv::Id> blocks_a;
  std::vector<spirv::Id> blocks_b;
  // Differences that no run shows, such as execution modes or interpolation: one line for each.
  std::vector<std::string> unobservable;
};

DifferingCode find_differing_code(const spirv::Module& a, const spirv::Module& b);

}  // namespace lockstep::equiv
