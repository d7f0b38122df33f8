#pragma once

#include "oracles/interpreter/semantics.hpp"

namespace lockstep::interp {

// Stands between the scheduler and the handlers.
class Observer {
 public:
  virtual ~Observer() = default;

  // Must run the step's handler.
  virtual void execute(Dispatch& dispatch, Wave& wave, const Step& step) = 0;
  // The grid is about to run again.
  virtual void restart() = 0;
};

// Runs the shader as run() does.
Outcome observe(const Shader& shader, Memory memory, const Options& options, Observer& observer);

}  // namespace lockstep::interp
