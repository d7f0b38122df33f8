#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "recompiler/spirv/grammar.hpp"

namespace lockstep::machine {

// Where a workgroup stands in its dispatch. Subgroups are runs of consecutive invocations.
struct Launch {
  std::array<std::uint32_t, 3> local_size{};
  std::array<std::uint32_t, 3> groups{};
  std::array<std::uint32_t, 3> group{};
  std::uint32_t subgroup_size = 0;
};

// How many 32-bit integers the input has; 0 if the machine does not provide it.
std::uint32_t built_in_components(spv::BuiltIn built_in);

void fill_built_in(spv::BuiltIn built_in, std::uint32_t component, const Launch& launch,
                   std::span<std::uint32_t> invocations);

}  // namespace lockstep::machine
