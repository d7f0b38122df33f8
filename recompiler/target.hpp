#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "recompiler/support/result.hpp"

namespace lockstep {

// What a module may take for granted in its host. A target has a name, so that output never depends on the machine.
// Every target has Vulkan 1.1, 64-bit integers with atomics on buffers, 64-bit floats, and correctly rounded (nearest
// even) f32 and f64 add, subtract and multiply under NoContraction while operands and result are normal numbers. NaNs,
// infinities, the sign of zero and denormals are never left to the host.
struct Target {
  std::string name = "portable";
  // 0 promises nothing, and cross-lane work goes through workgroup memory. Otherwise the exact width, with full
  // subgroups of consecutive invocations, ballot and shuffle.
  std::uint32_t subgroup_size = 0;
  std::uint32_t shared_bytes = 32768;
  bool fused_fma = false;  // GLSL.std.450 Fma rounds once, in f32 and f64

  bool operator==(const Target&) const = default;
};

std::span<const Target> named_targets();
Result<Target> find_target(std::string_view name);

}  // namespace lockstep
