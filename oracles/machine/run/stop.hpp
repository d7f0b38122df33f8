#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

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

// Takes the reports that a run could go on from. A Host stops at the first. A Shader keeps the first of each kind.
class Reports {
 public:
  void begin(bool goes_on) {
    goes_on_ = goes_on;
    kept_.clear();
  }
  [[nodiscard]] bool goes_on() const { return goes_on_; }
  [[nodiscard]] const std::vector<Stop>& kept() const { return kept_; }
  [[nodiscard]] bool has(std::string_view kind) const {
    return std::any_of(kept_.begin(), kept_.end(), [&](const Stop& stop) { return stop.kind == kind; });
  }

  void raise(const Stop& stop) {
    if (!goes_on_) throw stop;
    if (!has(stop.kind)) kept_.push_back(stop);
  }

  void require_defined(const Registers& registers, const Step& step, Register r, const char* otherwise) {
    if (registers.origin(r) == nullptr) return;
    const LaneSet lanes = registers.undefined_lanes(r);
    if (lanes.empty()) return;
    raise({RunStatus::Undefined, "undefined-value", otherwise, &step, lanes.first(), registers.origin(r)});
  }

 private:
  bool goes_on_ = false;
  std::vector<Stop> kept_;
};

}  // namespace lockstep::machine
