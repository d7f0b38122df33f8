#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "recompiler/support/bytes.hpp"
#include "recompiler/support/result.hpp"

// The reference GLSL compiler, run as a program from PATH. If it is missing or broken, the error is of kind
// Environment and names the package.
namespace lockstep::fuzz {

Result<std::string> glslang_version();

enum class GlslDialect : std::uint8_t {
  Vulkan,
  OpenGl,  // loose uniforms and atomic counters become blocks, and missing bindings are made up
};

// A compute shader, for Vulkan 1.1. A refusal is BadInput, with the compiler's words.
Result<Words> compile_glsl(std::string_view source, GlslDialect dialect = GlslDialect::Vulkan);

}  // namespace lockstep::fuzz
