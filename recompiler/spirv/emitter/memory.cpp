#include "recompiler/spirv/emitter/memory.hpp"

#include "recompiler/spirv/emitter/lanes.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep::spirv::emitter {
namespace {

using ir::Op;

constexpr std::uint64_t reserved_bytes = 4;

spv::Op atomic_instruction(ir::AtomicOp op) {
  switch (op) {
    case ir::AtomicOp::Exchange: return spv::Op::OpAtomicExchange;
    case ir::AtomicOp::CompareExchange: return spv::Op::OpAtomicCompareExchange;
    case ir::AtomicOp::Add: return spv::Op::OpAtomicIAdd;
    case ir::AtomicOp::Sub: return spv::Op::OpAtomicISub;
    case ir::AtomicOp::SMin: return spv::Op::OpAtomicSMin;
    case ir::AtomicOp::UMin: return spv::Op::OpAtomicUMin;
    case ir::AtomicOp::SMax: return spv::Op::OpAtomicSMax;
    case ir::AtomicOp::UMax: return spv::Op::OpAtomicUMax;
    case ir::AtomicOp::And: return spv::Op::OpAtomicAnd;
    case ir::AtomicOp::Or: return spv::Op::OpAtomicOr;
    case ir::AtomicOp::Xor: return spv::Op::OpAtomicXor;
  }
  return spv::Op::OpNop;
}

bool is_load(Op op) { return op == Op::LoadScalar || op == Op::LoadGlobal || op == Op::LoadShared; }

}  // namespace

Memory::Memory(FunctionWriter& code, const Shader& shader, CompiledShader& out)
    : code_(code),
      shader_(shader),
      out_(out),
      next_spec_id_(static_cast<std::uint32_t>(shader.launch.user_sgprs.size())) {
  std::uint64_t size = reserved_bytes;
  for (const Region& region : shader.regions) {
    out_.placements.push_back({.buffer = 0, .offset = size});
    size += region.size;
  }
  global_.variable = add_buffer(size);
}

Status Memory::allocate_lds(Lanes& lanes, std::uint64_t free_bytes) {
  const Launch& launch = shader_.launch;
  const std::uint32_t words = launch.lds_bytes / 4;
  lds_.scope = spv::Scope::Workgroup;
  if (launch.lds_bytes <= free_bytes) {
    lds_.storage = spv::StorageClass::Workgroup;
    lds_.variable = code_.module().workgroup_array(words);
    return {};
  }
  const std::uint64_t groups = std::uint64_t{launch.groups[0]} * launch.groups[1] * launch.groups[2];
  if (groups > limits::case_memory_bytes / launch.lds_bytes) {
    return unsupported("{} bytes of LDS do not fit the target, and a buffer for {} groups would pass {} bytes",
                       launch.lds_bytes, groups, limits::case_memory_bytes);
  }
  lds_.variable = add_buffer(groups * words * 4);
  lds_base_ = code_.u32(0);
  std::uint32_t stride = words;
  for (std::uint32_t axis = 0; axis < launch.groups.size(); ++axis) {
    const Id offset = code_.word(spv::Op::OpIMul, {lanes.guest_group(axis), code_.u32(stride)});
    lds_base_ = code_.word(spv::Op::OpIAdd, {lds_base_, offset});
    stride *= launch.groups[axis];
  }
  return {};
}

Id Memory::access(const ir::Value& value, std::span<const Id> operands) {
  return accesses_lds(value.op) ? access_lds(value, operands) : access_global(value, operands);
}

// Gives the index of the word at an address, or 0 outside every region.
void Memory::finish() {
  if (translate_ == 0) return;
  FunctionWriter function(code_.module(), translate_, ir::Type::U32, std::array{ir::Type::U64});
  const Id address = function.parameter(0);
  const Id low = function.word(spv::Op::OpUConvert, {address});
  Id offset = function.u32(0);
  for (std::size_t i = 0; i < shader_.regions.size(); ++i) {
    const Region& region = shader_.regions[i];
    const Id distance =
        function.op(spv::Op::OpISub, ir::Type::U64, {address, region_state(ir::Type::U64, region.address)});
    const Id inside = function.test(spv::Op::OpULessThan, {distance, region_state(ir::Type::U64, region.size)});
    const auto shift = static_cast<std::uint32_t>(out_.placements[i].offset - region.address);
    offset = function.word(spv::Op::OpSelect,
                           {inside, function.word(spv::Op::OpIAdd, {low, region_state(ir::Type::U32, shift)}), offset});
  }
  function.finish(function.word(spv::Op::OpShiftRightLogical, {offset, function.u32(2)}));
}

// Where a region lies is state, like the user data, so the module's code does not depend on it.
Id Memory::region_state(ir::Type type, std::uint64_t bits) {
  out_.interface.spec_constants.push_back({.id = next_spec_id_, .bits = bits, .size = type == ir::Type::U64 ? 8U : 4U});
  return code_.module().spec_constant(next_spec_id_++, bits, type);
}

Id Memory::add_buffer(std::uint64_t size) {
  const auto index = static_cast<std::uint32_t>(out_.buffer_sizes.size());
  out_.buffer_sizes.push_back(size);
  out_.interface.bindings.push_back({.binding = index, .buffer = index, .size = size});

  ModuleWriter& module = code_.module();
  const Id array = module.new_type(spv::Op::OpTypeRuntimeArray, {module.type(ir::Type::U32)});
  module.decorate(array, spv::Decoration::ArrayStride, {4});
  const Id block = module.new_type(spv::Op::OpTypeStruct, {array});
  module.decorate(block, spv::Decoration::Block);
  module.decorate_first_member(block, spv::Decoration::Offset, {0});
  module.decorate_first_member(block, spv::Decoration::Coherent);
  const Id variable = module.variable(spv::StorageClass::StorageBuffer, block);
  module.decorate(variable, spv::Decoration::DescriptorSet, {0});
  module.decorate(variable, spv::Decoration::Binding, {index});
  return variable;
}

Id Memory::access_global(const ir::Value& value, std::span<const Id> operands) {
  if (translate_ == 0) translate_ = code_.module().new_id();
  Id index = code_.word(spv::Op::OpFunctionCall, {translate_, operands.front()});
  const ir::Value& predicate = *value.operands().back();
  if (!predicate.is_constant() || predicate.immediate == 0) {
    index = code_.word(spv::Op::OpSelect, {operands.back(), index, code_.u32(0)});
  }
  if (is_load(value.op)) return access_word(global_, index, value, operands);
  return access_word_if(code_.test(spv::Op::OpINotEqual, {index, code_.u32(0)}), global_, index, value, operands);
}

Id Memory::access_lds(const ir::Value& value, std::span<const Id> operands) {
  if (lds_.variable == 0) return code_.u32(0);
  const Id word = code_.word(spv::Op::OpShiftRightLogical, {operands.front(), code_.u32(2)});
  const Id inside = code_.test(spv::Op::OpULessThan, {word, code_.u32(shader_.launch.lds_bytes / 4)});
  const Id index = lds_base_ == 0 ? word : code_.word(spv::Op::OpIAdd, {lds_base_, word});
  return access_word_if(code_.test(spv::Op::OpLogicalAnd, {operands.back(), inside}), lds_, index, value, operands);
}

Id Memory::access_word(const Space& space, Id index, const ir::Value& value, std::span<const Id> operands) {
  const Id pointer = space.storage == spv::StorageClass::Workgroup
                         ? code_.word_pointer(space.storage, {space.variable, index})
                         : code_.word_pointer(space.storage, {space.variable, code_.u32(0), index});
  if (is_load(value.op)) return code_.word(spv::Op::OpLoad, {pointer});
  if (value.type == ir::Type::Void) {
    code_.effect(spv::Op::OpStore, {pointer, operands[1]});
    return 0;
  }
  const spv::Op opcode = atomic_instruction(static_cast<ir::AtomicOp>(value.immediate));
  const Id scope = code_.u32(literal(space.scope));
  const Id relaxed = code_.u32(literal(spv::MemorySemanticsMask::MaskNone));
  if (opcode != spv::Op::OpAtomicCompareExchange) return code_.word(opcode, {pointer, scope, relaxed, operands[1]});
  return code_.word(opcode, {pointer, scope, relaxed, relaxed, operands[1], operands[2]});
}

Id Memory::access_word_if(Id condition, const Space& space, Id index, const ir::Value& value,
                          std::span<const Id> operands) {
  const Selection selection = code_.begin_if(condition);
  const Id result = access_word(space, index, value, operands);
  if (result != 0) return code_.end_if_or_zero(selection, result);
  code_.end_if(selection);
  return 0;
}

}  // namespace lockstep::spirv::emitter
