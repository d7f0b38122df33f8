#include "oracles/reference/specializer/values.hpp"

#include <algorithm>

namespace lockstep::reference::specializer {
namespace {

using Number = std::optional<std::uint64_t>;

std::uint64_t truncated(std::uint64_t number, std::uint64_t width) { return number % (std::uint64_t{1} << width); }

Number calculate(Op opcode, const std::vector<std::uint64_t>& x, unsigned width) {
  if (x.size() == 1 && (opcode == Op::OpNot || opcode == Op::OpLogicalNot)) return ~x[0];
  if (x.size() == 3 && opcode == Op::OpSelect) return x[0] != 0 ? x[1] : x[2];
  if (x.size() == 3 && opcode == Op::OpBitFieldUExtract && x[1] + x[2] <= width) return truncated(x[0] >> x[1], x[2]);
  if (x.size() != 2) return {};
  if (opcode == Op::OpIAdd) return x[0] + x[1];
  if (opcode == Op::OpISub) return x[0] - x[1];
  if (opcode == Op::OpIMul) return x[0] * x[1];
  if (opcode == Op::OpUDiv && x[1] != 0) return x[0] / x[1];
  if (opcode == Op::OpUMod && x[1] != 0) return x[0] % x[1];
  if (opcode == Op::OpShiftLeftLogical && x[1] < width) return x[0] << x[1];
  if (opcode == Op::OpShiftRightLogical && x[1] < width) return x[0] >> x[1];
  if (opcode == Op::OpBitwiseAnd || opcode == Op::OpLogicalAnd) return x[0] & x[1];
  if (opcode == Op::OpBitwiseOr || opcode == Op::OpLogicalOr) return x[0] | x[1];
  if (opcode == Op::OpBitwiseXor) return x[0] ^ x[1];
  if (opcode == Op::OpIEqual || opcode == Op::OpLogicalEqual) return x[0] == x[1];
  if (opcode == Op::OpINotEqual || opcode == Op::OpLogicalNotEqual) return x[0] != x[1];
  if (opcode == Op::OpULessThan) return x[0] < x[1];
  if (opcode == Op::OpULessThanEqual) return x[0] <= x[1];
  if (opcode == Op::OpUGreaterThan) return x[0] > x[1];
  if (opcode == Op::OpUGreaterThanEqual) return x[0] >= x[1];
  return {};
}

// The operands of the operation start at `first`.
Number constant_result(const Values& values, Op opcode, const Instruction& instruction, std::size_t first) {
  const unsigned width = values.width_of_type(instruction.type);
  if (width == 0) return {};
  std::vector<std::uint64_t> inputs;
  for (std::size_t i = first; i < instruction.operands.size(); ++i) {
    const Number input = values.module.is_id_operand(instruction, i) ? values.value(instruction.operands[i]) : Number{};
    if (!input) return {};
    inputs.push_back(*input);
  }
  const Number result = calculate(opcode, inputs, width);
  return result ? truncated(*result, width) : result;
}

std::pair<Op, Words> scalar_constant(const spirv::Module& module, const Instruction& of, std::uint64_t number) {
  const Instruction type = module.definition(of.type);
  if (type.opcode == Op::OpTypeBool) {
    return {number != 0 ? Op::OpConstantTrue : Op::OpConstantFalse, {of.type, of.result}};
  }
  const std::uint32_t width = type.operands[0];
  if (width > 0 && width < 32) {
    number = truncated(number, width);
    const std::uint64_t range = std::uint64_t{1} << width;
    if (type.opcode == Op::OpTypeInt && type.operands[1] != 0 && number >= range / 2) number -= range;
  }
  Words words{of.type, of.result, static_cast<std::uint32_t>(number)};
  if (width > 32) words.push_back(static_cast<std::uint32_t>(number >> 32));
  return {Op::OpConstant, words};
}

Status make_plain(Values& values, const Instruction& instruction, const Number& specified) {
  static const std::map<Op, Op> plain_opcodes = {{Op::OpSpecConstantTrue, Op::OpConstantTrue},
                                                 {Op::OpSpecConstantFalse, Op::OpConstantFalse},
                                                 {Op::OpSpecConstant, Op::OpConstant},
                                                 {Op::OpSpecConstantComposite, Op::OpConstantComposite}};
  static const std::set<Op> plain_parts = {Op::OpUndef,          Op::OpConstantTrue, Op::OpConstantFalse,
                                           Op::OpConstant,       Op::OpConstantNull, Op::OpConstantComposite,
                                           Op::OpConstantSampler};
  spirv::Module& module = values.module;
  Number given;
  if (instruction.opcode == Op::OpSpecConstantOp) {
    given = constant_result(values, static_cast<Op>(instruction.operands[0]), instruction, 1);
    if (!given) return {};
  } else if (!plain_opcodes.contains(instruction.opcode)) {
    return {};
  } else if (instruction.opcode == Op::OpSpecConstantComposite) {
    for (const Id part : instruction.operands) {
      if (!plain_parts.contains(module.definition(part).opcode)) return {};
    }
  } else {
    given = specified;
  }
  const Op type = module.definition(instruction.type).opcode;
  if (given && (type == Op::OpTypeBool || type == Op::OpTypeInt || type == Op::OpTypeFloat)) {
    const auto [opcode, words] = scalar_constant(module, instruction, *given);
    return module.replace(instruction.handle, opcode, words);
  }
  Words words(instruction.operands.begin(), instruction.operands.end());
  words.insert(words.begin(), {instruction.type, instruction.result});
  return module.replace(instruction.handle, plain_opcodes.at(instruction.opcode), words);
}

void record_global(Values& values, const Instruction& global) {
  values.defined.insert(global.result);
  Number number;
  if (global.opcode == Op::OpConstant) number = global.operands[0];
  if (global.opcode == Op::OpConstantTrue) number = 1;
  if (global.opcode == Op::OpConstantFalse || global.opcode == Op::OpConstantNull) number = 0;
  const unsigned width = values.width_of_type(global.type);
  if (!number || width == 0) return;
  number = truncated(*number, width);
  values.constants[global.result] = *number;
  if (global.opcode == Op::OpConstantNull || values.decorated.contains(global.result)) return;
  const auto [first, is_new] = values.constant_by_value.try_emplace({global.type, *number}, global.result);
  if (!is_new) values.copies[global.result] = first->second;
}

Status become_constant(Values& values, const Instruction& instruction, std::uint64_t number) {
  const auto [first, is_new] = values.constant_by_value.try_emplace({instruction.type, number}, instruction.result);
  if (!is_new) {
    values.copies[instruction.result] = first->second;
    values.erase(instruction);
    return {};
  }
  values.constants[instruction.result] = number;
  values.made_by_folding.insert(instruction.result);
  const auto [opcode, words] = scalar_constant(values.module, instruction, number);
  values.module.erase(instruction.handle);
  LOCKSTEP_TRY(values.module.insert_before(values.first_function, opcode, words));
  return {};
}

Id equal_operand(const Values& values, const Instruction& instruction) {
  const auto& x = instruction.operands;
  if (instruction.opcode == Op::OpCopyObject) return x[0];
  if (instruction.opcode == Op::OpSelect) {
    if (values.value(x[0]) == 0U) return x[2];
    if (values.value(x[0]) || x[1] == x[2]) return x[1];
  }
  if (instruction.opcode == Op::OpLogicalAnd || instruction.opcode == Op::OpLogicalOr) {
    const std::uint64_t identity = instruction.opcode == Op::OpLogicalAnd ? 1 : 0;
    if (values.value(x[0])) return values.value(x[0]) == identity ? x[1] : x[0];
    if (values.value(x[1])) return values.value(x[1]) == identity ? x[0] : x[1];
  }
  if (instruction.opcode == Op::OpBitcast) {
    const Instruction operand = values.module.definition(x[0]);
    if (operand.type == instruction.type) return x[0];
    if (operand.opcode == Op::OpBitcast && !values.is_fixed(x[0])) return operand.operands[0];
  }
  return 0;
}

std::size_t component_count(const spirv::Module& module, Id type) {
  return module.definition(type).opcode == Op::OpTypeVector ? module.definition(type).operands[1] : 0;
}

Status fold_to_shuffle(Values& values, const Instruction& construct) {
  spirv::Module& module = values.module;
  std::set<Id> sources;
  Words components;
  Words identity;
  for (const Id id : construct.operands) {
    const Instruction part = module.definition(id);
    if (part.opcode != Op::OpCompositeExtract || part.operands.size() != 2 || values.is_fixed(id)) return {};
    sources.insert(part.operands[0]);
    components.push_back(part.operands[1]);
    identity.push_back(static_cast<std::uint32_t>(identity.size()));
  }
  if (sources.size() != 1 || components.size() != component_count(module, construct.type)) return {};
  const Id source = *sources.begin();
  if (component_count(module, module.definition(source).type) == 0) return {};
  if (components == identity && values.become_copy(construct, source)) return {};
  components.insert(components.begin(), {construct.type, construct.result, source, source});
  return module.replace(construct.handle, Op::OpVectorShuffle, components);
}

}  // namespace

Status Values::substitute(std::span<const spirv::SpecConstant> given) {
  std::map<std::uint32_t, Number> by_spec_id;
  for (const spirv::SpecConstant& constant : given) {
    if (!by_spec_id.emplace(constant.id, constant.bits).second) {
      return bad_input("specialization constant {} is given two values", constant.id);
    }
  }
  std::map<Id, Number> by_result;
  for (const Instruction global : module) {
    if (global.handle == first_function) break;
    if (!global.understood) continue;
    const auto& x = global.operands;
    if (global.opcode == Op::OpDecorate && x[1] == static_cast<std::uint32_t>(spv::Decoration::SpecId)) {
      by_result[x[0]] = by_spec_id[x[2]];
      module.erase(global.handle);
    } else if (global.opcode == Op::OpGroupDecorate && by_result[x[0]]) {
      for (const Id target : x) by_result[target] = by_result[x[0]];
    } else if (global.result != 0) {
      LOCKSTEP_TRY(make_plain(*this, global, by_result[global.result]));
      record_global(*this, module.at(global.handle));
    }
  }
  return {};
}

Status Values::fold(Handle handle) {
  const Instruction instruction = module.at(handle);
  propagate_into(instruction);
  if (!instruction.understood || instruction.type == 0 || is_fixed(instruction.result)) return {};
  const Op opcode = instruction.opcode;
  const auto& x = instruction.operands;
  if (const Number number = constant_result(*this, opcode, instruction, 0)) {
    return become_constant(*this, instruction, *number);
  }
  if (become_copy(instruction, equal_operand(*this, instruction))) return {};
  const bool tests_for_nan = opcode == Op::OpIsNan || (opcode == Op::OpFUnordNotEqual && x[0] == x[1]);
  if (reuse_casts && (opcode == Op::OpBitcast || tests_for_nan)) {
    const auto [first, is_new] = casts_in_block.try_emplace({opcode, instruction.type, x[0]}, instruction.result);
    if (!is_new) become_copy(instruction, first->second);
  }
  if (opcode == Op::OpVectorExtractDynamic && value(x[1]) &&
      *value(x[1]) < component_count(module, module.definition(x[0]).type)) {
    const auto index = static_cast<std::uint32_t>(*value(x[1]));
    return module.replace(handle, Op::OpCompositeExtract, Words{instruction.type, instruction.result, x[0], index});
  }
  return opcode == Op::OpCompositeConstruct ? fold_to_shuffle(*this, instruction) : Status{};
}

bool Values::become_copy(const Instruction& instruction, Id source) {
  if (source == 0 || !defined.contains(source) || is_fixed(instruction.result)) return false;
  if (module.definition(source).type != instruction.type) return false;
  if (module.definition(source).opcode == Op::OpSampledImage) return false;
  copies[instruction.result] = source;
  erase(instruction);
  return true;
}

Id Values::origin(Id id) const {
  const auto copy = copies.find(id);
  return copy == copies.end() ? id : copy->second;
}

Number Values::value(Id id) const {
  const auto constant = constants.find(id);
  return constant == constants.end() ? Number{} : constant->second;
}

unsigned Values::width_of_type(Id type) const {
  const Instruction definition = module.definition(type);
  if (!defined.contains(type)) return 0;
  if (definition.opcode == Op::OpTypeBool) return 1;
  return definition.opcode == Op::OpTypeInt && definition.operands[0] <= 32 ? definition.operands[0] : 0;
}

void Values::propagate_into(const Instruction& instruction) {
  if (instruction.understood) module.rewrite_id_operands(instruction, [&](Id id) { return origin(id); });
}

void Values::erase(const Instruction& instruction) {
  if (instruction.result != 0) erased.insert(instruction.result);
  module.erase(instruction.handle);
}

}  // namespace lockstep::reference::specializer
