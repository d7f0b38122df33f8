#pragma once

#include "fuzz/choices.hpp"
#include "oracles/case/any_case.hpp"

namespace lockstep::fuzz {

// What a SPIR-V pass is tried on: a ModuleCase that holds either a generated module, or the emitter's output for a
// generated program before any SPIR-V pass has seen it.
Result<AnyCase> generate_pass_input(Choices& choices);

}  // namespace lockstep::fuzz
