#pragma once

#include <string>

#include "recompiler/support/bytes.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep::piglit {

// Compiles an OpenGL compute shader for Vulkan; loose uniforms and atomic counters become blocks. A shader that
// glslangValidator refuses is Unsupported. Modules are kept in the folder `cache`, by the hash of their source.
Result<Words> compile_opengl_shader(const std::string& glsl, const std::string& cache);

}  // namespace lockstep::piglit
