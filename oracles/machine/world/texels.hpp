#pragma once

#include <cstdint>

#include "oracles/machine/world/world.hpp"

namespace lockstep::machine {

// One 32-bit channel of a lookup in an image of any style but Flat. `seed` stands for all that is discrete about the
// lookup, and `phase` for its float operands.
std::uint32_t synthetic_texel(TexelStyle style, std::uint64_t seed, double phase, bool is_float);

}  // namespace lockstep::machine
