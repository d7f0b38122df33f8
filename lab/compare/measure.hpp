#pragma once

#include <functional>

#include "lab/compare/input_result.hpp"
#include "lab/compare/runner.hpp"

namespace lockstep::compare {

struct Measurement {
  const Options& options;
  const BySide<Side>& sides;
  Runner& runner;
  unsigned pairs = 0;
  std::function<void()> after_run;
};

// Runs both sides on one input and judges it, going on from the runs that `result` holds. When interrupted it leaves
// `result` unfinished. Returns the two modules that the verdict is about; a side that wrote none has an empty one.
Result<BySide<Bytes>> measure(const Measurement& how, const std::string& input, InputResult& result);

}  // namespace lockstep::compare
