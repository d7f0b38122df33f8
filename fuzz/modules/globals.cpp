#include "fuzz/modules/globals.hpp"

#include "fuzz/programs/values.hpp"

namespace lockstep::fuzz::modules {
namespace {

constexpr unsigned input_sets = 3;

std::uint64_t truncated(Type type, std::uint64_t bits) {
  if (type == Type::Bool) return bits & 1;
  return type == Type::U64 ? bits : bits & ((std::uint64_t{1} << bit_width(type)) - 1);
}

Words number_words(Type type, std::uint64_t bits) {
  if (type == Type::U64) return {literal(bits), literal(bits >> 32)};
  return {literal(truncated(type, bits))};
}

}  // namespace

std::uint32_t bit_width(Type type) {
  return type == Type::U8 ? 8 : type == Type::U16 ? 16 : type == Type::U64 ? 64 : 32;
}

Globals::Globals(Choices& source) : choices(source), plan(make_plan(source)), builder(plan.version) {
  output_ = new_buffer(true);
  input_ = new_buffer(false);
}

Facts& Globals::facts(Id id) {
  if (id >= facts_.size()) facts_.resize(id + 1);
  return facts_[id];
}

Id Globals::type(Type type) {
  const Id word = builder.word_type();
  switch (type) {
    case Type::Bool: return builder.type(Op::OpTypeBool);
    case Type::I32: return builder.type(Op::OpTypeInt, {32, 1});
    case Type::F32: return builder.type(Op::OpTypeFloat, {32});
    case Type::Vector: return builder.type(Op::OpTypeVector, {word, 4});
    case Type::Record: return builder.type(Op::OpTypeStruct, Words(4, word));
    case Type::Other: return builder.type(Op::OpTypeVoid);
    case Type::U8: builder.require(spv::Capability::Int8); break;
    case Type::U16: builder.require(spv::Capability::Int16); break;
    case Type::U64: builder.require(spv::Capability::Int64); break;
    case Type::U32: break;
  }
  return builder.type(Op::OpTypeInt, {bit_width(type), 0});
}

Id Globals::array_type(std::uint32_t length) {
  return builder.type(Op::OpTypeArray, {builder.word_type(), builder.word(length)});
}

Type Globals::any_type() {
  return choices.one_in(3) ? choices.pick({Type::Bool, Type::F32, Type::Vector, Type::Record}) : any_integer();
}

Id Globals::known(Id id, Type type) {
  facts(id) = {.type = type, .fixed = true, .visible = true};
  return id;
}

Id Globals::constant(Type scalar, std::uint64_t bits) {
  const Id type_id = type(scalar);
  Op opcode = (bits & 1) != 0 ? Op::OpConstantTrue : Op::OpConstantFalse;
  Words operands;
  if (scalar != Type::Bool) {
    opcode = Op::OpConstant;
    operands = number_words(scalar, bits);
  }
  const bool again = plan.duplicate_constants && choices.one_in(4);
  return known(again ? builder.new_constant(opcode, type_id, operands) : builder.constant(opcode, type_id, operands),
               scalar);
}

// The default in the module differs from the value in the interface, so that taking the wrong one shows.
Id Globals::setting(Type scalar, std::uint64_t bits) {
  if (!plan.specialization) return constant(scalar, bits);
  const Id type_id = type(scalar);
  const Op opposite = (bits & 1) != 0 ? Op::OpSpecConstantFalse : Op::OpSpecConstantTrue;
  const Id id = scalar == Type::Bool
                    ? builder.new_constant(opposite, type_id)
                    : builder.new_constant(Op::OpSpecConstant, type_id, number_words(scalar, bits ^ 1));
  std::vector<spirv::SpecConstant>& values = case_.interface.spec_constants;
  const std::uint32_t number = values.empty() ? choices.below(3) : values.back().id + choices.between(1, 3);
  builder.decorate(id, spv::Decoration::SpecId, {number});
  values.push_back({number, truncated(scalar, bits), bit_width(scalar) / 8});
  name_sometimes(id);
  return known(id, scalar);
}

std::uint32_t Globals::any_word() {
  switch (choices.below(4)) {
    case 0: return choices.below(8);
    case 1: return edge_value(choices, rdna::OperandType::B32);
    case 2: return choices.pick({0x7fc00000U, 0xffc12345U, 0x7f800000U, 0x3f800000U, 0x80000000U});
    default: return choices.word();
  }
}

Id Globals::constant_expression() {
  const Op opcode = choices.pick({Op::OpIAdd, Op::OpIMul, Op::OpISub, Op::OpBitwiseXor});
  const Words operands{literal(opcode), setting(Type::U32, any_word()), word(any_word())};
  return known(builder.new_constant(Op::OpSpecConstantOp, builder.word_type(), operands), Type::U32);
}

Id Globals::any_constant(Type wanted) {
  const Id type_id = type(wanted);
  if (choices.one_in(12)) return known(builder.constant(Op::OpConstantNull, type_id), wanted);
  const bool expression = plan.constant_expressions && choices.one_in(3);
  if (wanted == Type::Vector || wanted == Type::Record) {
    Words parts(4);
    for (Id& part : parts) part = expression ? setting(Type::U32, any_word()) : word(any_word());
    const Op opcode = expression ? Op::OpSpecConstantComposite : Op::OpConstantComposite;
    return known(builder.new_constant(opcode, type_id, parts), wanted);
  }
  if (wanted == Type::U32 && expression) return constant_expression();
  std::uint64_t bits = any_word();
  if (wanted == Type::U64) bits |= std::uint64_t{any_word()} << 32;
  return choices.one_in(2) ? setting(wanted, bits) : constant(wanted, bits);
}

void Globals::add_unused_constants() {
  for (std::uint32_t left = choices.between(1, 6); left > 0; --left) {
    any_constant(any_type());
    // Each layer is all that keeps the one inside it alive.
    Id type_id = builder.word_type();
    Id id = builder.new_constant(Op::OpConstant, type_id, {choices.word()});
    for (std::uint32_t layers = choices.below(4); layers > 0; --layers) {
      name_sometimes(id);
      type_id = builder.type(Op::OpTypeStruct, {type_id, builder.word_type()});
      id = builder.new_constant(Op::OpConstantComposite, type_id, {id, word(any_word())});
    }
    decorate_sometimes(id, spv::Decoration::RelaxedPrecision);
    name_sometimes(id);
  }
}

spirv::Binding Globals::add_binding(spirv::BindingKind kind, std::uint32_t words) {
  const std::uint32_t index = literal(case_.buffer_sizes.size());
  case_.buffer_sizes.push_back(std::uint64_t{4} * words);
  const std::uint32_t set = index < 2 ? 0 : choices.below(2);
  return case_.interface.bindings.emplace_back(
      spirv::Binding{.set = set, .binding = index, .kind = kind, .buffer = index, .size = case_.buffer_sizes.back()});
}

Id Globals::new_buffer(bool writable) {
  const spirv::Binding place =
      add_binding(spirv::BindingKind::StorageBuffer, writable ? slot_words * plan.invocations : buffer_words);
  const Id id = builder.word_buffer(place.set, place.binding);
  if (!writable && plan.group_decorations) {
    builder.decorate_through_group(id, spv::Decoration::NonWritable);
  } else if (!writable) {
    builder.decorate(id, spv::Decoration::NonWritable);
  }
  name_sometimes(id);
  facts(id).visible = true;
  return id;
}

Id Globals::block_of_words(spv::StorageClass storage) {
  const Id block = builder.new_type(Op::OpTypeStruct, Words(4, builder.word_type()));
  builder.decorate(block, spv::Decoration::Block);
  for (std::uint32_t member = 0; member < 4; ++member) builder.set_offset(block, member, 4 * member);
  const Id id = builder.variable(storage, block);
  facts(id).visible = true;
  return id;
}

Id Globals::uniforms() {
  if (uniforms_ == 0) {
    uniforms_ = block_of_words(spv::StorageClass::Uniform);
    const spirv::Binding place = add_binding(spirv::BindingKind::UniformBuffer, 4);
    builder.bind(uniforms_, place.set, place.binding);
  }
  return uniforms_;
}

Id Globals::push_constants() {
  if (push_constants_ == 0) {
    push_constants_ = block_of_words(spv::StorageClass::PushConstant);
    case_.interface.push_constants = to_bytes(Words{0, any_word(), any_word(), any_word()});
  }
  return push_constants_;
}

Id Globals::table(bool writable) {
  Id& id = writable ? written_table_ : read_table_;
  if (id == 0) {
    Words entries(table_words);
    for (Id& entry : entries) entry = word(any_word());
    const Id array = array_type(table_words);
    const Id contents = builder.new_constant(Op::OpConstantComposite, array, entries);
    id = builder.variable(spv::StorageClass::Private, array, {contents});
    facts(id).visible = true;
  }
  return id;
}

void Globals::decorate_sometimes(Id id, spv::Decoration decoration) {
  if (plan.direct_decorations && choices.one_in(5)) {
    builder.decorate(id, decoration);
  } else if (plan.group_decorations && choices.one_in(5)) {
    builder.decorate_through_group(id, decoration);
  }
}

void Globals::name_sometimes(Id id) {
  if (plan.names && choices.one_in(3)) builder.name(id, fmt::format("v{}", id));
}

ModuleCase Globals::finish(Id entry) {
  case_.module = builder.finish(entry, plan.invocations);
  case_.inputs.resize(input_sets);
  for (std::vector<Contents>& buffers : case_.inputs) {
    for (std::size_t buffer = 0; buffer < case_.buffer_sizes.size(); ++buffer) {
      buffers.push_back({.seed = choices.word()});
    }
    for (std::uint32_t i = 0; i < buffer_words; ++i) buffers[1].words.push_back(any_word());
    buffers[1].seed.reset();
  }
  return std::move(case_);
}

}  // namespace lockstep::fuzz::modules
