#include "gpu_exec/vulkan/dispatch.hpp"

#include <algorithm>
#include <cstring>

#include "gpu_exec/vulkan/bounds.hpp"
#include "gpu_exec/vulkan/image.hpp"
#include "gpu_exec/vulkan/pipeline.hpp"
#include "gpu_exec/vulkan/support.hpp"

namespace lockstep::gpu {
namespace {

constexpr VkMemoryPropertyFlags mappable = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
// Reading results from uncached memory is very slow.
constexpr VkMemoryPropertyFlags buffer_memory[] = {mappable | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, mappable};
constexpr VkMemoryPropertyFlags image_memory[] = {VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, 0};

// The memory of one module, and a command buffer that is recorded once and submitted for each input.
class Dispatch {
 public:
  Dispatch(const Device& device, const spirv::Interface& interface)
      : device_(device), vk_(device.instance->api()), interface_(interface), objects_(device) {}

  Status prepare(std::span<const std::uint32_t> module, const ModuleNeeds& needs, const spirv::Buffers& shape) {
    for (const Bytes& buffer : shape) LOCKSTEP_TRY(add_buffer(buffer.size()));
    LOCKSTEP_ASSIGN(pipeline_, make_pipeline(device_, objects_, module, needs, interface_));
    if (!pipeline_.sets.empty()) LOCKSTEP_TRY(write_descriptors());
    LOCKSTEP_TRY(allocate_commands());
    LOCKSTEP_TRY(record_commands());
    const VkFenceCreateInfo fence{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO};
    return objects_.create("vkCreateFence", vk_.CreateFence, vk_.DestroyFence, fence, fence_);
  }

  Status run_in_place(spirv::Buffers& contents) {
    for (std::size_t i = 0; i < contents.size(); ++i) std::copy(contents[i].begin(), contents[i].end(), mapped_[i]);
    for (const spirv::AddressSlot& slot : interface_.addresses) {
      if (slot.holder != spirv::AddressSlot::in_push_constants) write_address(slot, mapped_[slot.holder]);
    }
    const VkSubmitInfo submit{
        .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands_};
    LOCKSTEP_TRY(objects_.check("vkQueueSubmit", vk_.QueueSubmit(device_.queue, 1, &submit, fence_)));
    LOCKSTEP_TRY(objects_.check("vkWaitForFences", vk_.WaitForFences(device_.handle, 1, &fence_, VK_TRUE, UINT64_MAX)));
    for (const spirv::AddressSlot& slot : interface_.addresses) {
      if (slot.holder == spirv::AddressSlot::in_push_constants) continue;
      std::memcpy(mapped_[slot.holder] + slot.holder_offset, &contents[slot.holder][slot.holder_offset],
                  sizeof(VkDeviceAddress));
    }
    for (std::size_t i = 0; i < contents.size(); ++i) std::copy_n(mapped_[i], contents[i].size(), contents[i].begin());
    return objects_.check("vkResetFences", vk_.ResetFences(device_.handle, 1, &fence_));
  }

 private:
  struct Image {
    VkImage handle;
    VkBuffer buffer;
    ImagePlan plan;
  };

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
    LOCKSTEP_TRY(objects_.create("vkAllocateMemory", vk_.AllocateMemory, vk_.FreeMemory, allocation, memory));
    return memory;
  }

  Status add_buffer(std::size_t size) {
    VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                            .size = std::max<std::size_t>(size, 1),
                            .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                     VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    if (!interface_.addresses.empty()) info.usage |= VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
    VkBuffer& buffer = buffers_.emplace_back();
    LOCKSTEP_TRY(objects_.create("vkCreateBuffer", vk_.CreateBuffer, vk_.DestroyBuffer, info, buffer));
    VkMemoryRequirements requirements{};
    vk_.GetBufferMemoryRequirements(device_.handle, buffer, &requirements);
    LOCKSTEP_ASSIGN(VkDeviceMemory memory, allocate(requirements, buffer_memory));
    LOCKSTEP_TRY(objects_.check("vkBindBufferMemory", vk_.BindBufferMemory(device_.handle, buffer, memory, 0)));
    void* mapped = nullptr;
    LOCKSTEP_TRY(objects_.check("vkMapMemory", vk_.MapMemory(device_.handle, memory, 0, VK_WHOLE_SIZE, 0, &mapped)));
    mapped_.push_back(static_cast<std::uint8_t*>(mapped));
    return {};
  }

  Result<VkImageView> add_image(const spirv::Binding& binding) {
    LOCKSTEP_ASSIGN(ImagePlan plan, plan_image(device_, interface_, binding));
    VkImage image = VK_NULL_HANDLE;
    LOCKSTEP_TRY(objects_.create("vkCreateImage", vk_.CreateImage, vk_.DestroyImage, plan.image, image));
    VkMemoryRequirements requirements{};
    vk_.GetImageMemoryRequirements(device_.handle, image, &requirements);
    LOCKSTEP_ASSIGN(VkDeviceMemory memory, allocate(requirements, image_memory));
    LOCKSTEP_TRY(objects_.check("vkBindImageMemory", vk_.BindImageMemory(device_.handle, image, memory, 0)));
    plan.view.image = image;
    VkImageView view = VK_NULL_HANDLE;
    LOCKSTEP_TRY(objects_.create("vkCreateImageView", vk_.CreateImageView, vk_.DestroyImageView, plan.view, view));
    images_.push_back({image, buffers_[binding.buffer], plan});
    return view;
  }

  void write_address(const spirv::AddressSlot& slot, std::uint8_t* holder) const {
    const VkBufferDeviceAddressInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO,
                                         .buffer = buffers_[slot.buffer]};
    const VkDeviceAddress address = vk_.GetBufferDeviceAddress(device_.handle, &info) + slot.offset;
    std::memcpy(holder + slot.holder_offset, &address, sizeof address);
  }

  Status write_descriptors() {
    for (const spirv::Binding& binding : interface_.bindings) {
      const VkDescriptorBufferInfo view{buffers_[binding.buffer], binding.offset, binding.size};
      VkDescriptorImageInfo image{.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
      if (binding.kind == spirv::BindingKind::StorageImage) {
        LOCKSTEP_ASSIGN(image.imageView, add_image(binding));
      }
      const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                       .dstSet = pipeline_.sets[binding.set],
                                       .dstBinding = binding.binding,
                                       .dstArrayElement = binding.element,
                                       .descriptorCount = 1,
                                       .descriptorType = descriptor_type(binding.kind),
                                       .pImageInfo = &image,
                                       .pBufferInfo = &view};
      vk_.UpdateDescriptorSets(device_.handle, 1, &write, 0, nullptr);
    }
    return objects_.check("vkUpdateDescriptorSets");
  }

  Status allocate_commands() {
    const VkCommandPoolCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                       .queueFamilyIndex = device_.queue_family};
    VkCommandPool pool = VK_NULL_HANDLE;
    LOCKSTEP_TRY(objects_.create("vkCreateCommandPool", vk_.CreateCommandPool, vk_.DestroyCommandPool, info, pool));
    const VkCommandBufferAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                                 .commandPool = pool,
                                                 .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                                 .commandBufferCount = 1};
    return objects_.check("vkAllocateCommandBuffers",
                          vk_.AllocateCommandBuffers(device_.handle, &allocation, &commands_));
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
    vk_.CmdPushConstants(commands_, pipeline_.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, count_of(constants),
                         constants.data());
  }

  Status record_commands() {
    const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    LOCKSTEP_TRY(objects_.check("vkBeginCommandBuffer", vk_.BeginCommandBuffer(commands_, &begin)));
    vk_.CmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_.handle);
    if (!pipeline_.sets.empty()) {
      vk_.CmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_.layout, 0,
                                count_of(pipeline_.sets), pipeline_.sets.data(), 0, nullptr);
    }
    if (!interface_.push_constants.empty()) record_push_constants();
    for (const Image& image : images_) record_upload(image);
    vk_.CmdDispatch(commands_, interface_.groups[0], interface_.groups[1], interface_.groups[2]);
    record_barrier();
    for (const Image& image : images_) record_download(image);
    return objects_.check("vkEndCommandBuffer", vk_.EndCommandBuffer(commands_));
  }

  const Device& device_;
  const Api& vk_;
  const spirv::Interface& interface_;
  Objects objects_;
  std::vector<VkBuffer> buffers_;
  std::vector<std::uint8_t*> mapped_;
  std::vector<Image> images_;
  Pipeline pipeline_;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  VkFence fence_ = VK_NULL_HANDLE;
};

Status run_in_place(const Device& device, std::span<const std::uint32_t> module, const spirv::Interface& interface,
                    std::vector<spirv::Buffers>& inputs) {
  LOCKSTEP_ASSIGN(const ModuleNeeds needs, read_needs(module, interface.spec_constants));
  LOCKSTEP_TRY(check_support(*device.abilities, needs, interface));
  if (inputs.empty()) return {};
  LOCKSTEP_TRY(check_bounds(interface, inputs));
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
