#pragma once

#include "fuzz/choices.hpp"
#include "fuzz/programs/repertoire.hpp"
#include "oracles/case/program_case.hpp"

namespace lockstep::fuzz {

struct Plan;

// A program that ends, reads nothing undefined and stores all that it computes, with several input sets.
ProgramCase generate_program(Choices& choices, const Repertoire& allowed = {});
ProgramCase generate_program(Choices& choices, const Plan& plan, std::uint32_t input_sets);

}  // namespace lockstep::fuzz
