#pragma once

#include <optional>

#include "fuzz/reduce/frame.hpp"

namespace lockstep::fuzz::shrink {

struct RowProbe {
  ProgramCase program;
  std::uint64_t moves = 0;  // the instructions that it took to fit
};

// The framed candidate as a probe of `lockstep rows`, with its VGPRs renamed. Nothing, if it needs state or memory that
// such a probe does not have. Only a wrapped candidate may load more than a row holds, or change EXEC.
std::optional<RowProbe> as_row_probe(const Candidate& candidate);

}  // namespace lockstep::fuzz::shrink
