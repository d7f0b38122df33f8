#pragma once

#include <optional>

#include "fuzz/reduce/frame.hpp"

namespace lockstep::fuzz::shrink {

struct RowProbe {
  ProgramCase program;
  Listing body;  // with the moves that it took to fit
};

// The framed candidate as a probe of `lockstep rows`, with its VGPRs renamed. Nothing, if it loads more than a row
// holds, or needs state or memory that such a probe does not have.
std::optional<RowProbe> as_row_probe(const Candidate& candidate);

}  // namespace lockstep::fuzz::shrink
