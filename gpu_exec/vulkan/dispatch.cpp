#include "gpu_exec/vulkan/dispatch.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "gpu_exec/vulkan/image.hpp"
#include "gpu_exec/vulkan/support.hpp"

namespace lockstep::gpu {
namespace {

constexpr VkMemoryPropertyFlags mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
// Reading results from uncached memory is very slow.
constexpr VkMemoryPropertyFlags buffer_memory[] = {mappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, mappable};
constexpr VkMemoryPropertyFlags image_memory[] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0};

using SetLayout = std::map<std::uint32_t, VkDescriptorSetLayoutBinding>;

VkDescriptorType descriptor_type(spirv::BindingKind kind) {
  if (kind == spirv::BindingKind::StorageImage) return VK_DESCRIPTOR_TYPE_STORAGE_IMAGE;
  return kind == spirv::BindingKind::UniformBuffer ? VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER
                                                   : VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
}

Status check_slot(const spirv::AddressSlot& slot, const Bytes& push_constants, const spirv::Buffers& buffers) {
  const std::uint64_t room = slot.holder == spirv::AddressSlot::in_push_constants ? push_constants.size()
                             : slot.holder < buffers.size()                       ? buffers[slot.holder].size()
                                                                                  : 0;
  if (room < sizeof(VkDeviceAddress) || slot.holder_offset > room - sizeof(VkDeviceAddress)) {
    return bad_input("the address slot at byte {} lies outside its holder", slot.holder_offset);
  }
  if (slot.buffer >= buffers.size() || slot.offset > buffers[slot.buffer].size()) {
    return bad_input("an address points outside buffer {}", slot.buffer);
  }
  return {};
}

// Checked here as well as by the layer, because these decide which of our own bytes the driver touches.
Status check_interface(const spirv::Interface& interface, const std::vector<spirv::Buffers>& inputs) {
  const spirv::Buffers& first = inputs.front();
  const auto same_size = [](const Bytes& a, const Bytes& b) { return a.size() == b.size(); };
  for (const spirv::Buffers& input : inputs) {
    if (!std::equal(input.begin(), input.end(), first.begin(), first.end(), same_size)) {
      return bad_input("the inputs have buffers of different sizes");
    }
  }
  for (const spirv::Binding& binding : interface.bindings) {
    const std::uint64_t available = binding.buffer < first.size() ? first[binding.buffer].size() : 0;
    if (binding.size == 0 || binding.size > available || binding.offset > available - binding.size) {
      return bad_input("set {} binding {} is empty or lies outside buffer {}", binding.set, binding.binding,
                       binding.buffer);
    }
  }
  for (const auto& slot : interface.addresses) LOCKSTEP_TRY(check_slot(slot, interface.push_constants, first));
  for (const spirv::SpecConstant& constant : interface.spec_constants) {
    if (constant.size > sizeof constant.bits) return bad_input("specialization constant {} is too wide", constant.id);
  }
  return {};
}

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

// The Vulkan objects for one module: a command buffer that is recorded once and submitted for each input.
class Dispatch {
 public:
  Dispatch(const Device& device, const spirv::Interface& interface)
      : device_(device), vk_(device.instance->api()), interface_(interface) {}
  Dispatch(const Dispatch&) = delete;
  Dispatch& operator=(const Dispatch&) = delete;
  ~Dispatch() {
    for (; !cleanups_.empty(); cleanups_.pop_back()) cleanups_.back()();
  }

  Status prepare(std::span<const std::uint32_t> module, const ModuleNeeds& needs, const spirv::Buffers& shape) {
    for (const Bytes& buffer : shape) LOCKSTEP_TRY(add_buffer(buffer.size()));
    LOCKSTEP_ASSIGN(const auto sets, lay_out_sets(interface_));
    LOCKSTEP_TRY(create_layouts(sets));
    LOCKSTEP_TRY(create_pipeline(module, needs));
    if (!sets.empty()) {
      LOCKSTEP_TRY(allocate_sets(sets));
      LOCKSTEP_TRY(write_descriptors());
    }
    LOCKSTEP_TRY(allocate_commands());
    LOCKSTEP_TRY(record_commands());
    const VkFenceCreateInfo fence{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    return create("vkCreateFence", vk_.CreateFence, vk_.DestroyFence, fence, fence_);
  }

  Status run_in_place(spirv::Buffers& contents) {
    for (std::size_t i = 0; i < contents.size(); ++i) std::copy(contents[i].begin(), contents[i].end(), mapped_[i]);
    for (const spirv::AddressSlot& slot : interface_.addresses) {
      if (slot.holder != spirv::AddressSlot::in_push_constants) write_address(slot, mapped_[slot.holder]);
    }
    const VkSubmitInfo submit{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands_};
    LOCKSTEP_TRY(check("vkQueueSubmit", vk_.QueueSubmit(device_.queue, 1, &submit, fence_)));
    LOCKSTEP_TRY(check("vkWaitForFences", vk_.WaitForFences(device_.handle, 1, &fence_, VK_TRUE, UINT64_MAX)));
    for (const spirv::AddressSlot& slot : interface_.addresses) {
      if (slot.holder == spirv::AddressSlot::in_push_constants) continue;
      std::memcpy(mapped_[slot.holder] + slot.holder_offset, &contents[slot.holder][slot.holder_offset],
                  sizeof(VkDeviceAddress));
    }
    for (std::size_t i = 0; i < contents.size(); ++i) std::copy_n(mapped_[i], contents[i].size(), contents[i].begin());
    return check("vkResetFences", vk_.ResetFences(device_.handle, 1, &fence_));
  }

 private:
  struct Image {
    VkImage handle;
    VkBuffer buffer;
    ImagePlan plan;
  };

  Status check(const char* call, VkResult result = VK_SUCCESS) const {
    if (const auto error = device_.instance->take_validation_error()) return bad_input("{}", *error);
    if (result != VK_SUCCESS) return environment_error("{} gave VkResult {}", call, static_cast<int>(result));
    return {};
  }

  template <class Destroy, class Handle>
  void destroy_later(Destroy destroy, Handle handle) {
    cleanups_.emplace_back([destroy, handle, device = device_.handle] { destroy(device, handle, nullptr); });
  }

  template <class Create, class Destroy, class Info, class Handle>
  Status create(const char* call, Create make, Destroy destroy, const Info& info, Handle& handle) {
    LOCKSTEP_TRY(check(call, make(device_.handle, &info, nullptr, &handle)));
    destroy_later(destroy, handle);
    return {};
  }

  // `choices` are the wanted properties, best first.
  Result<std::uint32_t> choose_memory_type(std::uint32_t allowed,
                                           std::span<const VkMemoryPropertyFlags> choices) const {
    const VkPhysicalDeviceMemoryProperties& memory = device_.abilities->memory;
    for (const VkMemoryPropertyFlags wanted : choices) {
      for (std::uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
        if ((allowed >> type & 1) && (memory.memoryTypes[type].propertyFlags & wanted) == wanted) return type;
      }
    }
    return unsupported("the device has no suitable type of memory");
  }

  Result<VkDeviceMemory> allocate(const VkMemoryRequirements& requirements,
                                  std::span<const VkMemoryPropertyFlags> choices) {
    const VkMemoryAllocateFlagsInfo addressable{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                                .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
    VkMemoryAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                    .pNext = interface_.addresses.empty() ? nullptr : &addressable,
                                    .allocationSize = requirements.size};
    LOCKSTEP_ASSIGN(allocation.memoryTypeIndex, choose_memory_type(requirements.memoryTypeBits, choices));
    VkDeviceMemory memory = VK_NULL_HANDLE;
    LOCKSTEP_TRY(create("vkAllocateMemory", vk_.AllocateMemory, vk_.FreeMemory, allocation, memory));
    return memory;
  }

  Status add_buffer(std::size_t size) {
    VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                            .size = std::max<std::size_t>(size, 1),
                            .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                     VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    if (!interface_.addresses.empty()) info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    VkBuffer& buffer = buffers_.emplace_back();
    LOCKSTEP_TRY(create("vkCreateBuffer", vk_.CreateBuffer, vk_.DestroyBuffer, info, buffer));
    VkMemoryRequirements requirements{};
    vk_.GetBufferMemoryRequirements(device_.handle, buffer, &requirements);
    LOCKSTEP_ASSIGN(VkDeviceMemory memory, allocate(requirements, buffer_memory));
    LOCKSTEP_TRY(check("vkBindBufferMemory", vk_.BindBufferMemory(device_.handle, buffer, memory, 0)));
    void* mapped = nullptr;
    LOCKSTEP_TRY(check("vkMapMemory", vk_.MapMemory(device_.handle, memory, 0, VK_WHOLE_SIZE, 0, &mapped)));
    mapped_.push_back(static_cast<std::uint8_t*>(mapped));
    return {};
  }

  Result<VkImageView> add_image(const spirv::Binding& binding) {
    LOCKSTEP_ASSIGN(ImagePlan plan, plan_image(device_, interface_, binding));
    VkImage image = VK_NULL_HANDLE;
    LOCKSTEP_TRY(create("vkCreateImage", vk_.CreateImage, vk_.DestroyImage, plan.image, image));
    VkMemoryRequirements requirements{};
    vk_.GetImageMemoryRequirements(device_.handle, image, &requirements);
    LOCKSTEP_ASSIGN(VkDeviceMemory memory, allocate(requirements, image_memory));
    LOCKSTEP_TRY(check("vkBindImageMemory", vk_.BindImageMemory(device_.handle, image, memory, 0)));
    plan.view.image = image;
    VkImageView view = VK_NULL_HANDLE;
    LOCKSTEP_TRY(create("vkCreateImageView", vk_.CreateImageView, vk_.DestroyImageView, plan.view, view));
    images_.push_back({image, buffers_[binding.buffer], plan});
    return view;
  }

  void write_address(const spirv::AddressSlot& slot, std::uint8_t* holder) const {
    const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                         .buffer = buffers_[slot.buffer]};
    const VkDeviceAddress address = vk_.GetBufferDeviceAddress(device_.handle, &info) + slot.offset;
    std::memcpy(holder + slot.holder_offset, &address, sizeof address);
  }

  Status create_layouts(const std::vector<SetLayout>& sets) {
    for (const SetLayout& set : sets) {
      std::vector<VkDescriptorSetLayoutBinding> bindings;
      for (const auto& entry : set) bindings.push_back(entry.second);
      const VkDescriptorSetLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                 .bindingCount = count_of(bindings),
                                                 .pBindings = bindings.data()};
      LOCKSTEP_TRY(create("vkCreateDescriptorSetLayout", vk_.CreateDescriptorSetLayout, vk_.DestroyDescriptorSetLayout,
                          info, set_layouts_.emplace_back()));
    }
    const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, count_of(interface_.push_constants)};
    const VkPipelineLayoutCreateInfo info{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                          .setLayoutCount = count_of(set_layouts_),
                                          .pSetLayouts = set_layouts_.data(),
                                          .pushConstantRangeCount = range.size == 0 ? 0U : 1U,
                                          .pPushConstantRanges = &range};
    return create("vkCreatePipelineLayout", vk_.CreatePipelineLayout, vk_.DestroyPipelineLayout, info, layout_);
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
    LOCKSTEP_TRY(create("vkCreateShaderModule", vk_.CreateShaderModule, vk_.DestroyShaderModule, code, shader));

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
        .layout = layout_};
    LOCKSTEP_TRY(check("vkCreateComputePipelines",
                       vk_.CreateComputePipelines(device_.handle, VK_NULL_HANDLE, 1, &info, nullptr, &pipeline_)));
    destroy_later(vk_.DestroyPipeline, pipeline_);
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
    LOCKSTEP_TRY(create("vkCreateDescriptorPool", vk_.CreateDescriptorPool, vk_.DestroyDescriptorPool, info, pool));
    const VkDescriptorSetAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                                 .descriptorPool = pool,
                                                 .descriptorSetCount = count_of(set_layouts_),
                                                 .pSetLayouts = set_layouts_.data()};
    sets_.resize(sets.size());
    return check("vkAllocateDescriptorSets", vk_.AllocateDescriptorSets(device_.handle, &allocation, sets_.data()));
  }

  Status write_descriptors() {
    for (const spirv::Binding& binding : interface_.bindings) {
      const VkDescriptorBufferInfo view{buffers_[binding.buffer], binding.offset, binding.size};
      VkDescriptorImageInfo image{.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
      if (binding.kind == spirv::BindingKind::StorageImage) {
        LOCKSTEP_ASSIGN(image.imageView, add_image(binding));
      }
      const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                       .dstSet = sets_[binding.set],
                                       .dstBinding = binding.binding,
                                       .dstArrayElement = binding.element,
                                       .descriptorCount = 1,
                                       .descriptorType = descriptor_type(binding.kind),
                                       .pImageInfo = &image,
                                       .pBufferInfo = &view};
      vk_.UpdateDescriptorSets(device_.handle, 1, &write, 0, nullptr);
    }
    return check("vkUpdateDescriptorSets");
  }

  Status allocate_commands() {
    const VkCommandPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .queueFamilyIndex = device_.queue_family};
    VkCommandPool pool = VK_NULL_HANDLE;
    LOCKSTEP_TRY(create("vkCreateCommandPool", vk_.CreateCommandPool, vk_.DestroyCommandPool, info, pool));
    const VkCommandBufferAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                 .commandPool = pool,
                                                 .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                                 .commandBufferCount = 1};
    return check("vkAllocateCommandBuffers", vk_.AllocateCommandBuffers(device_.handle, &allocation, &commands_));
  }

  // Later commands, and the host, see all that earlier commands wrote.
  void record_barrier() {
    const VkMemoryBarrier barrier{
        .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    vk_.CmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                           VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, nullptr,
                           0, nullptr);
  }

  void record_upload(const Image& image) {
    const VkImageMemoryBarrier to_general{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                          .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                          .oldLayout = VK_IMAGE_LAYOUT_UNDEFINED,
                                          .newLayout = VK_IMAGE_LAYOUT_GENERAL,
                                          .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                          .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                          .image = image.handle,
                                          .subresourceRange = image.plan.view.subresourceRange};
    vk_.CmdPipelineBarrier(commands_, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0, nullptr,
                           0, nullptr, 1, &to_general);
    vk_.CmdCopyBufferToImage(commands_, image.buffer, image.handle, VK_IMAGE_LAYOUT_GENERAL, 1, &image.plan.copy);
    record_barrier();
  }

  void record_download(const Image& image) {
    vk_.CmdCopyImageToBuffer(commands_, image.handle, VK_IMAGE_LAYOUT_GENERAL, image.buffer, 1, &image.plan.copy);
    record_barrier();
  }

  void record_push_constants() {
    Bytes constants = interface_.push_constants;
    for (const spirv::AddressSlot& slot : interface_.addresses) {
      if (slot.holder == spirv::AddressSlot::in_push_constants) write_address(slot, constants.data());
    }
    vk_.CmdPushConstants(commands_, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0, count_of(constants), constants.data());
  }

  Status record_commands() {
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    LOCKSTEP_TRY(check("vkBeginCommandBuffer", vk_.BeginCommandBuffer(commands_, &begin)));
    vk_.CmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_);
    if (!sets_.empty()) {
      vk_.CmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, count_of(sets_), sets_.data(), 0,
                                nullptr);
    }
    if (!interface_.push_constants.empty()) record_push_constants();
    for (const Image& image : images_) record_upload(image);
    vk_.CmdDispatch(commands_, interface_.groups[0], interface_.groups[1], interface_.groups[2]);
    record_barrier();
    for (const Image& image : images_) record_download(image);
    return check("vkEndCommandBuffer", vk_.EndCommandBuffer(commands_));
  }

  const Device& device_;
  const Api& vk_;
  const spirv::Interface& interface_;
  std::vector<std::function<void()>> cleanups_;
  std::vector<VkBuffer> buffers_;
  std::vector<std::uint8_t*> mapped_;
  std::vector<Image> images_;
  std::vector<VkDescriptorSetLayout> set_layouts_;
  std::vector<VkDescriptorSet> sets_;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkPipeline pipeline_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  VkFence fence_ = VK_NULL_HANDLE;
};

Status run_in_place(const Device& device, std::span<const std::uint32_t> module, const spirv::Interface& interface,
                    std::vector<spirv::Buffers>& inputs) {
  LOCKSTEP_ASSIGN(const ModuleNeeds needs, read_needs(module, interface.spec_constants));
  LOCKSTEP_TRY(check_support(*device.abilities, needs, interface));
  if (inputs.empty()) return {};
  LOCKSTEP_TRY(check_interface(interface, inputs));
  Dispatch dispatch(device, interface);
  LOCKSTEP_TRY(dispatch.prepare(module, needs, inputs.front()));
  for (spirv::Buffers& input : inputs) LOCKSTEP_TRY(dispatch.run_in_place(input));
  return {};
}

RunStatus status_for(ErrorKind kind) {
  if (kind == ErrorKind::BadInput) return RunStatus::Rejected;
  return kind == ErrorKind::Unsupported ? RunStatus::Unsupported : RunStatus::HostFailed;
}

}  // namespace

RunResult run_on_device(const Device& device, std::span<const std::uint32_t> module, const spirv::Interface& interface,
                        std::vector<spirv::Buffers> inputs) {
  const Status ran = run_in_place(device, module, interface, inputs);
  if (!ran) return {status_for(ran.error().kind), ran.error().message};
  // An objection to our own cleaning up must not be pinned on the next module.
  if (auto error = device.instance->take_validation_error()) return {RunStatus::HostFailed, std::move(*error)};
  return {.outputs = std::move(inputs)};
}

}  // namespace lockstep::gpu
