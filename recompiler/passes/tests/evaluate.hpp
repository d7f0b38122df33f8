#pragma once

#include <cstdint>
#include <vector>

#include "recompiler/ir/program.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep::passes {

// Runs one wave of an integer program, with or without variables, and gives the address and data of every global
// store. It shares no arithmetic with constant folding. An undefined result that reaches a branch, divisor, mask or
// memory access is an error, and so is a branch on which lanes differ.
Result<std::vector<std::uint64_t>> evaluate(const ir::Program& program, std::uint32_t wave_size);

}  // namespace lockstep::passes
