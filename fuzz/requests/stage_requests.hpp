#pragma once

#include <span>

#include "fuzz/choices.hpp"
#include "oracles/case/request_case.hpp"

// Requests of every stage, for a subject that compiles them and runs nothing.
namespace lockstep::fuzz {

// A shader of a graphics stage: it takes its inputs as that stage does, computes and exports. It is well formed, and
// its blocks describe what it uses.
request::Request generate_graphics_request(Choices& choices, request::Stage stage, std::uint32_t version);

// Half are compute requests, and half of all are mutated. None is very long.
request::Request any_stage_request(Choices& choices, std::uint32_t version);

// A mutant of one of the seeds that keeps its stage, its version and all else that it was not asked to change.
request::Request mutant_of_any_stage(std::span<const RequestCase> seeds, Choices& choices);

}  // namespace lockstep::fuzz
