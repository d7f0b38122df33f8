#pragma once

#include "fuzz/choices.hpp"
#include "oracles/case/program_case.hpp"

namespace lockstep::fuzz {

// A program whose blocks are those of a random graph. Each wave takes a path of its own and stores a digest of it.
ProgramCase generate_cfg_program(Choices& choices);

}  // namespace lockstep::fuzz
