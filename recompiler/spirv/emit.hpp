#pragma once

#include "recompiler/compile.hpp"
#include "recompiler/ir/program.hpp"

namespace lockstep::spirv {

// Maps waves onto the target, structures control flow and writes the module. The program is in SSA form, with every
// block reachable; it may be changed.
Result<CompiledShader> emit(ir::Program& program, const Shader& shader, const CompileOptions& options);

}  // namespace lockstep::spirv
