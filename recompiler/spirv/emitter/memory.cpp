#include "recompiler/spirv/emitter/memory.hpp"

#include <algorithm>

#include "recompiler/faults.hpp"
#include "recompiler/spirv/emitter/lanes.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep::spirv::emitter {
namespace {

using ir::Op;
using ir::Type;

constexpr std::uint64_t reserved_bytes = 4;

bool stores_bytes(Op op) { return op == Op::StoreGlobalBytes || op == Op::StoreSharedBytes; }
bool moves_bytes(Op op) { return stores_bytes(op) || op == Op::LoadGlobalBytes || op == Op::LoadSharedBytes; }
bool writes(Op op) { return ir::info(op).purity == ir::Purity::Effect; }

}  // namespace

Memory::Memory(ModuleWriter& module, const ir::Function& main, std::span<const ir::Value* const> accesses,
               const Shader& shader, CompiledShader& out)
    : module_(module),
      main_(main),
      shader_(shader),
      out_(out),
      next_spec_id_(static_cast<std::uint32_t>(shader.launch.user_sgprs.size())) {
  for (const ir::Value* access : accesses) {
    if (writes(access->op)) writes_.push_back(access);
    if (moves_bytes(access->op))
      byte_addresses_.insert(byte_addresses_.end(), {access->operand(0), access->operand(1)});
  }
  // A 64-bit atomic needs an aligned address to be aligned in the buffer too.
  const bool wide = has_wide_atomics(ir::Space::Global);
  std::uint64_t size = reserved_bytes;
  for (const Region& region : shader.regions) {
    if (wide) size += (size ^ region.address) & 4;
    out_.placements.push_back({.buffer = 0, .offset = size});
    size += region.size;
  }
  add_buffer(global_, wide ? size + (size & 4) : size, wide);
}

Status Memory::allocate_lds(FunctionWriter& code, Lanes& lanes, std::uint64_t free_bytes) {
  const Launch& launch = shader_.launch;
  const bool wide = has_wide_atomics(ir::Space::Shared);
  lds_.lds_words = launch.lds_bytes / 4;
  lds_.scope = spv::Scope::Workgroup;
  if (launch.lds_bytes <= free_bytes && !wide) {
    lds_.storage = spv::StorageClass::Workgroup;
    lds_.dwords = module_.workgroup_array(lds_.lds_words);
    const auto mixes_with_old_bits = [&](const ir::Value* value) {
      return value->op == Op::UpdateShared || (value->op == Op::StoreSharedBytes && partial_shape(*value));
    };
    if (std::ranges::any_of(writes_, mixes_with_old_bits)) clear_lds(code, lanes);
    if (module_.fault() == Fault::LdsBoundsUnchecked) lds_.lds_words = ~0U;
    return {};
  }
  std::uint32_t stride = lds_.lds_words + (wide ? lds_.lds_words & 1 : 0);
  const std::uint64_t groups = launch.group_count();
  if (groups > limits::case_memory_bytes / 4 / stride) {
    return unsupported("{} bytes of LDS do not fit the target, and a buffer for {} groups would pass {} bytes",
                       launch.lds_bytes, groups, limits::case_memory_bytes);
  }
  add_buffer(lds_, groups * stride * 4, wide);
  lds_.lds_base = code.u32(0);
  for (std::uint32_t axis = 0; axis < launch.groups.size(); ++axis) {
    const Id offset = code.word(spv::Op::OpIMul, {lanes.guest_group(axis), code.u32(stride)});
    lds_.lds_base = code.word(spv::Op::OpIAdd, {lds_.lds_base, offset});
    stride *= launch.groups[axis];
  }
  return {};
}

Id Memory::access(FunctionWriter& code, const ir::Value& value, std::span<const Id> operands, Id helper) {
  const bool in_lds = accesses_lds(value.op);
  const ir::Value& predicate = *value.operands().back();
  if ((in_lds && lds_.dwords == 0) || (predicate.is_constant() && predicate.immediate == 0)) {
    return value.type == Type::Void ? 0 : module_.constant(value.type, 0);
  }
  if (!in_lds && global_.translate == 0) global_.translate = module_.new_id();
  if (const auto shape = partial_shape(value)) return call_for_bytes(code, *shape, operands);

  Access dword(code, in_lds ? lds_ : global_, operands.front(), predicate.is_constant() ? 0 : operands.back());
  if (!writes(value.op)) return dword.load();
  if (helper != 0) return dword.update(helper, value.type, operands[1], operands[2]);
  if (value.type != Type::Void) {
    return dword.atomic(static_cast<ir::AtomicOp>(value.immediate), value.type, operands[1], operands[2]);
  }
  const Id data = operands[operands.size() - 2];
  if (stores_bytes(value.op) && value.immediate == ir::one_of_several_dwords) {
    dword.store_among_parts(data);
  } else {
    dword.store(data);
  }
  return 0;
}

void Memory::finish() {
  for (const auto& [shape, id] : byte_functions_) write_byte_function(shape, id);
  if (global_.translate != 0) write_translation();
}

bool Memory::has_wide_atomics(ir::Space space) const {
  return std::ranges::any_of(
      writes_, [&](const ir::Value* value) { return value->type == Type::U64 && ir::space_of(value->op) == space; });
}

void Memory::add_buffer(AddressSpace& space, std::uint64_t size, bool with_qwords) {
  const auto index = static_cast<std::uint32_t>(out_.buffer_sizes.size());
  out_.buffer_sizes.push_back(size);
  out_.interface.bindings.push_back({.binding = index, .buffer = index, .size = size});
  space.dwords = add_view(index, Type::U32);
  if (!with_qwords) return;
  module_.require(spv::Capability::Int64Atomics);
  space.qwords = add_view(index, Type::U64);
  for (const Id view : {space.dwords, space.qwords}) module_.decorate(view, spv::Decoration::Aliased);
}

Id Memory::add_view(std::uint32_t binding, Type element) {
  const Id array = module_.new_type(spv::Op::OpTypeRuntimeArray, {module_.type(element)});
  module_.decorate(array, spv::Decoration::ArrayStride, {ir::bit_width(element) / 8});
  const Id block = module_.new_type(spv::Op::OpTypeStruct, {array});
  module_.decorate(block, spv::Decoration::Block);
  module_.decorate_first_member(block, spv::Decoration::Offset, {0});
  module_.decorate_first_member(block, spv::Decoration::Coherent);
  const Id variable = module_.variable(spv::StorageClass::StorageBuffer, block);
  module_.decorate(variable, spv::Decoration::DescriptorSet, {0});
  module_.decorate(variable, spv::Decoration::Binding, {binding});
  return variable;
}

// A word of workgroup memory is undefined as a whole, and would stay so however many of its bytes were stored.
void Memory::clear_lds(FunctionWriter& code, Lanes& lanes) {
  const Launch& launch = shader_.launch;
  const Id first = code.word(spv::Op::OpShiftLeftLogical, {lanes.invocation(), code.u32(2)});
  const Variable done = code.variable(Type::U32);
  const Loop loop = code.begin_loop();
  const Id before = code.load(done);
  Access word(code, lds_, code.word(spv::Op::OpIAdd, {first, before}), 0);
  word.store(code.u32(0));
  const Id after = code.word(spv::Op::OpIAdd, {before, code.u32(4 * launch.waves_per_group() * launch.wave_size)});
  code.store(done, after);
  code.end_loop(loop, code.test(spv::Op::OpULessThan, {after, code.u32(launch.lds_bytes)}));
  emit_barrier(code, spv::Scope::Workgroup);
}

// Nothing for an access to a whole, aligned dword.
std::optional<Memory::Shape> Memory::partial_shape(const ir::Value& value) {
  if (!moves_bytes(value.op)) return std::nullopt;
  if (!alignment_) alignment_.emplace(main_, byte_addresses_, shader_.launch, module_.fault());
  const auto bytes = value.immediate == ir::one_of_several_dwords ? 4 : static_cast<std::uint32_t>(value.immediate);
  if (!accesses_lds(value.op) && bytes > 1 && alignment_->byte_in_dword(value, 1) != 0) {
    return Shape{false, stores_bytes(value.op), bytes, Reach::SkewedDwords};
  }
  const bool contained = alignment_->byte_in_dword(value, 0).value_or(3) + bytes <= 4;
  if (contained && bytes == 4) return std::nullopt;
  return Shape{accesses_lds(value.op), stores_bytes(value.op), bytes, contained ? Reach::OneDword : Reach::TwoDwords};
}

Id Memory::call_for_bytes(FunctionWriter& code, const Shape& shape, std::span<const Id> operands) {
  Id& function = byte_functions_[shape];
  if (function == 0) function = module_.new_id();
  Words words{function};
  words.insert(words.end(), operands.begin(), operands.end());
  if (shape.in_lds && lds_.lds_base != 0) words.push_back(lds_.lds_base);
  const Id result = code.op(spv::Op::OpFunctionCall, module_.type(shape.stores ? Type::Void : Type::U32), words);
  return shape.stores ? 0 : result;
}

// Its parameters are the operands of the IR's operation, and then the start of LDS if that is in a buffer.
void Memory::write_byte_function(const Shape& shape, Id id) {
  AddressSpace space = shape.in_lds ? lds_ : global_;
  std::vector<Type> parameters{shape.in_lds ? Type::U32 : Type::U64, Type::U32};
  if (shape.stores) parameters.push_back(Type::U32);
  const std::size_t predicate = parameters.size();
  parameters.push_back(Type::Bool);
  if (space.lds_base != 0) parameters.push_back(Type::U32);

  FunctionWriter code(module_, id, shape.stores ? Type::Void : Type::U32, parameters);
  if (space.lds_base != 0) space.lds_base = code.parameter(predicate + 1);
  const ByteRun run{code.parameter(0), code.parameter(1), code.parameter(predicate), shape.bytes, shape.reach};
  if (shape.stores) store_bytes(code, space, run, code.parameter(2));
  code.finish(shape.stores ? 0 : load_bytes(code, space, run));
}

// Gives the index of the word at an address, or 0 outside every region.
void Memory::write_translation() {
  FunctionWriter function(module_, global_.translate, Type::U32, std::array{Type::U64});
  const Id address = function.parameter(0);
  const Id low = function.word(spv::Op::OpUConvert, {address});
  Id offset = function.u32(0);
  for (std::size_t i = 0; i < shader_.regions.size(); ++i) {
    const Region& region = shader_.regions[i];
    const Id distance = function.op(spv::Op::OpISub, Type::U64, {address, region_state(Type::U64, region.address)});
    const Id inside = function.test(spv::Op::OpULessThan, {distance, region_state(Type::U64, region.size)});
    const auto shift = static_cast<std::uint32_t>(out_.placements[i].offset - region.address);
    offset = function.word(spv::Op::OpSelect,
                           {inside, function.word(spv::Op::OpIAdd, {low, region_state(Type::U32, shift)}), offset});
  }
  function.finish(function.word(spv::Op::OpShiftRightLogical, {offset, function.u32(2)}));
}

// Where a region lies is state, like the user data, so the module's code does not depend on it.
Id Memory::region_state(Type type, std::uint64_t bits) {
  out_.interface.spec_constants.push_back({.id = next_spec_id_, .bits = bits, .size = type == Type::U64 ? 8U : 4U});
  return module_.spec_constant(next_spec_id_++, bits, type);
}

}  // namespace lockstep::spirv::emitter
