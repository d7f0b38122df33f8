#pragma once

#include "fuzz/reduce/registers.hpp"

namespace lockstep::fuzz::shrink {

// How code uses the values that scalar registers hold as it starts. Only branches ahead are followed.
struct ScalarUses {
  Registers as_mask;  // a bit for each lane, directly or through moves and logic
  Registers as_number;
};

ScalarUses scalar_uses(const Listing& listing, unsigned wave_size);

// The first register of the lane mask that a vector instruction makes, if it makes one.
std::optional<Operand> mask_made_by(const rdna::Instruction& instruction);

}  // namespace lockstep::fuzz::shrink
