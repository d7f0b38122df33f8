#pragma once

#include <vector>

#include "recompiler/spirv/emitter/plan.hpp"

namespace lockstep::spirv::emitter {

// For each node and loop beginning in the plan's steps: whether all waves of a group are sure to run it, equally often.
std::vector<bool> reached_together(const ir::Function& main, const Plan& plan);

}  // namespace lockstep::spirv::emitter
