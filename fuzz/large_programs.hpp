#pragma once

#include "fuzz/choices.hpp"
#include "oracles/case/program_case.hpp"

namespace lockstep::fuzz {

// A program that repeats a few constructs up to 2,048 times, nested or in a row, around dependent chains whose values
// are shared. It is for measuring what a compile costs: it ends, but its memory accesses may race.
ProgramCase generate_large_program(Choices& choices);

}  // namespace lockstep::fuzz
