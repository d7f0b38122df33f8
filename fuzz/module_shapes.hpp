#pragma once

#include <cstdint>

#include "oracles/case/module_case.hpp"

namespace lockstep::fuzz {

// Modules of a known shape and any size, for benchmarks. One operation in ten repeats an earlier one.
enum class ModuleShape : std::uint8_t {
  Diamonds,  // a chain of `size` if-diamonds, with 100 integer operations before each
  Block,     // one block of `size` operations
  Deep,      // a dominator tree `size` deep, with four operations in each block
};

ModuleCase shaped_module(ModuleShape shape, std::uint32_t size);

// The largest size whose module stays within the limit on words.
std::uint32_t largest_size(ModuleShape shape);

}  // namespace lockstep::fuzz
