#pragma once

#include <utility>

#include "oracles/interpreter/semantics.hpp"
#include "oracles/interpreter/trace.hpp"

namespace lockstep::interp {

// Stands between the scheduler and the handlers, and compares the registers before and after each instruction.
class Tracer {
 public:
  explicit Tracer(const TraceOptions& wanted) : wanted_(wanted) {}

  void execute(Dispatch& dispatch, Wave& wave, const Step& step);
  // Also starts afresh, for a grid that runs again.
  Trace take() { return std::exchange(trace_, {}); }

 private:
  TraceOptions wanted_;
  Trace trace_;
};

}  // namespace lockstep::interp
