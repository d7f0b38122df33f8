#pragma once

#include <cstdint>

#include "oracles/case/program_case.hpp"

namespace lockstep::fuzz {

enum class Shape : std::uint8_t {
  Straight,  // f32 arithmetic only
  Branchy,   // the same, within ifs, if-elses and counted loops
};

// A fixed wave64 kernel of exactly this many instructions (at least 11), none of them dead, for timing compilers.
ProgramCase shaped_kernel(Shape shape, std::uint32_t instructions);

}  // namespace lockstep::fuzz
