#pragma once

#include "fuzz/choices.hpp"
#include "oracles/case/program_case.hpp"

namespace lockstep::fuzz {

// A few float instructions of one format, under any float mode. Every result is stored, and the inputs crowd around
// the edges of the format, ties and cancellations.
ProgramCase generate_float_program(Choices& choices);

}  // namespace lockstep::fuzz
