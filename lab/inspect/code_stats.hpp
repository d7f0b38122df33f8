#pragma once

#include <cstdint>
#include <span>

namespace lockstep::lab {

// Figures that tell what makes a compile slow. They come from one pass over the words, so any stage has them.
struct CodeStats {
  std::uint64_t words = 0;
  std::uint64_t instructions = 0;
  std::uint64_t blocks = 0;
  std::uint64_t fan_out = 0;  // the most operands that read a register between two writes, in order of address
  std::uint64_t fan_in = 0;   // the most branches to one block
};

CodeStats code_stats(std::span<const std::uint32_t> code, unsigned wave_size);

}  // namespace lockstep::lab
