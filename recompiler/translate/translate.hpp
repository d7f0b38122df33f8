#pragma once

#include "recompiler/ir/program.hpp"
#include "recompiler/options.hpp"
#include "recompiler/shader.hpp"

namespace lockstep::translate {

// Lowers the reachable code to IR whose registers are still variables. An instruction that we cannot lower gives
// Unsupported, with its name and offset.
Result<ir::Program> translate(const Shader& shader, const CompileOptions& options);

}  // namespace lockstep::translate
