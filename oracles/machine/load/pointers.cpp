// Access chains, loads, stores, atomics and barriers.
#include <algorithm>

#include <spirv/unified1/GLSL.std.450.h>

#include "oracles/machine/load/loader.hpp"

namespace lockstep::machine {
namespace {

using enum spv::Op;
using Storage = spv::StorageClass;

constexpr std::uint32_t any_index = 0;
constexpr std::uint32_t any_natural_index = 0x80000000;

Reach reach_of(std::uint64_t scope) {
  if (scope == static_cast<std::uint64_t>(spv::Scope::Invocation)) return Reach::Invocation;
  return scope == static_cast<std::uint64_t>(spv::Scope::Subgroup) ? Reach::Subgroup : Reach::Workgroup;
}

// A set of SharedMemory. Relaxed semantics order nothing.
std::uint32_t ordered_memory(std::uint64_t semantics) {
  using Mask = spv::MemorySemanticsMask;
  const auto has = [&](Mask mask) { return (semantics & static_cast<std::uint64_t>(mask)) != 0; };
  const auto bit = [&](Mask mask, SharedMemory memory) { return has(mask) ? 1U << static_cast<unsigned>(memory) : 0; };
  if (!has(Mask::Acquire | Mask::Release | Mask::AcquireRelease | Mask::SequentiallyConsistent)) return 0;
  return bit(Mask::WorkgroupMemory, SharedMemory::Workgroup) | bit(Mask::UniformMemory, SharedMemory::Buffer) |
         bit(Mask::ImageMemory, SharedMemory::Image);
}

}  // namespace

bool Loader::lower_memory(const Instruction& instruction) {
  const auto operands = instruction.operands;
  switch (instruction.opcode) {
    case OpVariable: declare_variable(instruction); break;
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain: lower_access_chain(instruction); break;
    case OpLoad: {
      const Pointer from = pointer(operands[0]);
      require(from.pointee == instruction.type, "the result type is not the pointee");
      read(from);
      // Demotion changes this one input.
      if (from.storage == Storage::Input && world_ != nullptr && result_.size() == 1 &&
          decorations_.find(operands[0], spv::Decoration::BuiltIn) ==
              static_cast<std::uint32_t>(spv::BuiltIn::HelperInvocation)) {
        result_[0] = ask_world(WorldOp::IsHelper, {});
      }
      define(instruction, result_);
      break;
    }
    case OpStore: {
      const Pointer to = pointer(operands[0]);
      write(to, parts(operands[1], to.pointee));
      break;
    }
    case OpCopyMemory: {
      const Pointer to = pointer(operands[0]);
      const Pointer from = pointer(operands[1]);
      require(to.pointee == from.pointee, "the two pointees differ");
      read(from);
      write(to, result_);
      break;
    }
    case OpArrayLength: lower_array_length(instruction); break;
    case OpBitcast:
    case OpConvertPtrToU:
    case OpConvertUToPtr: lower_pointer_cast(instruction); break;
    case OpPtrEqual:
    case OpPtrNotEqual: lower_pointer_comparison(instruction); break;
    case OpControlBarrier:
    case OpMemoryBarrier: lower_barrier(instruction); break;
    case OpAtomicLoad: lower_atomic(instruction, AtomicKind::Load); break;
    case OpAtomicStore: lower_atomic(instruction, AtomicKind::Store); break;
    case OpAtomicExchange: lower_atomic(instruction, AtomicKind::Exchange); break;
    case OpAtomicCompareExchange: lower_atomic(instruction, AtomicKind::CompareExchange); break;
    case OpAtomicIIncrement:
    case OpAtomicIAdd: lower_atomic(instruction, AtomicKind::Combine, OpIAdd); break;
    case OpAtomicIDecrement:
    case OpAtomicISub: lower_atomic(instruction, AtomicKind::Combine, OpISub); break;
    case OpAtomicAnd: lower_atomic(instruction, AtomicKind::Combine, OpBitwiseAnd); break;
    case OpAtomicOr: lower_atomic(instruction, AtomicKind::Combine, OpBitwiseOr); break;
    case OpAtomicXor: lower_atomic(instruction, AtomicKind::Combine, OpBitwiseXor); break;
    case OpAtomicFAddEXT: lower_atomic(instruction, AtomicKind::Combine, OpFAdd); break;
    case OpAtomicSMin: lower_atomic(instruction, AtomicKind::Combine, OpExtInst, GLSLstd450SMin); break;
    case OpAtomicUMin: lower_atomic(instruction, AtomicKind::Combine, OpExtInst, GLSLstd450UMin); break;
    case OpAtomicSMax: lower_atomic(instruction, AtomicKind::Combine, OpExtInst, GLSLstd450SMax); break;
    case OpAtomicUMax: lower_atomic(instruction, AtomicKind::Combine, OpExtInst, GLSLstd450UMax); break;
    case OpAtomicFMinEXT: lower_atomic(instruction, AtomicKind::Combine, OpExtInst, GLSLstd450NMin); break;
    case OpAtomicFMaxEXT: lower_atomic(instruction, AtomicKind::Combine, OpExtInst, GLSLstd450NMax); break;
    default: return false;
  }
  return true;
}

Loader::Pointer Loader::pointer(Id id) const {
  const Value& found = value(id);
  const Type& type = types_[found.type];
  if (!type.is(OpTypePointer)) reject("%{} is not a pointer", id);
  Pointer made{.pointee = type.element, .storage = type.storage, .layout = found.layout};
  if (found.in_cells) {
    made.cell = found.first;
  } else {
    made.offset = parts_[found.first];
    if (!type.is_physical_pointer()) made.region = parts_[found.first + 1];
  }
  return made;
}

void Loader::define(const Instruction& instruction, const Pointer& pointer) {
  const Type& type = types_[instruction.type];
  require(type.is(OpTypePointer) && type.storage == pointer.storage && type.element == pointer.pointee,
          "the result type is not a pointer to what it reaches");
  if (pointer.cell) {
    return define(instruction.result, {.type = instruction.type, .first = *pointer.cell, .in_cells = true});
  }
  const std::array<Scalar, 2> both{pointer.offset, pointer.region};
  define(instruction, Parts(both).first(type.parts));
  if (has_explicit_layout(pointer.storage)) values_.back().layout = pointer.layout;
}

void Loader::lower_access_chain(const Instruction& instruction) {
  Pointer reached = pointer(instruction.operands[0]);
  auto indices = instruction.operands.subspan(1);
  if (instruction.opcode == OpPtrAccessChain || instruction.opcode == OpInBoundsPtrAccessChain) {
    require(!reached.cell, "the base is used before its definition");
    const std::uint32_t stride = has_explicit_layout(reached.storage)
                                     ? type_of(instruction.operands[0]).array_stride
                                     : static_cast<std::uint32_t>(types_[reached.pointee].natural_size);
    require(stride != 0, "the base's type has no ArrayStride");
    reached.offset = code_.index(reached.offset, integer(indices[0]), stride, any_index);
    indices = indices.subspan(1);
  }
  for (const Id index : indices) step_into(reached, index);
  define(instruction, reached);
}

void Loader::step_into(Pointer& pointer, Id index) {
  const Type& type = types_[pointer.pointee];
  const bool is_explicit = has_explicit_layout(pointer.storage);
  require(type.is(OpTypeStruct) || type.has_elements(), "it has too many indices");
  if (pointer.cell) {
    const std::uint64_t known = constant_integer(index);
    if (type.is(OpTypeStruct) || known < type.count) {
      const Component part = types_.component(pointer.pointee, known);
      *pointer.cell += static_cast<std::uint32_t>(part.first_part);
      pointer.pointee = part.type;
    } else {
      pointer = {type.element, pointer.storage, {}, std::nullopt, code_.word(nowhere), code_.word(nowhere)};
    }
  } else if (type.is(OpTypeStruct)) {
    const Member& member = types_.member(type, constant_integer(index));
    const auto offset =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(Types::offset(member, is_explicit), nowhere));
    pointer.offset = code_.index(pointer.offset, code_.word(1), offset, any_index);
    pointer.pointee = member.type;
    pointer.layout = member.layout;
  } else if (is_descriptor_array(pointer)) {
    const std::uint64_t* length = code_.constant_bits(pointer.offset);
    if (length == nullptr && type.count == 0) decline("a variable pointer to a runtime array of descriptors");
    pointer.region = code_.index(pointer.region, integer(index), 1, length ? *length : type.count);
    pointer.offset = code_.word(0);
    pointer.pointee = type.element;
  } else {
    // Robust access is judged by the descriptor's range alone.
    const bool is_physical = pointer.storage == Storage::PhysicalStorageBuffer;
    const bool is_robust =
        interface_.robust_buffers && (pointer.storage == Storage::Uniform || pointer.storage == Storage::StorageBuffer);
    std::uint32_t count = type.count;
    if (is_robust || type.is(OpTypeRuntimeArray)) count = is_physical ? any_index : any_natural_index;
    pointer.offset =
        code_.index(pointer.offset, integer(index), types_.stride(type, pointer.layout, is_explicit), count);
    pointer.pointee = type.element;
  }
}

Scalar Loader::access(Step step, const Pointer& pointer, std::uint64_t offset, Scalar value, Scalar comparator) {
  const bool is_atomic_load = step.kind == StepKind::Atomic && AtomicKind{step.variant} == AtomicKind::Load;
  const bool writes = step.kind != StepKind::Load && !is_atomic_load;
  require(!writes || pointer.storage != Storage::Input, "it writes to an input");
  step.physical = pointer.storage == Storage::PhysicalStorageBuffer;
  step.y = static_cast<std::uint32_t>(std::min<std::uint64_t>(offset, nowhere));
  step.kernel.cause = "uninitialised memory";
  if (world_ != nullptr && (has_explicit_layout(pointer.storage) || pointer.storage == Storage::Image)) {
    return access_world(step, pointer, value, comparator);
  }
  Scalar region = pointer.region;
  if (const std::uint64_t* known = step.physical ? nullptr : code_.constant_bits(region)) {
    step.x = static_cast<std::uint32_t>(*known);
    region = {};
    if (writes && step.x < program_.regions.size()) program_.regions[step.x].written = true;
  } else if (writes && !step.physical && pointer.storage != Storage::Function && pointer.storage != Storage::Private) {
    program_.writes_any_region = true;
  }
  if (pointer.storage != Storage::Function && pointer.storage != Storage::Private) {
    program_.narrowest_access = std::min(program_.narrowest_access, bytes_in_memory(step.type));
  }
  if (step.kind != StepKind::Store) return code_.produce(step, {pointer.offset, region, value, comparator});
  code_.emit(step, {pointer.offset, region, value});
  return {};
}

// Appends to result_.
void Loader::read(const Pointer& pointer) {
  if (pointer.cell) {
    for (std::uint32_t i = 0; i < types_[pointer.pointee].parts; ++i) result_.push_back(read_cell(*pointer.cell + i));
  } else if (pointer.storage == Storage::UniformConstant) {
    if (types_[pointer.pointee].is_array()) decline("a load of a whole array of images");
    result_.insert(result_.end(), types_[pointer.pointee].is(OpTypeSampledImage) ? 2 : 1, pointer.region);
  } else {
    for (const Leaf& leaf : types_.leaves(pointer.pointee, pointer.layout, has_explicit_layout(pointer.storage))) {
      result_.push_back(access({.kind = StepKind::Load, .type = leaf.type}, pointer, leaf.offset));
    }
  }
}

void Loader::write(const Pointer& pointer, Parts parts) {
  require(pointer.storage != Storage::Input && pointer.storage != Storage::UniformConstant,
          "its storage class is read-only");
  if (pointer.cell) {
    budget_.spend(parts.size());
    for (std::uint32_t i = 0; i < parts.size(); ++i) write_cell(*pointer.cell + i, parts[i]);
    return;
  }
  std::size_t next = 0;
  for (const Leaf& leaf : types_.leaves(pointer.pointee, pointer.layout, has_explicit_layout(pointer.storage))) {
    access({.kind = StepKind::Store, .type = leaf.type}, pointer, leaf.offset, parts[next++]);
  }
}

void Loader::lower_array_length(const Instruction& instruction) {
  const Pointer block = pointer(instruction.operands[0]);
  require(types_[block.pointee].is(OpTypeStruct) && !block.cell && block.storage != Storage::PhysicalStorageBuffer,
          "it needs a logical pointer to a block");
  const Member& member = types_.member(types_[block.pointee], instruction.operands[1]);
  require(types_[member.type].is(OpTypeRuntimeArray), "the member is not a runtime array");
  const Scalar start = code_.word(static_cast<std::uint32_t>(Types::offset(member, true)));
  const Scalar stride = code_.word(types_.stride(types_[member.type], {}, true));
  const Scalar size =
      world_ != nullptr ? query(block.region, Space::BufferSize, 0) : code_.extent(block.region, Region::size_extent);
  const Scalar end = compute(OpExtInst, ScalarType::Int32, {size, start}, GLSLstd450UMax);
  const Scalar length = compute(OpUDiv, ScalarType::Int32, {compute(OpISub, ScalarType::Int32, {end, start}), stride});
  define(instruction, {&length, 1});
}

// To arithmetic, a physical pointer is a 64-bit integer.
void Loader::lower_pointer_cast(const Instruction& instruction) {
  const Type& from = type_of(instruction.operands[0]);
  const Type& to = types_[instruction.type];
  for (const Type* type : {&from, &to}) {
    require(type->is_physical_pointer() || (type->is_scalar_or_vector() && is_integer(type->scalar)),
            "only physical pointers and integers convert to each other");
  }
  require(instruction.opcode == OpBitcast || (from.is_physical_pointer() == (instruction.opcode == OpConvertPtrToU) &&
                                              from.is_physical_pointer() != to.is_physical_pointer()),
          "it needs one pointer and one integer");
  const ArithmeticValue operand{parts(instruction.operands[0])};
  result_types_.assign(to.parts, to.scalar);
  if (from.scalar == to.scalar) {
    result_.assign(operand.parts.begin(), operand.parts.end());
  } else {
    const spv::Op opcode = instruction.opcode == OpBitcast ? OpBitcast : OpUConvert;
    const Status status = arithmetic_->lower({opcode, 0, {&operand, 1}, result_types_}, result_);
    if (!status) throw Refusal{status.error()};
  }
  define(instruction, result_);
}

void Loader::lower_pointer_comparison(const Instruction& instruction) {
  require(type_of(instruction.operands[0]).is(OpTypePointer), "the operands are not pointers");
  const Parts left = parts(instruction.operands[0]);
  const Parts right = parts(instruction.operands[1], value(instruction.operands[0]).type);
  Scalar same = code_.constant(ScalarType::Bool, 1);
  for (std::size_t i = 0; i < left.size(); ++i) {
    same = compute(OpLogicalAnd, ScalarType::Bool, {same, compute(OpIEqual, ScalarType::Bool, {left[i], right[i]})});
  }
  if (instruction.opcode == OpPtrNotEqual) same = compute(OpLogicalNot, ScalarType::Bool, {same});
  define(instruction, {&same, 1});
}

void Loader::lower_atomic(const Instruction& instruction, AtomicKind kind, spv::Op combine, std::uint32_t glsl) {
  const auto operands = instruction.operands;
  const Pointer place = pointer(operands[0]);
  const Type& type = types_[place.pointee];
  require(!place.cell && type.is_scalar() && type.scalar != ScalarType::Bool, "the pointee is not a number in memory");
  require(kind == AtomicKind::Store || instruction.type == place.pointee, "the result type is not the pointee");
  integer(operands[1]);
  integer(operands[2]);
  Step step{.kind = StepKind::Atomic, .type = type.scalar, .variant = static_cast<std::uint8_t>(kind)};
  if (kind == AtomicKind::Combine) step.kernel = value_or_refuse(arithmetic_->combiner(combine, glsl, type.scalar));
  Scalar operand = code_.constant(type.scalar, 1);
  Scalar comparator;
  if (kind == AtomicKind::CompareExchange) {
    require(type.is(OpTypeInt), "the pointee is not an integer");
    operand = parts(operands[4], place.pointee)[0];
    comparator = parts(operands[5], place.pointee)[0];
  } else if (operands.size() > 3) {
    operand = parts(operands[3], place.pointee)[0];
  }
  const Scalar before = access(step, place, 0, operand, comparator);
  if (kind != AtomicKind::Store) define(instruction, {&before, 1});
}

void Loader::lower_barrier(const Instruction& instruction) {
  const auto operands = instruction.operands;
  const bool waits = instruction.opcode == OpControlBarrier;
  const Reach execution = waits ? reach_of(constant_integer(operands[0])) : Reach::Invocation;
  const Reach memory = reach_of(constant_integer(operands[waits ? 1 : 0]));
  code_.emit({.kind = StepKind::Barrier,
              .variant = static_cast<std::uint8_t>(memory),
              .x = static_cast<std::uint32_t>(execution),
              .y = ordered_memory(constant_integer(operands.back()))});
}

}  // namespace lockstep::machine
