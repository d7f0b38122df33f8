#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "recompiler/spirv/module.hpp"

namespace lockstep::spirv {

enum class DescriptorKind : std::uint8_t {
  StorageBuffer,
  UniformBuffer,
  StorageImage,
  SampledImage,
  Sampler,
  CombinedImageSampler,
  StorageTexelBuffer,
  UniformTexelBuffer,
  InputAttachment,
  AccelerationStructure,
  PushConstants,  // with set and binding 0
  Unknown,
};

struct Descriptor {
  std::uint32_t set = 0;
  std::uint32_t binding = 0;
  DescriptorKind kind = DescriptorKind::Unknown;
  std::uint32_t count = 1;  // of an array, with specialization constants at their defaults; 0 if not fixed
  bool used = false;        // statically: a function that an entry point can call mentions it

  bool operator==(const Descriptor&) const = default;
};

// What a module of any stage declares, ordered by set, binding and kind. Variables that alias count as one.
std::vector<Descriptor> descriptor_interface(const Module& module);

struct DescriptorChange {
  std::string text;     // such as "set 0 binding 2 (storage buffer): no longer declared"
  bool widens = false;  // a pipeline layout that served the first module may not serve the second
};

std::vector<DescriptorChange> interface_changes(const std::vector<Descriptor>& before,
                                                const std::vector<Descriptor>& after);

}  // namespace lockstep::spirv
