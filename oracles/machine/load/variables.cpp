// A variable of one invocation lives in registers ("cells") if it is small and only loaded and stored, whole or through
// constant indices. Every other variable, and every descriptor, is a region of memory.
#include <algorithm>

#include "oracles/machine/built_ins.hpp"
#include "oracles/machine/load/loader.hpp"

namespace lockstep::machine {
namespace {

using enum spv::Op;
using Storage = spv::StorageClass;

constexpr std::uint64_t most_cells = 256;

bool is_access_chain(spv::Op opcode) { return opcode == OpAccessChain || opcode == OpInBoundsAccessChain; }

}  // namespace

void Loader::find_variables_in_memory() {
  std::vector<Id> variable_of(module_.id_limit());
  const auto escape = [&](Id id) { in_memory_[variable_of[id]] = true; };
  std::vector<Instruction> phis;  // the only instructions that may name what is defined further on
  for (const Instruction& instruction : module_) {
    const auto operands = instruction.operands;
    if (instruction.opcode == OpVariable) {
      variable_of[instruction.result] = instruction.result;
      if (operands.size() > 1 && instruction.understood) escape(operands[1]);
    } else if (instruction.opcode == OpPhi) {
      phis.push_back(instruction);
    } else if (instruction.opcode == OpStore) {
      escape(operands[1]);
    } else if (is_access_chain(instruction.opcode)) {
      variable_of[instruction.result] = variable_of[operands[0]];
      for (const Id index : operands.subspan(1)) {
        if (module_.definition(index).opcode != OpConstant) escape(operands[0]);
      }
    } else if (instruction.opcode != OpLoad && instruction.opcode != OpCopyMemory) {
      for (std::size_t i = 0; i < operands.size(); ++i) {
        if (operands[i] >= variable_of.size() || variable_of[operands[i]] == 0) continue;
        if (module_.is_id_operand(instruction, i) && !is_ignored(instruction)) escape(operands[i]);
      }
    }
  }
  for (const Instruction& phi : phis) module_.for_each_id_operand(phi, escape);
}

Scalar Loader::add_region(const Region& region) {
  budget_.spend(1);
  program_.regions.push_back(region);
  return code_.word(static_cast<std::uint32_t>(program_.regions.size() - 1));
}

void Loader::declare_variable(const Instruction& instruction) {
  const Type& type = types_[instruction.type];
  require(type.is(OpTypePointer) && type.storage == Storage{instruction.operands[0]},
          "its type is not a pointer to its storage class");
  require((type.storage == Storage::Function) == (function_ != 0), "its storage class does not suit its place");
  require(node_ == 0, "it is not in the function's first block");
  Pointer made{.pointee = type.element, .storage = type.storage, .offset = code_.word(0)};
  const bool is_resource = type.storage == Storage::UniformConstant || has_explicit_layout(type.storage);
  if (world_ != nullptr && is_resource) {
    declare_world_resource(instruction, made);
    return define(instruction, made);
  }
  switch (type.storage) {
    case Storage::Output:
      if (world_ == nullptr) decline("storage class {}", instruction.operands[0]);
      declare_owned_variable(instruction, made);
      stage_outputs_.emplace_back(instruction.result, made);
      break;
    case Storage::Function:
    case Storage::Private:
    case Storage::Input:
    case Storage::Workgroup: declare_owned_variable(instruction, made); break;
    case Storage::Uniform:
    case Storage::UniformConstant:
    case Storage::StorageBuffer: declare_descriptors(instruction, made); break;
    case Storage::PushConstant:
      made.region = add_region({.kind = RegionKind::PushConstants,
                                .writable = false,
                                .variable = instruction.result,
                                .extents = {0, 0, 0, static_cast<std::uint32_t>(interface_.push_constants.size())}});
      break;
    default: decline("storage class {}", instruction.operands[0]);
  }
  define(instruction, made);
}

void Loader::declare_owned_variable(const Instruction& instruction, Pointer& pointer) {
  const Type& type = types_[pointer.pointee];
  const bool is_shared = pointer.storage == Storage::Workgroup;
  const bool is_input = pointer.storage == Storage::Input;
  require(type.is_sized, "its type has no size");
  if (is_shared && type.is_block) decline("workgroup memory with an explicit layout");
  const bool in_cells = !is_shared && !in_memory_[instruction.result] && type.parts <= most_cells;
  const Id initializer = instruction.operands.size() > 1 ? instruction.operands[1] : 0;
  require(initializer == 0 || value(initializer).type == pointer.pointee, "the initializer has another type");
  const bool is_zeroed = module_.definition(initializer).opcode == OpConstantNull && !type.is(OpTypePointer);
  require(!is_shared || initializer == 0 || is_zeroed, "workgroup memory can only be initialised to null");

  if (is_input && world_ != nullptr) {
    read_stage_input(instruction.result, pointer);
  } else if (is_input) {
    read_built_in(instruction.result, pointer.pointee);
  } else if (initializer != 0 && (in_cells || !is_zeroed)) {
    const Parts given = parts(initializer);
    result_.assign(given.begin(), given.end());
  } else if (in_cells) {
    for (const Leaf& leaf : types_.leaves(pointer.pointee)) {
      result_.push_back(code_.undefined(leaf.type, "an uninitialised variable"));
    }
  }
  if (in_cells) {
    pointer.cell = static_cast<std::uint32_t>(cells_.size());
    for (const Scalar part : result_) {
      cells_.push_back({.home = code_.home(part.type), .latest = part, .is_input = is_input});
    }
  } else {
    const auto region = static_cast<std::uint32_t>(program_.regions.size());
    pointer.region = add_region({.kind = is_shared ? RegionKind::Workgroup : RegionKind::Invocation,
                                 .variable = instruction.result,
                                 .extents = {0, 0, 0, static_cast<std::uint32_t>(type.natural_size)}});
    code_.emit({.kind = StepKind::Reset, .x = region, .y = is_zeroed});
  }
  if (result_.empty() || (in_cells && is_input)) return;
  Pointer writable = pointer;
  writable.storage = Storage::Private;
  write(writable, result_);
}

void Loader::read_built_in(Id variable, Id type_id) {
  const std::optional<std::uint32_t> number = decorations_.find(variable, spv::Decoration::BuiltIn);
  if (!number) reject("a compute shader's input must be a built-in");
  const std::uint32_t components = built_in_components(spv::BuiltIn{*number});
  if (components == 0) decline("built-in {}", *number);
  const Type& type = types_[type_id];
  require(type.is_scalar_or_vector() && type.scalar == ScalarType::Int32 && type.parts == components,
          "the type does not suit the built-in");
  for (std::uint32_t i = 0; i < components; ++i) result_.push_back(code_.built_in(spv::BuiltIn{*number}, i));
}

bool Loader::is_descriptor_array(const Pointer& pointer) const {
  const Type& type = types_[pointer.pointee];
  if (!type.is_array()) return false;
  if (pointer.storage == Storage::UniformConstant) return true;
  return (pointer.storage == Storage::Uniform || pointer.storage == Storage::StorageBuffer) &&
         types_[type.element].is_block;
}

// The elements of an array of descriptors are consecutive regions. A pointer to the array holds its length where others
// hold an offset.
void Loader::declare_descriptors(const Instruction& instruction, Pointer& pointer) {
  const auto set = decorations_.find(instruction.result, spv::Decoration::DescriptorSet);
  const auto number = decorations_.find(instruction.result, spv::Decoration::Binding);
  require(set && number, "it lacks a DescriptorSet or a Binding");
  const Type& type = types_[pointer.pointee];
  const bool is_array = is_descriptor_array(pointer);
  const Id resource = is_array ? type.element : pointer.pointee;
  require(pointer.storage == Storage::UniformConstant ? types_[resource].is(OpTypeImage) : types_[resource].is_block,
          "it is neither a block nor an image");
  const auto is_ours = [&](const spirv::Binding& binding) { return binding.set == set && binding.binding == number; };

  std::uint64_t count = is_array ? std::max(type.count, 1U) : 1;
  for (const spirv::Binding& binding : interface_.bindings) {
    if (type.is(OpTypeRuntimeArray) && is_ours(binding)) count = std::max<std::uint64_t>(count, binding.element + 1ULL);
  }
  if (count > most_descriptors) decline("an array of more than {} descriptors", most_descriptors);
  const std::size_t first = program_.regions.size();
  budget_.spend(count);
  program_.regions.resize(first + count, {.variable = instruction.result});
  pointer.region = code_.word(static_cast<std::uint32_t>(first));
  if (is_array) pointer.offset = code_.word(static_cast<std::uint32_t>(count));
  for (const spirv::Binding& binding : interface_.bindings) {
    if (!is_ours(binding) || binding.element >= count) continue;
    program_.regions[first + binding.element] = descriptor_region(instruction, resource, binding);
  }
}

Region Loader::descriptor_region(const Instruction& variable, Id resource, const spirv::Binding& binding) const {
  using spirv::BindingKind;
  const Type& type = types_[resource];
  const bool is_uniform =
      types_[variable.type].storage == Storage::Uniform && !decorations_.find(resource, spv::Decoration::BufferBlock);
  const BindingKind buffer_kind = is_uniform ? BindingKind::UniformBuffer : BindingKind::StorageBuffer;
  require(binding.kind == (type.is(OpTypeImage) ? BindingKind::StorageImage : buffer_kind),
          "the interface binds another kind of descriptor to it");
  if (binding.size >= nowhere) decline("a binding of 4 GiB or more");

  bool members_are_constant = type.is(OpTypeStruct);
  for (std::uint32_t i = 0; members_are_constant && i < type.count; ++i) {
    members_are_constant = decorations_.find(resource, spv::Decoration::NonWritable, i).has_value();
  }
  Region region{.kind = RegionKind::Buffer,
                .writable = !is_uniform && !members_are_constant &&
                            !decorations_.find(variable.result, spv::Decoration::NonWritable),
                .variable = variable.result,
                .binding = static_cast<std::uint32_t>(&binding - interface_.bindings.data()),
                .extents = {0, 0, 0, static_cast<std::uint32_t>(binding.size)}};
  if (!type.is(OpTypeImage)) return region;

  const spirv::ImageShape& shape = binding.image;
  require(shape.dimension == type.operands[1] && shape.arrayed == (type.operands[3] != 0) &&
              (type.operands[6] == 0 || type.operands[6] == shape.format),
          "the interface binds an image of another shape or format to it");
  std::uint64_t bytes = find_texel_format(shape.format).bytes();
  for (const std::uint32_t extent : shape.extent) bytes = std::min<std::uint64_t>(bytes * extent, nowhere);
  require(bytes <= binding.size, "the image is larger than its binding");
  region.kind = RegionKind::Image;
  std::copy(shape.extent.begin(), shape.extent.end(), region.extents.begin());
  return region;
}

Scalar Loader::read_cell(std::uint32_t index) {
  Cell& cell = cells_[index];
  if (!cell.is_input && cell.stretch != code_.stretch()) {
    cell.latest = code_.copy(cell.home);
    cell.stretch = code_.stretch();
  }
  return cell.latest;
}

void Loader::write_cell(std::uint32_t index, Scalar value) {
  Cell& cell = cells_[index];
  cell.latest = value;
  cell.stretch = code_.stretch();
  if (!std::exchange(cell.unsaved, true)) unsaved_cells_.push_back(index);
}

void Loader::save_cells() {
  for (const std::uint32_t index : unsaved_cells_) {
    code_.assign(cells_[index].home, cells_[index].latest);
    cells_[index].unsaved = false;
  }
  unsaved_cells_.clear();
}

}  // namespace lockstep::machine
