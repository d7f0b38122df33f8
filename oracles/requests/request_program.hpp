#pragma once

#include "oracles/case/program_case.hpp"
#include "oracles/case/request_case.hpp"
#include "oracles/interpreter/interpreter.hpp"
#include "recompiler/request/conversion.hpp"

// Between requests and program cases. A dump holds at most the memory that was read at compile time, so the rest is
// made up. Each made-up word follows from its address and its input set alone.
namespace lockstep {

// The first input set becomes the request's memory. The count of workgroups and the other sets have no place there.
request::Request to_request(const ProgramCase& program, request::Stage stage = request::Stage::Compute,
                            std::uint32_t version = request::fresh_version);

// For compiling: maps the request's memory, and what its code reaches straight from the user data. Nothing is run.
Result<Shader> mapped_shader(const request::Request& request);

// For running: also maps all that the interpreter touches. Where memory is made up, there is an input set of random
// words, one of small integers and one of floats, of which only those that finish are kept, if any does.
Result<ProgramCase> to_program(const RequestCase& test, const interp::Options& options = {});

}  // namespace lockstep
