#include "recompiler/spirv/emitter/writer.hpp"

#include <algorithm>
#include <string_view>
#include <utility>

#include "recompiler/faults.hpp"
#include "recompiler/ir/op_info.hpp"

namespace lockstep::spirv::emitter {
namespace {

constexpr std::uint32_t version_1_3 = 0x00010300;

void append(Words& out, spv::Op opcode, Operands first, std::span<const std::uint32_t> rest = {}) {
  out.push_back(static_cast<std::uint32_t>(1 + first.size() + rest.size()) << spv::WordCountShift | literal(opcode));
  for (const std::uint32_t word : first) out.push_back(word);
  for (const std::uint32_t word : rest) out.push_back(word);
}

void append_number(Words& out, spv::Op opcode, Operands first, ir::Type scalar, std::uint64_t bits) {
  const std::array words{static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32)};
  append(out, opcode, first, std::span{words}.first(ir::bit_width(scalar) / 32));
}

Words string_literal(std::string_view text) {
  Bytes bytes(text.size() + 1);
  std::ranges::copy(text, bytes.begin());
  return to_words(bytes);
}

}  // namespace

void ModuleWriter::require(spv::Capability capability) {
  if (std::ranges::find(capabilities_, capability) == capabilities_.end()) capabilities_.push_back(capability);
}

void ModuleWriter::decorate(Id target, spv::Decoration decoration, Operands literals) {
  append(decorations_, spv::Op::OpDecorate, {target, literal(decoration)}, literals);
}

void ModuleWriter::decorate_first_member(Id structure, spv::Decoration decoration, Operands literals) {
  append(decorations_, spv::Op::OpMemberDecorate, {structure, 0, literal(decoration)}, literals);
}

Id ModuleWriter::type(ir::Type scalar) {
  Id& id = scalars_[static_cast<std::size_t>(scalar)];
  if (id != 0) return id;
  if (scalar == ir::Type::U64) require(spv::Capability::Int64);
  if (scalar == ir::Type::F64) require(spv::Capability::Float64);
  if (scalar == ir::Type::Void || scalar == ir::Type::Bool) {
    id = new_type(scalar == ir::Type::Void ? spv::Op::OpTypeVoid : spv::Op::OpTypeBool, {});
  } else if (scalar == ir::Type::Quad) {
    id = vector_type(4);
  } else if (ir::is_float(scalar)) {
    id = new_type(spv::Op::OpTypeFloat, {ir::bit_width(scalar)});
  } else {
    id = new_type(spv::Op::OpTypeInt, {ir::bit_width(scalar), 0});
  }
  return id;
}

Id ModuleWriter::composite_type(spv::Op opcode, std::span<const std::uint32_t> operands) {
  key_.clear();
  append(key_, opcode, {}, operands);
  Id& id = composites_[key_];
  if (id == 0) {
    id = new_id();
    append(globals_, opcode, {id}, operands);
  }
  return id;
}

Id ModuleWriter::vector_type(std::uint32_t count) {
  return composite_type(spv::Op::OpTypeVector, Operands{type(ir::Type::U32), count});
}

Id ModuleWriter::pointer_type(spv::StorageClass storage, Id pointee) {
  return composite_type(spv::Op::OpTypePointer, Operands{literal(storage), pointee});
}

Id ModuleWriter::new_type(spv::Op opcode, Operands operands) {
  const Id id = new_id();
  append(globals_, opcode, {id}, operands);
  return id;
}

Id ModuleWriter::constant(ir::Type scalar, std::uint64_t bits) {
  Id& id = constants_[static_cast<std::size_t>(scalar)][bits];
  if (id != 0) return id;
  const Id type_id = type(scalar);
  id = new_id();
  if (scalar == ir::Type::Bool) {
    append(globals_, bits != 0 ? spv::Op::OpConstantTrue : spv::Op::OpConstantFalse, {type_id, id});
  } else if (scalar == ir::Type::Quad) {
    append(globals_, spv::Op::OpConstantNull, {type_id, id});
  } else {
    if (fault_ == Fault::F64ConstantWrongWidth && scalar == ir::Type::F64 && bits == 0x3ff0'0000'0000'0000)
      scalar = ir::Type::F32;
    append_number(globals_, spv::Op::OpConstant, {type_id, id}, scalar, bits);
  }
  return id;
}

Id ModuleWriter::spec_constant(std::uint32_t spec_id, std::uint64_t bits, ir::Type scalar) {
  const Id id = new_id();
  append_number(globals_, spv::Op::OpSpecConstant, {type(scalar), id}, scalar, bits);
  decorate(id, spv::Decoration::SpecId, {spec_id});
  return id;
}

Id ModuleWriter::variable(spv::StorageClass storage, Id pointee) {
  const Id id = new_id();
  append(globals_, spv::Op::OpVariable, {pointer_type(storage, pointee), id, literal(storage)});
  return id;
}

Id ModuleWriter::workgroup_array(std::uint32_t words) {
  const Id array = composite_type(spv::Op::OpTypeArray, Operands{type(ir::Type::U32), constant(ir::Type::U32, words)});
  return variable(spv::StorageClass::Workgroup, array);
}

Id ModuleWriter::built_in(spv::BuiltIn which, Id pointee) {
  Id& id = built_ins_[which];
  if (id == 0) {
    id = variable(spv::StorageClass::Input, pointee);
    decorate(id, spv::Decoration::BuiltIn, {literal(which)});
    inputs_.push_back(id);
  }
  return id;
}

Id ModuleWriter::glsl_instructions() {
  if (glsl_ == 0) glsl_ = new_id();
  return glsl_;
}

Words ModuleWriter::finish(Id entry, std::uint32_t invocations) const {
  Words out{spv::MagicNumber, version_1_3, 0, bound_, 0};
  for (const spv::Capability capability : capabilities_) append(out, spv::Op::OpCapability, {literal(capability)});
  if (glsl_ != 0) append(out, spv::Op::OpExtInstImport, {glsl_}, string_literal("GLSL.std.450"));
  append(out, spv::Op::OpMemoryModel, {literal(spv::AddressingModel::Logical), literal(spv::MemoryModel::GLSL450)});
  Words name_and_inputs = string_literal("main");
  name_and_inputs.insert(name_and_inputs.end(), inputs_.begin(), inputs_.end());
  append(out, spv::Op::OpEntryPoint, {literal(spv::ExecutionModel::GLCompute), entry}, name_and_inputs);
  append(out, spv::Op::OpExecutionMode, {entry, literal(spv::ExecutionMode::LocalSize), invocations, 1, 1});
  out.reserve(out.size() + size());
  for (const Words* section : {&decorations_, &globals_}) out.insert(out.end(), section->begin(), section->end());
  for (const Words& part : functions_) out.insert(out.end(), part.begin(), part.end());
  return out;
}

FunctionWriter::FunctionWriter(ModuleWriter& module, Id id, ir::Type result, std::span<const ir::Type> parameters,
                               spv::FunctionControlMask control)
    : module_(module) {
  head_.reserve(32);
  body_.reserve(512);  // most helpers fit
  Words signature{module_.type(result)};
  for (const ir::Type type : parameters) signature.push_back(module_.type(type));
  const Id function_type = module_.composite_type(spv::Op::OpTypeFunction, signature);
  append(head_, spv::Op::OpFunction, {signature.front(), id, literal(control), function_type});
  for (const ir::Type type : parameters) {
    parameters_.push_back(module_.new_id());
    append(head_, spv::Op::OpFunctionParameter, {module_.type(type), parameters_.back()});
  }
  block_ = module_.new_id();
  append(head_, spv::Op::OpLabel, {block_});
}

Id FunctionWriter::op(spv::Op opcode, Id type, std::span<const std::uint32_t> operands) {
  const Id id = module_.new_id();
  append(body_, opcode, {type, id}, operands);
  return id;
}

Id FunctionWriter::pack(Operands low_and_high) {
  return op(spv::Op::OpBitcast, ir::Type::U64,
            {op(spv::Op::OpCompositeConstruct, module_.vector_type(2), low_and_high)});
}

Id FunctionWriter::word_pointer(spv::StorageClass storage, Operands base_and_indices) {
  return op(spv::Op::OpAccessChain, module_.pointer_type(storage, module_.type(ir::Type::U32)), base_and_indices);
}

void FunctionWriter::effect(spv::Op opcode, Operands operands) { append(body_, opcode, operands); }

Variable FunctionWriter::variable(ir::Type type) {
  const Id pointer = module_.pointer_type(spv::StorageClass::Function, module_.type(type));
  const Id id = module_.new_id();
  append(head_, spv::Op::OpVariable, {pointer, id, literal(spv::StorageClass::Function), module_.constant(type, 0)});
  return {id, type};
}

Selection FunctionWriter::begin_if(Id condition) {
  const Id taken = module_.new_id();
  Selection selection{block_, module_.new_id()};
  effect(spv::Op::OpSelectionMerge, {selection.merge, literal(spv::SelectionControlMask::MaskNone)});
  effect(spv::Op::OpBranchConditional, {condition, taken, selection.merge});
  selection.false_label_at = body_.size() - 1;
  begin_block(taken);
  return selection;
}

void FunctionWriter::begin_else(Selection selection) {
  effect(spv::Op::OpBranch, {selection.merge});
  begin_block(module_.new_id());
  body_[selection.false_label_at] = block_;
}

void FunctionWriter::end_if(Selection selection) {
  effect(spv::Op::OpBranch, {selection.merge});
  begin_block(selection.merge);
}

Id FunctionWriter::end_if_or_zero(Selection selection, Id if_taken, ir::Type type) {
  const Id taken = block_;
  end_if(selection);
  const Id otherwise = module_.fault() == Fault::PhiInputNotDominating ? if_taken : module_.constant(type, 0);
  return op(spv::Op::OpPhi, type, {if_taken, taken, otherwise, selection.header});
}

Loop FunctionWriter::begin_loop() {
  const Loop loop{module_.new_id(), module_.new_id(), module_.new_id()};
  const Id body = module_.new_id();
  effect(spv::Op::OpBranch, {loop.header});
  begin_block(loop.header);
  effect(spv::Op::OpLoopMerge, {loop.merge, loop.latch, literal(spv::LoopControlMask::MaskNone)});
  effect(spv::Op::OpBranch, {body});
  begin_block(body);
  return loop;
}

void FunctionWriter::end_loop(Loop loop, Id again) {
  effect(spv::Op::OpBranch, {loop.latch});
  begin_block(loop.latch);
  effect(spv::Op::OpBranchConditional, {again, loop.header, loop.merge});
  begin_block(loop.merge);
}

void FunctionWriter::finish(Id result) {
  if (result == 0) {
    effect(spv::Op::OpReturn, {});
  } else {
    effect(spv::Op::OpReturnValue, {result});
  }
  effect(spv::Op::OpFunctionEnd, {});
  module_.add_function_part(std::move(head_));
  module_.add_function_part(std::move(body_));
}

void FunctionWriter::begin_block(Id label) {
  block_ = label;
  effect(spv::Op::OpLabel, {label});
}

}  // namespace lockstep::spirv::emitter
