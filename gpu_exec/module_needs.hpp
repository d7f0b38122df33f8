#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "recompiler/spirv/interface.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep::gpu {

struct FloatControl {
  std::uint32_t execution_mode = 0;
  std::uint32_t width = 0;
};

// What a module asks of a device.
struct ModuleNeeds {
  std::uint32_t version = 0;  // as in the header
  std::vector<std::uint32_t> capabilities;
  std::vector<std::string> extensions;
  std::vector<FloatControl> float_controls;
  std::array<std::uint64_t, 3> workgroup_size{1, 1, 1};
  bool sizes_workgroup_by_id = false;
  std::uint64_t shared_bytes = 0;  // a lower bound: padding and computed array lengths are left out
};

// Reads the declarations of the entry point "main". It refuses what is not SPIR-V, and validates nothing more.
Result<ModuleNeeds> read_needs(std::span<const std::uint32_t> module, std::span<const spirv::SpecConstant> constants);

}  // namespace lockstep::gpu
