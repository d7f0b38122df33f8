#pragma once

#include "recompiler/spirv/emitter/lanes.hpp"
#include "recompiler/spirv/emitter/plan.hpp"
#include "recompiler/spirv/emitter/values.hpp"

namespace lockstep::spirv::emitter {

// Writes the straight-line code between branches and host barriers.
class RoundWriter {
 public:
  virtual ~RoundWriter() = default;

  virtual Status write_round(const Round& round) = 0;
  // After a host barrier: takes the results of the exchanges that the round before it sent.
  virtual void receive() = 0;
};

struct FlowWriters {
  FunctionWriter& code;
  Values& values;
  Exchange& exchange;
  RoundWriter& rounds;
};

// Writes the selections, loops and host barriers of the main function, in whichever form the plan has them.
Status write_flow(const ir::Function& main, const Plan& plan, const FlowWriters& writers);

}  // namespace lockstep::spirv::emitter
