#pragma once

#include <cstdint>
#include <string>

#include "gpu_exec/host.hpp"
#include "oracles/machine/run/registers.hpp"

namespace lockstep::machine {

// Thrown to end a dispatch early. The executor adds the place, and returns it as a RunResult.
struct Stop {
  RunStatus status = RunStatus::Undefined;
  const char* kind = nullptr;  // of a report
  std::string what;            // a predicate whose subject is the step
  const Step* step = nullptr;
  std::uint32_t lane = 0;
  const Step* origin = nullptr;                 // of an undefined value
  spirv::Handle rival = spirv::no_instruction;  // in a race
};

inline void require_defined(const Registers& registers, const Step& step, Register r, const char* otherwise) {
  if (registers.origin(r) == nullptr) return;
  const LaneSet lanes = registers.undefined_lanes(r);
  if (lanes.empty()) return;
  throw Stop{RunStatus::Undefined, "undefined-value", otherwise, &step, lanes.first(), registers.origin(r)};
}

}  // namespace lockstep::machine
