#include "gpu_exec/vulkan/bounds.hpp"

#include <algorithm>

#include "gpu_exec/vulkan/api.hpp"

namespace lockstep::gpu {
namespace {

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

}  // namespace

Status check_bounds(const spirv::Interface& interface, const std::vector<spirv::Buffers>& inputs) {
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

}  // namespace lockstep::gpu
