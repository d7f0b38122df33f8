#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "oracles/interpreter/interpreter.hpp"

namespace lockstep::interp {

struct RegisterChange {
  std::string name;
  std::uint32_t value = 0;
  std::uint32_t open = 0;
};

struct TraceStep {
  std::size_t instruction = 0;  // word index
  bool lane_active = true;      // before the instruction
  std::vector<RegisterChange> changes;
};

struct TraceOptions {
  std::uint32_t thread = 0;  // of the first group
  std::size_t first_word = 0;
  std::size_t end_word = SIZE_MAX;  // instructions outside these run unrecorded
  std::size_t most_steps = 100'000;
};

struct Trace {
  std::vector<TraceStep> steps;
  bool cut_short = false;  // by most_steps
};

// Runs the shader as run() does, and lists what one thread's wave executed: each instruction with the scalar registers
// and that thread's vector registers that it changed. An instruction that stops the run is the last, with no changes.
Trace trace(const Shader& shader, const Memory& memory, const Options& options, const TraceOptions& wanted);

}  // namespace lockstep::interp
