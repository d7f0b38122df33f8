#pragma once

#include <utility>

#include "oracles/interpreter/observer.hpp"
#include "oracles/interpreter/trace.hpp"

namespace lockstep::interp {

// Compares the registers before and after each instruction.
class Tracer final : public Observer {
 public:
  explicit Tracer(const TraceOptions& wanted) : wanted_(wanted) {}

  void execute(Dispatch& dispatch, Wave& wave, const Step& step) override;
  void restart() override { trace_ = {}; }
  Trace take() { return std::move(trace_); }

 private:
  TraceOptions wanted_;
  Trace trace_;
};

}  // namespace lockstep::interp
