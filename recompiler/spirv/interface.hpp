#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "recompiler/support/bytes.hpp"

namespace lockstep::spirv {

enum class BindingKind : std::uint8_t { StorageBuffer, UniformBuffer };

// One descriptor: a view of one of the dispatch's buffers. Views may overlap.
struct Binding {
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  std::uint32_t element = 0;
  BindingKind kind = BindingKind::StorageBuffer;
  std::uint32_t buffer = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
};

struct SpecConstant {
  std::uint32_t id = 0;
  std::uint64_t bits = 0;
  std::uint32_t size = 4;  // in bytes
};

// How to dispatch the entry point "main" of a compute module, whoever made it. It knows nothing of RDNA.
struct Interface {
  std::vector<Binding> bindings;
  Bytes push_constants;
  std::vector<SpecConstant> spec_constants;
  std::array<std::uint32_t, 3> groups{1, 1, 1};
  std::uint32_t subgroup_size = 0;  // the width that the module relies on; 0 for any
};

// The contents of a dispatch's buffers, indexed by Binding::buffer.
using Buffers = std::vector<Bytes>;

}  // namespace lockstep::spirv
