#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "recompiler/compile.hpp"

namespace lockstep {

// The passes that a module can do without, in the order in which they run. A name may come more than once.
std::vector<std::string_view> optional_passes();

// Stops the pipeline early: of the optional passes, only the first `passes` run.
Result<CompiledShader> compile_with_first_passes(const Shader& shader, const CompileOptions& options,
                                                 std::size_t passes);

}  // namespace lockstep
