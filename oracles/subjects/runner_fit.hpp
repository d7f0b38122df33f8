#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "oracles/case/program_case.hpp"
#include "oracles/interpreter/interpreter.hpp"
#include "recompiler/rdna/instruction.hpp"

// Which programs the runner protocol can carry, and which of them need whole waves. See docs/runners.md.
namespace lockstep {

// A program and its memory, in the protocol's terms.
struct RunnerCall {
  std::size_t input = 0;  // regions
  std::size_t output = 0;
  interp::Options options;  // with fuel enough
  interp::Outcome outcome;  // the interpreter's, which finished
};

// The error is Unsupported, and says why. `control_steps` is what the interpreter counted.
Result<RunnerCall> fit_to_runner(const Shader& shader, const Memory& memory, std::uint64_t control_steps);

// Whether it names other lanes, or its own lane's place in the wave.
bool crosses_lanes(const rdna::Instruction& instruction);

// Why the output could be another if only `width` lanes of a wave ran together.
std::optional<std::string> needs_wider_subgroups(const Shader& shader, const Memory& memory, const RunnerCall& call,
                                                 std::uint32_t width);

}  // namespace lockstep
