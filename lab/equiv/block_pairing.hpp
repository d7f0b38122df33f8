#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "lab/equiv/block_hashes.hpp"

namespace lockstep::equiv {

// For each side and each of its blocks, the other side's block, or cfg::no_node. It is one to one.
using BlockPairing = std::array<std::vector<std::uint32_t>, 2>;

// The first blocks of the n-th entry points are a pair. The rest is a guess: a poor one makes more blocks differ.
BlockPairing pair_blocks(const Side& a, const Side& b);

}  // namespace lockstep::equiv
