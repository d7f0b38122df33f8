#pragma once

#include <vector>

#include "recompiler/spirv/module.hpp"

namespace lockstep::spirv {

// For each id below the module's id_limit(), the first id in the file that is known to hold the same value, or 0 for
// a label, function or parameter. The rules are those of SPIRV-Tools 2023.1.
std::vector<Id> number_values(const Module& module);

}  // namespace lockstep::spirv
