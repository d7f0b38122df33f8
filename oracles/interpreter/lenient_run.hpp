#pragma once

#include "oracles/interpreter/interpreter.hpp"
#include "oracles/interpreter/leeway.hpp"

namespace lockstep::interp {

// A run in which all that deviations could change is open. It is several times slower than a plain one, and ends as
// Undefined where a deviation could decide a branch or an address.
struct LenientRun {
  // The deviations outlive it.
  LenientRun(const Shader& shader, Memory memory, const Options& options, const Deviations& deviations);

  // Of one word of `actual`, which is what a subject left in that region. The run has finished.
  [[nodiscard]] Standing standing(std::size_t region, std::size_t offset, const Bytes& actual) const;

  Leeway leeway;
  Outcome outcome;
};

}  // namespace lockstep::interp
