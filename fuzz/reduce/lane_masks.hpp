#pragma once

#include "fuzz/reduce/registers.hpp"

namespace lockstep::fuzz::shrink {

// How code uses the values that scalar registers hold as it starts. Branches are not followed.
struct ScalarUses {
  Registers as_mask;  // a bit for each lane, directly or through moves and logic
  Registers as_number;
};

ScalarUses scalar_uses(const Listing& listing, unsigned wave_size);

}  // namespace lockstep::fuzz::shrink
