#include "fuzz/modules/builder.hpp"

#include <algorithm>

namespace lockstep::fuzz::modules {
namespace {

Words string_words(std::string_view text) {
  Bytes bytes(text.size() + 1);
  std::ranges::copy(text, bytes.begin());
  return to_words(bytes);
}

void extend(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

}  // namespace

void append(Words& code, Op opcode, const Words& operands, const Words& more) {
  code.push_back(literal(1 + operands.size() + more.size()) << spv::WordCountShift | literal(opcode));
  extend(code, operands);
  extend(code, more);
}

Id Builder::glsl_instructions() {
  if (glsl_ == 0) glsl_ = new_id();
  return glsl_;
}

Id Builder::type(Op opcode, const Words& operands) {
  Words key;
  append(key, opcode, operands);
  Id& id = shared_[key];
  if (id == 0) id = new_type(opcode, operands);
  return id;
}

Id Builder::new_type(Op opcode, const Words& operands) {
  const Id id = new_id();
  append(globals_, opcode, {id}, operands);
  return id;
}

Id Builder::constant(Op opcode, Id type, const Words& operands) {
  Words key;
  append(key, opcode, {type}, operands);
  Id& id = shared_[key];
  if (id == 0) id = new_constant(opcode, type, operands);
  return id;
}

Id Builder::new_constant(Op opcode, Id type, const Words& operands) {
  const Id id = new_id();
  append(globals_, opcode, {type, id}, operands);
  return id;
}

Id Builder::variable(spv::StorageClass storage, Id pointee, const Words& initializer) {
  const Id id = new_id();
  append(globals_, Op::OpVariable, {pointer_type(storage, pointee), id, literal(storage)}, initializer);
  if (storage == spv::StorageClass::Input || version_ >= spirv_1_5) interface_.push_back(id);
  return id;
}

Id Builder::invocation_index() {
  if (invocation_index_ == 0) {
    invocation_index_ = variable(spv::StorageClass::Input, word_type());
    decorate(invocation_index_, spv::Decoration::BuiltIn, {literal(spv::BuiltIn::LocalInvocationIndex)});
  }
  return invocation_index_;
}

Id Builder::word_buffer(std::uint32_t set, std::uint32_t binding) {
  const Id array = new_type(Op::OpTypeRuntimeArray, {word_type()});
  decorate(array, spv::Decoration::ArrayStride, {4});
  const Id block = new_type(Op::OpTypeStruct, {array});
  decorate(block, version_ >= spirv_1_3 ? spv::Decoration::Block : spv::Decoration::BufferBlock);
  set_offset(block, 0, 0);
  const Id id = variable(buffer_storage(), block);
  bind(id, set, binding);
  return id;
}

spv::StorageClass Builder::buffer_storage() const {
  return version_ >= spirv_1_3 ? spv::StorageClass::StorageBuffer : spv::StorageClass::Uniform;
}

void Builder::bind(Id variable, std::uint32_t set, std::uint32_t binding) {
  decorate(variable, spv::Decoration::DescriptorSet, {set});
  decorate(variable, spv::Decoration::Binding, {binding});
}

void Builder::decorate(Id target, spv::Decoration decoration, const Words& literals) {
  append(decorations_, Op::OpDecorate, {target, literal(decoration)}, literals);
}

void Builder::decorate_through_group(Id target, spv::Decoration decoration) {
  Group& group = groups_[decoration];
  if (group.id == 0) group.id = new_id();
  group.targets.push_back(target);
}

void Builder::set_offset(Id structure, std::uint32_t member, std::uint32_t offset) {
  append(decorations_, Op::OpMemberDecorate, {structure, member, literal(spv::Decoration::Offset), offset});
}

void Builder::name(Id target, std::string_view text) { append(names_, Op::OpName, {target}, string_words(text)); }

Id Builder::source_file() {
  if (source_file_ == 0) source_file_ = new_id();
  return source_file_;
}

Words Builder::finish(Id entry, std::uint32_t invocations) const {
  Words out{spv::MagicNumber, version_, 0, bound_, 0};
  for (const spv::Capability capability : capabilities_) append(out, Op::OpCapability, {literal(capability)});
  if (glsl_ != 0) append(out, Op::OpExtInstImport, {glsl_}, string_words("GLSL.std.450"));
  append(out, Op::OpMemoryModel, {literal(spv::AddressingModel::Logical), literal(spv::MemoryModel::GLSL450)});
  Words name_and_interface = string_words("main");
  extend(name_and_interface, interface_);
  append(out, Op::OpEntryPoint, {literal(spv::ExecutionModel::GLCompute), entry}, name_and_interface);
  append(out, Op::OpExecutionMode, {entry, literal(spv::ExecutionMode::LocalSize), invocations, 1, 1});
  if (source_file_ != 0) append(out, Op::OpString, {source_file_}, string_words("generated.comp"));
  extend(out, names_);
  extend(out, decorations_);
  for (const auto& [decoration, group] : groups_) {
    append(out, Op::OpDecorate, {group.id, literal(decoration)});
    append(out, Op::OpDecorationGroup, {group.id});
    append(out, Op::OpGroupDecorate, {group.id}, group.targets);
  }
  extend(out, globals_);
  extend(out, functions_);
  return out;
}

}  // namespace lockstep::fuzz::modules
