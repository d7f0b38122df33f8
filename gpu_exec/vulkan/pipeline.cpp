#include "gpu_exec/vulkan/pipeline.hpp"

#include <algorithm>
#include <map>

#include "gpu_exec/vulkan/support.hpp"

namespace lockstep::gpu {
namespace {

using SetLayout = std::map<std::uint32_t, VkDescriptorSetLayoutBinding>;

Result<std::vector<SetLayout>> lay_out_sets(const spirv::Interface& interface) {
  std::vector<SetLayout> sets;
  for (const spirv::Binding& binding : interface.bindings) {
    sets.resize(std::max<std::size_t>(sets.size(), binding.set + 1));
    const VkDescriptorSetLayoutBinding fresh{.binding = binding.binding,
                                             .descriptorType = descriptor_type(binding.kind),
                                             .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
    auto& slot = sets[binding.set].try_emplace(binding.binding, fresh).first->second;
    if (slot.descriptorType != fresh.descriptorType) {
      return bad_input("set {} binding {} mixes kinds of descriptor", binding.set, binding.binding);
    }
    slot.descriptorCount = std::max(slot.descriptorCount, binding.element + 1);
  }
  return sets;
}

class PipelineMaker {
 public:
  PipelineMaker(const Device& device, Objects& objects, const spirv::Interface& interface)
      : device_(device), vk_(device.instance->api()), objects_(objects), interface_(interface) {}

  Result<Pipeline> make(std::span<const std::uint32_t> module, const ModuleNeeds& needs) {
    LOCKSTEP_ASSIGN(const auto sets, lay_out_sets(interface_));
    LOCKSTEP_TRY(create_layouts(sets));
    LOCKSTEP_TRY(create_pipeline(module, needs));
    if (!sets.empty()) LOCKSTEP_TRY(allocate_sets(sets));
    return made_;
  }

 private:
  Status create_layouts(const std::vector<SetLayout>& sets) {
    for (const SetLayout& set : sets) {
      std::vector<VkDescriptorSetLayoutBinding> bindings;
      for (const auto& entry : set) bindings.push_back(entry.second);
      const VkDescriptorSetLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                 .bindingCount = count_of(bindings),
                                                 .pBindings = bindings.data()};
      LOCKSTEP_TRY(objects_.create("vkCreateDescriptorSetLayout", vk_.CreateDescriptorSetLayout,
                                   vk_.DestroyDescriptorSetLayout, info, set_layouts_.emplace_back()));
    }
    const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, count_of(interface_.push_constants)};
    const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .setLayoutCount = count_of(set_layouts_),
                                          .pSetLayouts = set_layouts_.data(),
                                          .pushConstantRangeCount = range.size == 0 ? 0U : 1U,
                                          .pPushConstantRanges = &range};
    return objects_.create("vkCreatePipelineLayout", vk_.CreatePipelineLayout, vk_.DestroyPipelineLayout, info,
                           made_.layout);
  }

  VkPipelineShaderStageCreateFlags subgroup_flags(const ModuleNeeds& needs) const {
    const std::uint32_t size = interface_.subgroup_size;
    const bool fills_subgroups = size != 0 && needs.workgroup_size[0] % size == 0;
    if (!fills_subgroups || !device_.abilities->features13.computeFullSubgroups) return 0;
    return VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }

  Status create_pipeline(std::span<const std::uint32_t> module, const ModuleNeeds& needs) {
    const VkShaderModuleCreateInfo code{
        .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = module.size_bytes(), .pCode = module.data()};
    VkShaderModule shader = VK_NULL_HANDLE;
    LOCKSTEP_TRY(
        objects_.create("vkCreateShaderModule", vk_.CreateShaderModule, vk_.DestroyShaderModule, code, shader));

    std::vector<VkSpecializationMapEntry> entries;
    std::vector<std::uint64_t> values;
    for (const spirv::SpecConstant& constant : interface_.spec_constants) {
      entries.push_back({constant.id, count_of(values) * std::uint32_t{sizeof constant.bits}, constant.size});
      values.push_back(constant.bits);
    }
    const VkSpecializationInfo specialization{count_of(entries), entries.data(), std::span(values).size_bytes(),
                                              values.data()};
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo width{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = interface_.subgroup_size};
    const VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .pNext = can_require_subgroup_size(*device_.abilities, interface_.subgroup_size) ? &width : nullptr,
                  .flags = subgroup_flags(needs),
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = shader,
                  .pName = "main",
                  .pSpecializationInfo = entries.empty() ? nullptr : &specialization},
        .layout = made_.layout};
    LOCKSTEP_TRY(
        objects_.check("vkCreateComputePipelines",
                       vk_.CreateComputePipelines(device_.handle, VK_NULL_HANDLE, 1, &info, nullptr, &made_.handle)));
    objects_.destroy_later(vk_.DestroyPipeline, made_.handle);
    return {};
  }

  Status allocate_sets(const std::vector<SetLayout>& sets) {
    std::vector<VkDescriptorPoolSize> sizes;
    for (const SetLayout& set : sets) {
      for (const auto& entry : set) sizes.push_back({entry.second.descriptorType, entry.second.descriptorCount});
    }
    const VkDescriptorPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                          .maxSets = count_of(sets),
                                          .poolSizeCount = count_of(sizes),
                                          .pPoolSizes = sizes.data()};
    VkDescriptorPool pool = VK_NULL_HANDLE;
    LOCKSTEP_TRY(
        objects_.create("vkCreateDescriptorPool", vk_.CreateDescriptorPool, vk_.DestroyDescriptorPool, info, pool));
    const VkDescriptorSetAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                                 .descriptorPool = pool,
                                                 .descriptorSetCount = count_of(set_layouts_),
                                                 .pSetLayouts = set_layouts_.data()};
    made_.sets.resize(sets.size());
    return objects_.check("vkAllocateDescriptorSets",
                          vk_.AllocateDescriptorSets(device_.handle, &allocation, made_.sets.data()));
  }

  const Device& device_;
  const Api& vk_;
  Objects& objects_;
  const spirv::Interface& interface_;
  std::vector<VkDescriptorSetLayout> set_layouts_;
  Pipeline made_;
};

}  // namespace

VkDescriptorType descriptor_type(spirv::BindingKind kind) {
  if (kind == spirv::BindingKind::StorageImage) return VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
  return kind == spirv::BindingKind::UniformBuffer ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                                   : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

Result<Pipeline> make_pipeline(const Device& device, Objects& objects, std::span<const std::uint32_t> module,
                               const ModuleNeeds& needs, const spirv::Interface& interface) {
  return PipelineMaker{device, objects, interface}.make(module, needs);
}

}  // namespace lockstep::gpu
