#pragma once

#include <span>

#include "fuzz/choices.hpp"
#include "fuzz/programs/repertoire.hpp"
#include "oracles/case/program_case.hpp"

namespace lockstep::request {
struct Request;
}  // namespace lockstep::request

// A few changes to decoded code and state: opcodes, operands, modifiers, spliced runs, branch targets, wave size, float
// mode and descriptors. A mutant need not be defined or end; only the interpreter can tell.
namespace lockstep::fuzz {

// Splices come from `donor`, or from the code itself if that is empty. Expected memory and the finding are dropped, and
// a private case stays private. A caller that takes the donor from a private case must mark the mutant.
// No change brings in an opcode, a form or a launch that the repertoire lacks.
ProgramCase mutate(ProgramCase program, Choices& choices, std::span<const std::uint32_t> donor = {},
                   const Repertoire& allowed = {});

// Of any stage and version. What is not understood of it stays as it is.
request::Request mutate(request::Request request, Choices& choices, std::span<const std::uint32_t> donor = {});

}  // namespace lockstep::fuzz
