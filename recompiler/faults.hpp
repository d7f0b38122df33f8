#pragma once

#include <cstdint>

namespace lockstep {

// Only the sites of faults need this list; options.hpp declares the type alone, so a new fault rebuilds little.
enum class Fault : std::uint8_t {
  None,
#define FAULT(enumerator, id, description) enumerator,
#include "recompiler/faults.inc"
#undef FAULT
};

}  // namespace lockstep
