// Ids and their values, and the instructions that only compute. Taking composites apart and putting them together
// costs no steps: it renames scalars.
#include <algorithm>

#include <spirv/unified1/GLSL.std.450.h>

#include "oracles/machine/load/loader.hpp"

namespace lockstep::machine {

using enum spv::Op;

const Loader::Value& Loader::value(Id id) const {
  if (value_index_[id] == 0) [[unlikely]]
    reject("%{} is not a value whose definition dominates this use", id);
  const Value& found = values_[value_index_[id]];
  if (found.function != 0) {
    if (found.function != function_) [[unlikely]]
      reject("%{} belongs to another function", id);
    if (!flow_->dominates(found.node, node_)) [[unlikely]]
      reject("the definition of %{} does not dominate this use", id);
  }
  return found;
}

Loader::Parts Loader::parts(Id id) const {
  const Value& found = value(id);
  if (found.in_cells) [[unlikely]]
    reject("the pointer %{} is used before its definition, or as a number", id);
  if (found.layout.stride != 0) [[unlikely]]
    decline("a variable pointer to a matrix in a buffer");
  if (found.count == nowhere) [[unlikely]]
    decline("composite values with this many scalars");
  return Parts(parts_).subspan(found.first, found.count);
}

Loader::Parts Loader::parts(Id id, Id expected_type) const {
  const Id type = value(id).type;
  if (type != expected_type) [[unlikely]]
    reject("%{} has type %{}, where type %{} is needed", id, type, expected_type);
  return parts(id);
}

Scalar Loader::integer(Id id) const {
  if (!type_of(id).is(OpTypeInt)) reject("%{} is not an integer scalar", id);
  return parts(id)[0];
}

Scalar Loader::boolean(Id id) const {
  if (!type_of(id).is(OpTypeBool)) reject("%{} is not a Boolean scalar", id);
  return parts(id)[0];
}

std::uint64_t Loader::constant_integer(Id id) const {
  const std::uint64_t* bits = code_.constant_bits(integer(id));
  if (bits == nullptr) reject("%{} is not a constant", id);
  return *bits;
}

void Loader::define(Id id, Value value) {
  value.function = function_;
  value.node = node_;
  value_index_[id] = static_cast<std::uint32_t>(values_.size());
  values_.push_back(value);
}

// Every value passes this check, so the parts of an id always have the types that its type promises.
void Loader::define(const Instruction& instruction, Parts parts) {
  const Type& type = types_[instruction.type];
  bool fits = parts.size() == type.parts;
  if (fits && type.is_scalar()) {
    fits = parts[0].type == type.scalar;
  } else if (fits) {
    const std::span<const Leaf> leaves = types_.leaves(instruction.type);
    for (std::size_t i = 0; i < parts.size(); ++i) fits = fits && parts[i].type == leaves[i].type;
  }
  require(fits, "the result type does not suit the operands");
  define(instruction.result, {.type = instruction.type,
                              .first = static_cast<std::uint32_t>(parts_.size()),
                              .count = static_cast<std::uint32_t>(parts.size())});
  for (const Scalar part : parts) parts_.push_back(part);
}

std::vector<Scalar> Loader::homes(Id type) {
  std::vector<Scalar> made;
  for (const Leaf& leaf : types_.leaves(type)) made.push_back(code_.home(leaf.type));
  return made;
}

Scalar Loader::compute(spv::Op opcode, ScalarType result, std::initializer_list<Scalar> operands, std::uint32_t glsl) {
  std::array<ArithmeticValue, 3> values;
  std::size_t count = 0;
  for (const Scalar& operand : operands) values[count++].parts = {&operand, 1};
  std::vector<Scalar> made;
  const Status status = arithmetic_->lower({opcode, glsl, {values.data(), count}, {&result, 1}}, made);
  if (!status) throw Refusal{status.error()};
  return made[0];
}

// For an unsigned index, of which only small values mean anything.
Scalar Loader::to_word(Scalar integer) {
  if (integer.type == ScalarType::Int32) return integer;
  if (is_wide(integer.type)) {
    integer = compute(OpExtInst, integer.type, {integer, code_.constant(integer.type, nowhere)}, GLSLstd450UMin);
  }
  return compute(OpUConvert, ScalarType::Int32, {integer});
}

bool Loader::lower_computation(const Instruction& instruction) {
  const auto operands = instruction.operands;
  switch (instruction.opcode) {
    case OpUndef: lower_undefined(instruction); break;
    case OpExtInst: lower_extended(instruction); break;
    case OpCompositeConstruct: lower_construct(instruction); break;
    case OpCompositeExtract: lower_extract(instruction); break;
    case OpCompositeInsert: lower_insert(instruction); break;
    case OpVectorShuffle: lower_vector_shuffle(instruction); break;
    case OpVectorExtractDynamic:
    case OpVectorInsertDynamic: lower_dynamic_component(instruction); break;
    case OpSelect: lower_select(instruction); break;
    case OpTranspose: lower_transpose(instruction); break;
    case OpCopyObject:
      require(value(operands[0]).type == instruction.type, "the result type is not the operand's");
      define(instruction.result, value(operands[0]));
      break;
    case OpCopyLogical: {
      Value copy = value(operands[0]);
      require(types_.match_logically(copy.type, instruction.type), "the two types do not match logically");
      copy.type = instruction.type;
      define(instruction.result, copy);
      break;
    }
    case OpBitcast:
      if (types_[instruction.type].is(OpTypePointer) || type_of(operands[0]).is(OpTypePointer)) return false;
      [[fallthrough]];
    default:
      if (!Arithmetic::handles(instruction.opcode)) return false;
      lower_arithmetic(instruction, 0, operands);
  }
  return true;
}

void Loader::lower_arithmetic(const Instruction& instruction, std::uint32_t glsl, std::span<const Id> operands) {
  operands_.clear();
  for (const Id id : operands) {
    if (id >= value_index_.size()) reject("%{} is not an id", id);
    const Type& type = type_of(id);
    if (!type.is_scalar_or_vector() && !type.is(OpTypeMatrix)) reject("%{} is not a scalar, vector or matrix", id);
    operands_.push_back({parts(id), type.is(OpTypeMatrix) ? type.count : 1});
  }
  const Type& type = types_[instruction.type];
  require(type.is_scalar_or_vector() || type.is(OpTypeMatrix) || (type.is(OpTypeStruct) && type.count == 2),
          "the result type does not suit the operation");
  result_types_.clear();
  if (type.is_scalar()) {
    result_types_.push_back(type.scalar);
  } else {
    for (const Leaf& leaf : types_.leaves(instruction.type)) result_types_.push_back(leaf.type);
  }
  require(!result_types_.empty(), "the result type is empty");
  ArithmeticInstruction lowered{instruction.opcode, glsl, operands_, result_types_};
  if (is_floating(result_types_[0])) {
    lowered.no_contraction = decorations_.find(instruction.result, spv::Decoration::NoContraction).has_value();
    if (const auto mode = decorations_.find(instruction.result, spv::Decoration::FPRoundingMode)) {
      lowered.rounding = spv::FPRoundingMode{*mode};
    }
  }
  if (const Status status = arithmetic_->lower(lowered, result_); !status) throw Refusal{status.error()};
  if (world_ != nullptr && instruction.opcode >= OpIEqual && instruction.opcode <= OpFUnordGreaterThanEqual) {
    observe(operands_[0].parts, operands_[1].parts);
  }
  define(instruction, result_);
}

void Loader::lower_extended(const Instruction& instruction) {
  if (is_ignored(instruction)) return;
  const Id set = instruction.operands[0];
  const std::uint32_t number = instruction.operands[1];
  if (!std::binary_search(glsl_sets_.begin(), glsl_sets_.end(), set)) {
    const Instruction import = module_.definition(set);
    require(import.opcode == OpExtInstImport, "the set is not an OpExtInstImport");
    decline("instruction {} of {}", number, spirv::literal_string(import.operands));
  }
  if (!instruction.understood) decline("instruction {} of GLSL.std.450", number);
  if (world_ != nullptr && number >= GLSLstd450InterpolateAtCentroid && number <= GLSLstd450InterpolateAtOffset) {
    return lower_interpolation(instruction);
  }
  if (number == GLSLstd450Modf) return lower_with_pointer_result(instruction, GLSLstd450ModfStruct);
  if (number == GLSLstd450Frexp) return lower_with_pointer_result(instruction, GLSLstd450FrexpStruct);
  lower_arithmetic(instruction, number, instruction.operands.subspan(2));
}

void Loader::lower_with_pointer_result(const Instruction& instruction, std::uint32_t struct_form) {
  const ArithmeticValue operand{parts(instruction.operands[2], instruction.type)};
  const Pointer destination = pointer(instruction.operands[3]);
  const Type& first = types_[instruction.type];
  const Type& second = types_[destination.pointee];
  require(first.is_scalar_or_vector() && second.is_scalar_or_vector() && first.parts == second.parts,
          "the pointer does not suit the operand");
  result_types_.assign(first.parts, first.scalar);
  result_types_.insert(result_types_.end(), second.parts, second.scalar);
  const Status status = arithmetic_->lower({OpExtInst, struct_form, {&operand, 1}, result_types_}, result_);
  if (!status) throw Refusal{status.error()};
  write(destination, Parts(result_).subspan(first.parts));
  define(instruction, Parts(result_).first(first.parts));
}

void Loader::lower_undefined(const Instruction& instruction) {
  if (types_[instruction.type].is(OpTypeVoid)) return;
  for (const Leaf& leaf : types_.leaves(instruction.type)) result_.push_back(code_.undefined(leaf.type, nullptr));
  define(instruction, result_);
}

void Loader::lower_construct(const Instruction& instruction) {
  const Type& type = types_[instruction.type];
  require(type.has_elements() || type.is(OpTypeStruct), "the result type is not a composite");
  require(type.is(OpTypeVector) || instruction.operands.size() == type.count, "the number of constituents is wrong");
  std::uint32_t index = 0;
  for (const Id id : instruction.operands) {
    const bool is_subvector = type.is(OpTypeVector) && type_of(id).is(OpTypeVector);
    require(!is_subvector || type_of(id).element == type.element, "a constituent has other components");
    const Parts constituent = is_subvector ? parts(id) : parts(id, types_.component(instruction.type, index++).type);
    budget_.spend(constituent.size());
    result_.insert(result_.end(), constituent.begin(), constituent.end());
  }
  define(instruction, result_);
}

Component Loader::walk_literals(Id type, std::span<const std::uint32_t> indices) const {
  Component reached{type, 0};
  for (const std::uint32_t index : indices) {
    const Component inner = types_.component(reached.type, index);
    reached = {inner.type, reached.first_part + inner.first_part};
  }
  return reached;
}

void Loader::lower_extract(const Instruction& instruction) {
  const Parts whole = parts(instruction.operands[0]);
  const Component part = walk_literals(value(instruction.operands[0]).type, instruction.operands.subspan(1));
  require(part.type == instruction.type, "the result type is not the component's");
  define(instruction.result, {.type = part.type,
                              .first = static_cast<std::uint32_t>(whole.data() + part.first_part - parts_.data()),
                              .count = static_cast<std::uint32_t>(types_[part.type].parts)});
}

void Loader::lower_insert(const Instruction& instruction) {
  const Parts whole = parts(instruction.operands[1], instruction.type);
  const Component part = walk_literals(instruction.type, instruction.operands.subspan(2));
  const Parts object = parts(instruction.operands[0], part.type);
  result_.assign(whole.begin(), whole.end());
  std::copy(object.begin(), object.end(), result_.data() + part.first_part);
  define(instruction, result_);
}

void Loader::lower_vector_shuffle(const Instruction& instruction) {
  const auto operands = instruction.operands;
  const Type& type = types_[instruction.type];
  for (const Type* vector : {&type, &type_of(operands[0]), &type_of(operands[1])}) {
    require(vector->is(OpTypeVector) && vector->element == type.element, "it needs vectors of one component type");
  }
  const Parts first = parts(operands[0]);
  const Parts second = parts(operands[1]);
  for (const std::uint32_t index : operands.subspan(2)) {
    if (index == 0xffffffff) {
      result_.push_back(code_.undefined(type.scalar, "a component with no source"));
    } else {
      require(index < first.size() + second.size(), "a component is out of range");
      result_.push_back(index < first.size() ? first[index] : second[index - first.size()]);
    }
  }
  define(instruction, result_);
}

void Loader::lower_dynamic_component(const Instruction& instruction) {
  const auto operands = instruction.operands;
  const Type& type = type_of(operands[0]);
  require(type.is(OpTypeVector), "the operand is not a vector");
  const Scalar index = to_word(integer(operands.back()));
  const Scalar outside = code_.undefined(type.scalar, "an index outside the vector");
  const auto index_is = [&](spv::Op relation, std::uint32_t bound) {
    return compute(relation, ScalarType::Bool, {index, code_.word(bound)});
  };
  if (instruction.opcode == OpVectorExtractDynamic) {
    require(instruction.type == type.element, "the result type is not the component's");
    Scalar chosen = outside;
    for (std::uint32_t i = 0; i < type.count; ++i) {
      chosen = code_.select(index_is(OpIEqual, i), parts(operands[0])[i], chosen);
    }
    return define(instruction, {&chosen, 1});
  }
  const Parts vector = parts(operands[0], instruction.type);
  const Scalar object = parts(operands[1], type.element)[0];
  const Scalar inside = index_is(OpULessThan, type.count);
  for (std::uint32_t i = 0; i < type.count; ++i) {
    result_.push_back(code_.select(inside, code_.select(index_is(OpIEqual, i), object, vector[i]), outside));
  }
  define(instruction, result_);
}

void Loader::lower_select(const Instruction& instruction) {
  const Type& type = type_of(instruction.operands[0]);
  const Parts condition = parts(instruction.operands[0]);
  const Parts if_true = parts(instruction.operands[1], instruction.type);
  const Parts if_false = parts(instruction.operands[2], instruction.type);
  require(type.is_scalar_or_vector() && type.scalar == ScalarType::Bool, "the condition is not Boolean");
  require(type.is_scalar() || (types_[instruction.type].is(OpTypeVector) && condition.size() == if_true.size()),
          "the condition has another number of components");
  for (std::size_t i = 0; i < if_true.size(); ++i) {
    result_.push_back(code_.select(condition[type.is_scalar() ? 0 : i], if_true[i], if_false[i]));
  }
  define(instruction, result_);
}

void Loader::lower_transpose(const Instruction& instruction) {
  const Type& from = type_of(instruction.operands[0]);
  const Type& to = types_[instruction.type];
  require(from.is(OpTypeMatrix) && to.is(OpTypeMatrix) && from.parts == std::uint64_t{from.count} * to.count,
          "the result type is not the transposed matrix");
  const Parts matrix = parts(instruction.operands[0]);
  for (std::uint32_t row = 0; row < to.count; ++row) {
    for (std::uint32_t column = 0; column < from.count; ++column) result_.push_back(matrix[column * to.count + row]);
  }
  define(instruction, result_);
}

}  // namespace lockstep::machine
