#pragma once

#include "fuzz/choices.hpp"
#include "oracles/case/module_case.hpp"

namespace lockstep::fuzz {

struct GlslShader {
  std::string source;
  ModuleCase launch;  // all but the module
};

// A compute shader that is defined and deterministic by construction, on any host whose subgroups hold consecutive
// invocations and reconverge after an if or a loop.
GlslShader generate_glsl(Choices& choices);

// The same, compiled, with its source as the description.
Result<ModuleCase> generate_glsl_case(Choices& choices);

}  // namespace lockstep::fuzz
