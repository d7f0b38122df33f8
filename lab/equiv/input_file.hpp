#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "oracles/machine/world/shader.hpp"

namespace lockstep::equiv {

// What is fixed before a module is loaded.
struct Setting {
  std::string entry_point;
  std::uint32_t subgroup_size = 32;
  bool orders_zeros = true;  // else a minimum or maximum of two zeros is the second, which Vulkan also allows
  std::vector<machine::Specialization> constants;
};

// All that one run of both modules depends on.
struct StoredInput {
  Setting setting;
  std::uint64_t fuel = 0;
  std::vector<machine::World::Word> words;
};

// The format is in docs/equiv.md. Errors name the line.
std::string to_text(const StoredInput& input);
Result<StoredInput> parse_input_file(std::string_view text);

}  // namespace lockstep::equiv
