#pragma once

#include "oracles/verdict.hpp"
#include "recompiler/spirv/module.hpp"

// Plain scans for what the removal passes should have deleted. They share only the parser with the passes.
namespace lockstep {

Verdict check_no_dead_helper(const spirv::Module& module);
Verdict check_no_dead_constant(const spirv::Module& module);

}  // namespace lockstep
