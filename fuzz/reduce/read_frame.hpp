#pragma once

#include <optional>

#include "fuzz/reduce/frame.hpp"

namespace lockstep::fuzz::shrink {

// Undoes build(): the body and the frame of a stored case, if it has one.
std::optional<Candidate> read_frame(const ProgramCase& program, const interp::Options& options);

}  // namespace lockstep::fuzz::shrink
