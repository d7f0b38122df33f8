#pragma once

#include <map>
#include <string>
#include <vector>

#include "corpora/piglit/shader_script.hpp"

namespace lockstep::piglit {

// A scalar, vector or matrix in the block that glslang makes of the loose uniforms.
struct Uniform {
  std::uint32_t offset = 0;
  bool is_float = false;
  std::uint32_t number_size = 0;
  std::uint32_t columns = 1;
  std::uint32_t rows = 1;
  std::uint32_t column_stride = 0;
};

struct Resource {
  enum class Kind : std::uint8_t { Uniforms, StorageBuffer, Counters, Image };

  Kind kind = Kind::Uniforms;
  std::string name;
  std::uint32_t unit = 0;  // OpenGL's binding point
};

// A module with what OpenGL would say of its program. Resource N is at set 0, binding N.
struct OpenGlProgram {
  Words module;
  std::vector<Resource> resources;
  std::map<std::string, Uniform> uniforms;
  std::uint32_t uniform_bytes = 16;
};

// `module` is what glslang made of `glsl`.
Result<OpenGlProgram> reflect_program(const Words& module, std::string_view glsl);

}  // namespace lockstep::piglit
