#pragma once

#include <string_view>

#include "oracles/verdict.hpp"
#include "recompiler/compile.hpp"

namespace lockstep {

inline constexpr std::string_view cost_check = "compile-cost";

// Compiles with our recompiler, and never looks at a clock. No stage may take more steps than a fixed multiple of its
// input's size ("compile-work"), and the stack may not go much deeper than it does for an empty program
// ("compile-stack").
Verdict check_compile_cost(const Shader& shader, CompileOptions options);

}  // namespace lockstep
