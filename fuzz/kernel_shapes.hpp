#pragma once

#include <cstdint>

#include "oracles/case/program_case.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep::fuzz {

enum class Shape : std::uint8_t {
  Straight,  // f32 arithmetic only
  Branchy,   // the same, within ifs, if-elses and counted loops
};

// In instructions. The smallest has only its loads and stores, and no instruction takes more than two words.
inline constexpr std::uint32_t smallest_kernel = 11;
inline constexpr std::uint32_t largest_kernel = limits::code_words / 2;

// A fixed wave64 kernel of exactly this many instructions, none of them dead, for timing compilers.
ProgramCase shaped_kernel(Shape shape, std::uint32_t instructions);

}  // namespace lockstep::fuzz
