#pragma once

#include "oracles/verdict.hpp"
#include "recompiler/compile.hpp"

namespace lockstep {

// Agrees if the modules are equal word for word, or both are refusals in the same words.
Verdict compare_outcomes(const Result<CompiledShader>& fast, const Result<CompiledShader>& reference);

// Our recompiler with these options, against itself with every old algorithm that must give the same bytes.
Verdict check_same_bytes(const Shader& shader, const CompileOptions& options);

}  // namespace lockstep
