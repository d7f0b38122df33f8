// Tells "this device cannot" from "this module is wrong". The validation layer calls both an error, and only the
// second may be blamed on whoever made the module.
#include "gpu_exec/vulkan/support.hpp"

#include <algorithm>
#include <map>

#include <spirv/unified1/spirv.hpp>

namespace lockstep::gpu {
namespace {

constexpr std::uint32_t spirv_1_5 = 0x10500;
constexpr std::uint32_t spirv_1_6 = 0x10600;

struct Capability {
  spv::Capability number;
  const char* name;
  bool supported;
};

// The capabilities that a compute module over buffers and storage images can use.
std::vector<Capability> capabilities_of(const Abilities& device) {
  const VkPhysicalDeviceFeatures& core = device.features.features;
  const auto& v11 = device.features11;
  const auto& v12 = device.features12;
  const auto subgroups = [&](VkSubgroupFeatureFlags operations) {
    return (device.properties11.subgroupSupportedOperations & operations) != 0;
  };
#define LOCKSTEP_IF(name, condition) {spv::Capability##name, #name, static_cast<bool>(condition)}
  return {
      LOCKSTEP_IF(Matrix, true),
      LOCKSTEP_IF(Shader, true),
      LOCKSTEP_IF(Int8, v12.shaderInt8),
      LOCKSTEP_IF(Int16, core.shaderInt16),
      LOCKSTEP_IF(Int64, core.shaderInt64),
      LOCKSTEP_IF(Float16, v12.shaderFloat16),
      LOCKSTEP_IF(Float64, core.shaderFloat64),
      LOCKSTEP_IF(Int64Atomics, v12.shaderBufferInt64Atomics || v12.shaderSharedInt64Atomics),
      LOCKSTEP_IF(AtomicFloat32AddEXT, device.float_atomics.shaderBufferFloat32AtomicAdd),
      LOCKSTEP_IF(AtomicFloat64AddEXT, device.float_atomics.shaderBufferFloat64AtomicAdd),
      LOCKSTEP_IF(StorageBuffer8BitAccess, v12.storageBuffer8BitAccess),
      LOCKSTEP_IF(UniformAndStorageBuffer8BitAccess, v12.uniformAndStorageBuffer8BitAccess),
      LOCKSTEP_IF(StoragePushConstant8, v12.storagePushConstant8),
      LOCKSTEP_IF(StorageBuffer16BitAccess, v11.storageBuffer16BitAccess),
      LOCKSTEP_IF(UniformAndStorageBuffer16BitAccess, v11.uniformAndStorageBuffer16BitAccess),
      LOCKSTEP_IF(StoragePushConstant16, v11.storagePushConstant16),
      LOCKSTEP_IF(VariablePointersStorageBuffer, v11.variablePointersStorageBuffer),
      LOCKSTEP_IF(VariablePointers, v11.variablePointers),
      LOCKSTEP_IF(UniformBufferArrayDynamicIndexing, core.shaderUniformBufferArrayDynamicIndexing),
      LOCKSTEP_IF(StorageBufferArrayDynamicIndexing, core.shaderStorageBufferArrayDynamicIndexing),
      LOCKSTEP_IF(ShaderNonUniform, true),
      LOCKSTEP_IF(RuntimeDescriptorArray, v12.runtimeDescriptorArray),
      LOCKSTEP_IF(UniformBufferArrayNonUniformIndexing, v12.shaderUniformBufferArrayNonUniformIndexing),
      LOCKSTEP_IF(StorageBufferArrayNonUniformIndexing, v12.shaderStorageBufferArrayNonUniformIndexing),
      LOCKSTEP_IF(PhysicalStorageBufferAddresses, v12.bufferDeviceAddress),
      LOCKSTEP_IF(Image1D, true),
      LOCKSTEP_IF(Sampled1D, true),
      LOCKSTEP_IF(ImageQuery, true),
      LOCKSTEP_IF(StorageImageExtendedFormats, true),
      LOCKSTEP_IF(StorageImageReadWithoutFormat, core.shaderStorageImageReadWithoutFormat),
      LOCKSTEP_IF(StorageImageWriteWithoutFormat, core.shaderStorageImageWriteWithoutFormat),
      LOCKSTEP_IF(StorageImageArrayDynamicIndexing, core.shaderStorageImageArrayDynamicIndexing),
      LOCKSTEP_IF(StorageImageArrayNonUniformIndexing, v12.shaderStorageImageArrayNonUniformIndexing),
      LOCKSTEP_IF(VulkanMemoryModel, v12.vulkanMemoryModel),
      LOCKSTEP_IF(VulkanMemoryModelDeviceScope, v12.vulkanMemoryModelDeviceScope),
      LOCKSTEP_IF(WorkgroupMemoryExplicitLayoutKHR, device.workgroup_layout.workgroupMemoryExplicitLayout),
      LOCKSTEP_IF(WorkgroupMemoryExplicitLayout8BitAccessKHR,
                  device.workgroup_layout.workgroupMemoryExplicitLayout8BitAccess),
      LOCKSTEP_IF(WorkgroupMemoryExplicitLayout16BitAccessKHR,
                  device.workgroup_layout.workgroupMemoryExplicitLayout16BitAccess),
      LOCKSTEP_IF(DotProduct, device.features13.shaderIntegerDotProduct),
      LOCKSTEP_IF(DotProductInputAll, device.features13.shaderIntegerDotProduct),
      LOCKSTEP_IF(DotProductInput4x8Bit, device.features13.shaderIntegerDotProduct),
      LOCKSTEP_IF(DotProductInput4x8BitPacked, device.features13.shaderIntegerDotProduct),
      LOCKSTEP_IF(GroupNonUniform, subgroups(VK_SUBGROUP_FEATURE_BASIC_BIT)),
      LOCKSTEP_IF(GroupNonUniformVote, subgroups(VK_SUBGROUP_FEATURE_VOTE_BIT)),
      LOCKSTEP_IF(GroupNonUniformArithmetic, subgroups(VK_SUBGROUP_FEATURE_ARITHMETIC_BIT)),
      LOCKSTEP_IF(GroupNonUniformBallot, subgroups(VK_SUBGROUP_FEATURE_BALLOT_BIT)),
      LOCKSTEP_IF(GroupNonUniformShuffle, subgroups(VK_SUBGROUP_FEATURE_SHUFFLE_BIT)),
      LOCKSTEP_IF(GroupNonUniformShuffleRelative, subgroups(VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT)),
      LOCKSTEP_IF(GroupNonUniformClustered, subgroups(VK_SUBGROUP_FEATURE_CLUSTERED_BIT)),
      LOCKSTEP_IF(GroupNonUniformQuad, subgroups(VK_SUBGROUP_FEATURE_QUAD_BIT)),
      LOCKSTEP_IF(SubgroupBallotKHR, device.has_extension(VK_EXT_SHADER_SUBGROUP_BALLOT_EXTENSION_NAME)),
      LOCKSTEP_IF(SubgroupVoteKHR, device.has_extension(VK_EXT_SHADER_SUBGROUP_VOTE_EXTENSION_NAME)),
      LOCKSTEP_IF(DenormPreserve, device.properties12.shaderDenormPreserveFloat16 ||
                                      device.properties12.shaderDenormPreserveFloat32 ||
                                      device.properties12.shaderDenormPreserveFloat64),
      LOCKSTEP_IF(DenormFlushToZero, device.properties12.shaderDenormFlushToZeroFloat16 ||
                                         device.properties12.shaderDenormFlushToZeroFloat32 ||
                                         device.properties12.shaderDenormFlushToZeroFloat64),
      LOCKSTEP_IF(SignedZeroInfNanPreserve, device.properties12.shaderSignedZeroInfNanPreserveFloat32),
      LOCKSTEP_IF(RoundingModeRTE, device.properties12.shaderRoundingModeRTEFloat32),
      LOCKSTEP_IF(RoundingModeRTZ, device.properties12.shaderRoundingModeRTZFloat32),
  };
#undef LOCKSTEP_IF
}

Status check_capabilities(const Abilities& device, const ModuleNeeds& needs) {
  const std::vector<Capability> known = capabilities_of(device);
  for (const std::uint32_t number : needs.capabilities) {
    const auto found = std::find_if(known.begin(), known.end(), [&](const Capability& capability) {
      return static_cast<std::uint32_t>(capability.number) == number;
    });
    if (found == known.end()) return unsupported("the Vulkan host does not provide SPIR-V capability {}", number);
    if (!found->supported) return unsupported("the device lacks the capability {}", found->name);
  }
  return {};
}

bool supports_extension(const Abilities& device, std::string_view name) {
  for (const char* core :
       {"SPV_KHR_storage_buffer_storage_class", "SPV_KHR_variable_pointers", "SPV_KHR_8bit_storage",
        "SPV_KHR_16bit_storage", "SPV_KHR_float_controls", "SPV_KHR_vulkan_memory_model", "SPV_EXT_descriptor_indexing",
        "SPV_KHR_no_integer_wrap_decoration", "SPV_KHR_physical_storage_buffer", "SPV_EXT_physical_storage_buffer"}) {
    if (name == core) return true;
  }
  static constexpr std::pair<const char*, const char*> enabled_by[] = {
      {"SPV_EXT_shader_atomic_float_add", VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME},
      {"SPV_KHR_shader_ballot", VK_EXT_SHADER_SUBGROUP_BALLOT_EXTENSION_NAME},
      {"SPV_KHR_subgroup_vote", VK_EXT_SHADER_SUBGROUP_VOTE_EXTENSION_NAME},
      {"SPV_KHR_non_semantic_info", VK_KHR_SHADER_NON_SEMANTIC_INFO_EXTENSION_NAME},
      {"SPV_KHR_workgroup_memory_explicit_layout", VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME},
  };
  for (const auto& [spirv_name, vulkan_name] : enabled_by) {
    if (name == spirv_name) return device.has_extension(vulkan_name);
  }
  return name == "SPV_KHR_integer_dot_product" && device.api_version() >= VK_API_VERSION_1_3;
}

Status check_float_control(const VkPhysicalDeviceVulkan12Properties& device, FloatControl control) {
  const auto require = [&](const char* name, VkBool32 f16, VkBool32 f32, VkBool32 f64) -> Status {
    if (control.width == 16 ? f16 : control.width == 32 ? f32 : f64) return {};
    return unsupported("the device lacks {} for {}-bit floats", name, control.width);
  };
#define LOCKSTEP_CASE(name)      \
  case spv::ExecutionMode##name: \
    return require(#name, device.shader##name##Float16, device.shader##name##Float32, device.shader##name##Float64);
  switch (control.execution_mode) {
    LOCKSTEP_CASE(DenormPreserve)
    LOCKSTEP_CASE(DenormFlushToZero)
    LOCKSTEP_CASE(SignedZeroInfNanPreserve)
    LOCKSTEP_CASE(RoundingModeRTE)
    LOCKSTEP_CASE(RoundingModeRTZ)
    default: return {};
  }
#undef LOCKSTEP_CASE
}

Status check_language(const Abilities& device, const ModuleNeeds& needs) {
  if (needs.version > (device.api_version() >= VK_API_VERSION_1_3 ? spirv_1_6 : spirv_1_5)) {
    return unsupported("the device does not take SPIR-V {}.{}", needs.version >> 16, needs.version >> 8 & 0xff);
  }
  if (needs.sizes_workgroup_by_id && !device.features13.maintenance4)
    return unsupported("the device lacks LocalSizeId");
  for (const FloatControl control : needs.float_controls)
    LOCKSTEP_TRY(check_float_control(device.properties12, control));
  LOCKSTEP_TRY(check_capabilities(device, needs));
  for (const std::string& extension : needs.extensions) {
    if (!supports_extension(device, extension)) return unsupported("the Vulkan host does not provide {}", extension);
  }
  return {};
}

Status at_most(std::uint64_t wanted, std::uint64_t limit, std::string_view what) {
  if (wanted <= limit) return {};
  return unsupported("the module needs {} {}, and the device's limit is {}", wanted, what, limit);
}

Status check_launch(const VkPhysicalDeviceLimits& limits, const ModuleNeeds& needs, const spirv::Interface& interface) {
  const auto& size = needs.workgroup_size;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    LOCKSTEP_TRY(at_most(size[axis], limits.maxComputeWorkGroupSize[axis], "invocations along one axis"));
    LOCKSTEP_TRY(at_most(interface.groups[axis], limits.maxComputeWorkGroupCount[axis], "workgroups along one axis"));
  }
  LOCKSTEP_TRY(at_most(size[0] * size[1] * size[2], limits.maxComputeWorkGroupInvocations, "invocations in a group"));
  LOCKSTEP_TRY(at_most(needs.shared_bytes, limits.maxComputeSharedMemorySize, "bytes of workgroup memory"));
  return at_most(interface.push_constants.size(), limits.maxPushConstantsSize, "bytes of push constants");
}

struct BindingLimits {
  spirv::BindingKind kind;
  const char* name;
  std::uint64_t count;
  std::uint64_t bytes;
  std::uint64_t alignment;
  std::uint64_t robust_step;  // a robust binding's size is rounded up to a multiple of this
};

std::array<BindingLimits, 3> binding_limits_of(const Abilities& device) {
  const VkPhysicalDeviceLimits& limits = device.limits();
  return {{
      {spirv::BindingKind::StorageBuffer, "storage buffers", limits.maxPerStageDescriptorStorageBuffers,
       limits.maxStorageBufferRange, limits.minStorageBufferOffsetAlignment,
       device.robustness_steps.robustStorageBufferAccessSizeAlignment},
      {spirv::BindingKind::UniformBuffer, "uniform buffers", limits.maxPerStageDescriptorUniformBuffers,
       limits.maxUniformBufferRange, limits.minUniformBufferOffsetAlignment,
       device.robustness_steps.robustUniformBufferAccessSizeAlignment},
      {spirv::BindingKind::StorageImage, "storage images", limits.maxPerStageDescriptorStorageImages, UINT64_MAX, 1, 1},
  }};
}

Status check_bindings(const Abilities& device, const spirv::Interface& interface, const BindingLimits& limits) {
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint64_t> array_lengths;
  for (const spirv::Binding& binding : interface.bindings) {
    if (binding.kind != limits.kind) continue;
    LOCKSTEP_TRY(at_most(binding.set + 1ULL, device.limits().maxBoundDescriptorSets, "descriptor sets"));
    LOCKSTEP_TRY(at_most(binding.size, limits.bytes, "bytes in one binding"));
    if (binding.offset % limits.alignment != 0) {
      return unsupported("a binding starts at byte {}, and the device needs a multiple of {}", binding.offset,
                         limits.alignment);
    }
    if (interface.robust_buffers && binding.size % std::max<std::uint64_t>(limits.robust_step, 1) != 0) {
      return unsupported("a robust binding has {} bytes, and the device needs a multiple of {}", binding.size,
                         limits.robust_step);
    }
    std::uint64_t& length = array_lengths[{binding.set, binding.binding}];
    length = std::max<std::uint64_t>(length, binding.element + 1ULL);
  }
  std::uint64_t descriptors = 0;
  for (const auto& entry : array_lengths) descriptors += entry.second;
  return at_most(descriptors, limits.count, limits.name);
}

Status check_subgroup_size(const Abilities& device, std::uint32_t size) {
  const std::uint32_t usual = device.properties11.subgroupSize;
  if (size == 0 || size == usual || can_require_subgroup_size(device, size)) return {};
  return unsupported("the module needs subgroups of {} lanes, and the device has {}", size, usual);
}

}  // namespace

Status check_support(const Abilities& device, const ModuleNeeds& needs, const spirv::Interface& interface) {
  LOCKSTEP_TRY(check_language(device, needs));
  LOCKSTEP_TRY(check_launch(device.limits(), needs, interface));
  if (interface.robust_buffers && !device.robustness.robustBufferAccess2) {
    return unsupported("the device lacks robustBufferAccess2");
  }
  if (!interface.addresses.empty() && !device.features12.bufferDeviceAddress) {
    return unsupported("the device lacks bufferDeviceAddress");
  }
  for (const BindingLimits& limits : binding_limits_of(device)) LOCKSTEP_TRY(check_bindings(device, interface, limits));
  return check_subgroup_size(device, interface.subgroup_size);
}

bool can_require_subgroup_size(const Abilities& device, std::uint32_t size) {
  const auto& offer = device.properties13;
  return device.features13.subgroupSizeControl && (offer.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) &&
         std::has_single_bit(size) && size >= offer.minSubgroupSize && size <= offer.maxSubgroupSize;
}

}  // namespace lockstep::gpu
