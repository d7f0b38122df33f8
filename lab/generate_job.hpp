#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "recompiler/support/result.hpp"

namespace lockstep::lab {

struct GenerateJob {
  std::string kind;
  std::string folder;
  std::uint64_t count = 1;
  std::uint64_t seed = 1;
  std::string shape;  // of a benchmark module or kernel; empty for random ones
  std::optional<std::uint32_t> size;
  bool with_inputs = false;  // modules are written as case files
};

std::vector<std::string> generated_kinds();
std::vector<std::string> generated_shapes();

// File n follows from the kind, the seed and n alone, and its name holds all three.
Status run_generate(const GenerateJob& job);

}  // namespace lockstep::lab
