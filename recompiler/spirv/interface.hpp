#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "recompiler/support/bytes.hpp"

namespace lockstep::spirv {

enum class BindingKind : std::uint8_t { StorageBuffer, UniformBuffer, StorageImage };

// A storage image, whose texels lie tightly packed in a buffer: x fastest, then y, then z or the layer.
struct ImageShape {
  std::uint32_t format = 0;     // a SPIR-V Image Format
  std::uint32_t dimension = 1;  // a SPIR-V Dim
  bool arrayed = false;
  std::array<std::uint32_t, 3> extent{1, 1, 1};  // the layer count takes the first axis that the Dim does not use

  bool operator==(const ImageShape&) const = default;
};

// One descriptor: a view of one of the dispatch's buffers. Views may overlap.
struct Binding {
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  std::uint32_t element = 0;
  BindingKind kind = BindingKind::StorageBuffer;
  std::uint32_t buffer = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  ImageShape image;  // for StorageImage

  bool operator==(const Binding&) const = default;
};

// A physical storage address, which only the host knows. It writes the address before the run, and afterwards puts
// back the eight bytes that were there.
struct AddressSlot {
  static constexpr std::uint32_t in_push_constants = ~0U;

  std::uint32_t holder = in_push_constants;  // else the buffer that holds the slot
  std::uint64_t holder_offset = 0;
  std::uint32_t buffer = 0;  // where it points
  std::uint64_t offset = 0;

  bool operator==(const AddressSlot&) const = default;
};

struct SpecConstant {
  std::uint32_t id = 0;
  std::uint64_t bits = 0;
  std::uint32_t size = 4;  // in bytes

  bool operator==(const SpecConstant&) const = default;
};

// How to dispatch the entry point "main" of a compute module, whoever made it. It knows nothing of RDNA.
struct Interface {
  std::vector<Binding> bindings;
  Bytes push_constants;
  std::vector<SpecConstant> spec_constants;
  std::vector<AddressSlot> addresses;
  bool robust_buffers = false;  // past a binding's end, loads give zero and stores are dropped (robustBufferAccess2)
  std::array<std::uint32_t, 3> groups{1, 1, 1};
  std::uint32_t subgroup_size = 0;  // the width that the module relies on; 0 for any

  bool operator==(const Interface&) const = default;
};

// The contents of a dispatch's buffers, indexed by Binding::buffer.
using Buffers = std::vector<Bytes>;

}  // namespace lockstep::spirv
