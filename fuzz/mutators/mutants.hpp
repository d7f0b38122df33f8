#pragma once

#include <span>

#include "fuzz/choices.hpp"
#include "oracles/case/request_case.hpp"

namespace lockstep::fuzz {

ProgramCase generate_any_sweep(Choices& choices);

// A request for a program from one of the generators.
request::Request generate_request(Choices& choices);

// A mutant of a seed, spliced with another. With `generated`, half of the seeds are fresh; without any given, all are.
// It is private if either seed is.
RequestCase mutated_request(std::span<const RequestCase> seeds, bool generated, Choices& choices);

}  // namespace lockstep::fuzz
