#pragma once

#include <optional>
#include <span>

#include "lab/export/hardware_probe.hpp"
#include "lab/export/placement.hpp"

namespace lockstep::exporting {

// What one result of a probe shows: a register, or one word of a region for each lane.
struct Shown {
  std::optional<Operand> name;
  std::size_t region = 0;
  std::size_t first_word = 0;
};

// A framed candidate in the wrapper's terms.
struct Placed {
  Candidate candidate;
  std::size_t lanes = 0;  // the threads of whole waves
  Renamed renamed;
  Relocated memory;
};

// The wrapper runs whole waves. With `masked`, the lanes that the candidate does not have sit its instructions out.
HardwareProbe write_probe(const Placed& placed, std::span<const Shown> shown, bool masked);

}  // namespace lockstep::exporting
