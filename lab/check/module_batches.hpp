#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lab/check/batch.hpp"
#include "oracles/case/module_case.hpp"

// Batches that hold the machine against the driver.
namespace lockstep::lab {

// `source` starts the rows' names.
Batch stored_modules(const std::string& source, const std::vector<std::string>& files, std::vector<ModuleCase> modules);

// Generated GLSL, before and after `spirv-opt -O`. It needs glslangValidator.
Batch generated_glsl(std::uint64_t seed, std::uint64_t first, std::uint64_t count);

// The subject's modules for generated programs.
Batch recompiled_modules(std::uint64_t seed, std::uint64_t first, std::uint64_t count);

}  // namespace lockstep::lab
