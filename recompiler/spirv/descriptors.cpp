#include "recompiler/spirv/descriptors.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <tuple>
#include <unordered_map>

namespace lockstep::spirv {
namespace {

using spv::Op;
using Key = std::tuple<std::uint32_t, std::uint32_t, DescriptorKind>;

Key key_of(const Descriptor& descriptor) { return {descriptor.set, descriptor.binding, descriptor.kind}; }

struct Decorations {
  std::optional<std::uint32_t> set;
  std::optional<std::uint32_t> binding;
  bool buffer_block = false;
};
using DecorationsById = std::unordered_map<Id, Decorations>;

DecorationsById read_decorations(const Module& module) {
  DecorationsById found;
  for (const Instruction& instruction : module) {
    const auto operands = instruction.operands;
    if (instruction.opcode == Op::OpFunction) break;
    if (instruction.opcode == Op::OpDecorate && operands.size() >= 2) {
      const auto decoration = static_cast<spv::Decoration>(operands[1]);
      if (decoration == spv::Decoration::DescriptorSet) found[operands[0]].set = operands.back();
      if (decoration == spv::Decoration::Binding) found[operands[0]].binding = operands.back();
      if (decoration == spv::Decoration::BufferBlock) found[operands[0]].buffer_block = true;
    } else if (instruction.opcode == Op::OpGroupDecorate) {
      const Decorations group = found[operands[0]];
      for (const Id target : operands.subspan(1)) {
        Decorations& own = found[target];
        own = {group.set ? group.set : own.set, group.binding ? group.binding : own.binding,
               group.buffer_block || own.buffer_block};
      }
    }
  }
  return found;
}

// Marks each id that the entry points' call trees mention.
std::vector<bool> statically_used(const Module& module) {
  std::vector<bool> used(module.id_limit());
  std::vector<Handle> functions;
  const auto mention = [&](Id id) {
    if (used[id]) return;
    used[id] = true;
    const Instruction definition = module.definition(id);
    if (definition.opcode == Op::OpFunction) functions.push_back(definition.handle);
  };
  for (const Instruction& instruction : module) {
    if (instruction.opcode == Op::OpFunction) break;
    const bool enters = instruction.opcode == Op::OpEntryPoint && instruction.operands.size() >= 2;
    if (enters && instruction.operands[1] < used.size()) mention(instruction.operands[1]);
  }
  while (!functions.empty()) {
    Handle at = module.next(functions.back());
    functions.pop_back();
    for (; at != no_instruction; at = module.next(at)) {
      const Instruction instruction = module.at(at);
      if (instruction.opcode == Op::OpFunctionEnd || instruction.opcode == Op::OpFunction) break;
      module.for_each_possible_id_operand(instruction, mention);
    }
  }
  return used;
}

DescriptorKind image_kind(const Instruction& image, DescriptorKind if_sampled) {
  constexpr std::size_t dim = 1;
  constexpr std::size_t sampled = 5;
  if (image.opcode != Op::OpTypeImage || image.operands.size() <= sampled) return DescriptorKind::Unknown;
  const bool storage = image.operands[sampled] == 2;
  switch (static_cast<spv::Dim>(image.operands[dim])) {
    case spv::Dim::SubpassData: return DescriptorKind::InputAttachment;
    case spv::Dim::Buffer: return storage ? DescriptorKind::StorageTexelBuffer : DescriptorKind::UniformTexelBuffer;
    default: return storage ? DescriptorKind::StorageImage : if_sampled;
  }
}

DescriptorKind kind_of(const Module& module, spv::StorageClass storage, const Instruction& type, bool buffer_block) {
  if (storage == spv::StorageClass::PushConstant) return DescriptorKind::PushConstants;
  if (storage == spv::StorageClass::StorageBuffer || buffer_block) return DescriptorKind::StorageBuffer;
  if (storage == spv::StorageClass::Uniform) return DescriptorKind::UniformBuffer;
  switch (type.opcode) {
    case Op::OpTypeSampler: return DescriptorKind::Sampler;
    case Op::OpTypeAccelerationStructureKHR: return DescriptorKind::AccelerationStructure;
    case Op::OpTypeSampledImage:
      return image_kind(module.definition(type.operands[0]), DescriptorKind::CombinedImageSampler);
    default: return image_kind(type, DescriptorKind::SampledImage);
  }
}

std::uint32_t array_length(const Module& module, const Instruction& array) {
  if (array.opcode != Op::OpTypeArray) return 0;
  const Instruction length = module.definition(array.operands[1]);
  const bool plain = length.opcode == Op::OpConstant || length.opcode == Op::OpSpecConstant;
  return plain && !length.operands.empty() ? length.operands[0] : 0;
}

std::optional<Descriptor> describe(const Module& module, const Instruction& variable, DecorationsById& decorations) {
  if (variable.operands.empty()) return std::nullopt;
  const auto storage = static_cast<spv::StorageClass>(variable.operands[0]);
  const Decorations own = decorations[variable.result];
  if (!own.binding && !own.set && storage != spv::StorageClass::PushConstant) return std::nullopt;

  Descriptor descriptor{own.set.value_or(0), own.binding.value_or(0)};
  const Instruction pointer = module.definition(variable.type);
  const bool typed = pointer.opcode == Op::OpTypePointer && pointer.operands.size() == 2;
  Instruction type = typed ? module.definition(pointer.operands[1]) : Instruction{};
  // Vulkan has one level of arrays, and OpenGL a few. The bound keeps a type that contains itself from looping.
  for (int level = 0; level < 8 && (type.opcode == Op::OpTypeArray || type.opcode == Op::OpTypeRuntimeArray); ++level) {
    descriptor.count *= array_length(module, type);
    type = module.definition(type.operands[0]);
  }
  descriptor.kind = kind_of(module, storage, type, decorations[type.result].buffer_block);
  return descriptor;
}

std::string title(const Descriptor& descriptor) {
  static constexpr std::array<const char*, static_cast<std::size_t>(DescriptorKind::Unknown) + 1> names{
      "storage buffer",   "uniform buffer",         "storage image",        "sampled image",
      "sampler",          "combined image sampler", "storage texel buffer", "uniform texel buffer",
      "input attachment", "acceleration structure", "push constants",       "unknown kind"};
  const char* kind = names.at(static_cast<std::size_t>(descriptor.kind));
  if (descriptor.kind == DescriptorKind::PushConstants) return kind;
  return fmt::format("set {} binding {} ({})", descriptor.set, descriptor.binding, kind);
}

std::string count_text(std::uint32_t count) { return count == 0 ? "any number" : std::to_string(count); }

void compare(const Descriptor* before, const Descriptor* after, std::vector<DescriptorChange>& changes) {
  const auto add = [&](const std::string& what, bool widens) {
    changes.push_back({title(before != nullptr ? *before : *after) + ": " + what, widens});
  };
  if (after == nullptr) {
    add(before->used ? "no longer declared or used" : "no longer declared", false);
  } else if (before == nullptr) {
    add(after->used ? "newly declared and used" : "newly declared", after->used);
  } else {
    if (before->used != after->used) add(after->used ? "now used" : "still declared, no longer used", after->used);
    if (before->count != after->count) {
      add(fmt::format("array of {}, was {}", count_text(after->count), count_text(before->count)),
          after->used && before->count != 0 && after->count > before->count);
    }
  }
}

}  // namespace

std::vector<Descriptor> descriptor_interface(const Module& module) {
  DecorationsById decorations = read_decorations(module);
  const std::vector<bool> used = statically_used(module);
  std::map<Key, Descriptor> found;
  for (const Instruction& instruction : module) {
    if (instruction.opcode == Op::OpFunction) break;
    if (instruction.opcode != Op::OpVariable) continue;
    const std::optional<Descriptor> descriptor = describe(module, instruction, decorations);
    if (!descriptor) continue;
    Descriptor& merged = found.try_emplace(key_of(*descriptor), *descriptor).first->second;
    merged.count = merged.count == 0 || descriptor->count == 0 ? 0 : std::max(merged.count, descriptor->count);
    merged.used = merged.used || used[instruction.result];
  }
  std::vector<Descriptor> descriptors;
  descriptors.reserve(found.size());
  for (const auto& [key, descriptor] : found) descriptors.push_back(descriptor);
  return descriptors;
}

std::vector<DescriptorChange> interface_changes(const std::vector<Descriptor>& before,
                                                const std::vector<Descriptor>& after) {
  std::map<Key, std::pair<const Descriptor*, const Descriptor*>> sides;
  for (const Descriptor& descriptor : before) sides[key_of(descriptor)].first = &descriptor;
  for (const Descriptor& descriptor : after) sides[key_of(descriptor)].second = &descriptor;
  std::vector<DescriptorChange> changes;
  for (const auto& [key, side] : sides) compare(side.first, side.second, changes);
  return changes;
}

}  // namespace lockstep::spirv
