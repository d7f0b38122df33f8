#include "oracles/machine/arithmetic/arithmetic.hpp"

#include <algorithm>
#include <array>
#include <string>

#include <spirv/unified1/GLSL.std.450.h>

#include "oracles/machine/arithmetic/lowering.hpp"

namespace lockstep::machine {
namespace {

std::string name_of(spv::Op opcode, std::uint32_t glsl) {
  if (opcode != spv::Op::OpExtInst) return std::string(spirv::opcode_name(opcode));
  const spirv::OpcodeInfo* info = spirv::find_glsl_instruction(glsl);
  return "GLSL.std.450 " + (info ? std::string(info->name) : std::to_string(glsl));
}

bool lower_components(const Rule& rule, const Lowering& in) {
  if (in.instruction.operands.size() != rule.operand_count || !in.has(0, in.size(), rule.first)) return false;
  const TypeSet first = only(in.operand(0)[0].type);
  if (!in.is(rule.operand_count, rule.result == as_first ? first : rule.result)) return false;
  for (std::size_t index = 1; index < rule.operand_count; ++index) {
    if (!in.has(index, in.size(), rule.others == as_first ? first : rule.others)) return false;
  }
  for (std::size_t part = 0; part < in.size(); ++part) {
    const auto operand = [&](std::size_t index) {
      return index < rule.operand_count ? in.operand(index)[part] : Scalar{};
    };
    in.result.push_back(rule.component(in.build, {operand(0), operand(1), operand(2), in.type()}));
  }
  return true;
}

bool has_no_empty_value(const ArithmeticInstruction& instruction) {
  const auto is_empty = [](const ArithmeticValue& value) { return value.parts.empty() || value.columns == 0; };
  return !instruction.result.empty() && !instruction.operands.empty() &&
         std::none_of(instruction.operands.begin(), instruction.operands.end(), is_empty);
}

}  // namespace

bool Lowering::is(std::size_t operand_count, TypeSet types) const {
  return instruction.operands.size() == operand_count && contains(types, type()) &&
         std::all_of(instruction.result.begin(), instruction.result.end(),
                     [&](ScalarType part) { return part == type(); });
}

bool Lowering::has(std::size_t index, std::size_t parts, TypeSet types) const {
  const std::span<const Scalar> value = operand(index);
  return value.size() == parts && contains(types, value[0].type) &&
         std::all_of(value.begin() + 1, value.end(), [&](Scalar part) { return part.type == value[0].type; });
}

struct Arithmetic::State {
  Builder build;
};

Arithmetic::Arithmetic(ScalarSink& sink, const FloatProfile& profile, const FloatControls& controls)
    : state_(std::make_unique<State>(State{Builder(sink, profile, controls)})) {}

Arithmetic::~Arithmetic() = default;

bool Arithmetic::handles(spv::Op opcode) {
  const Rule rule = core_rule(opcode);
  return rule.component || rule.whole || opcode == spv::Op::OpExtInst;
}

Status Arithmetic::lower(const ArithmeticInstruction& instruction, std::vector<Scalar>& result) {
  const Rule rule =
      instruction.opcode == spv::Op::OpExtInst ? glsl_rule(instruction.glsl) : core_rule(instruction.opcode);
  if (!rule.component && !rule.whole)
    return unsupported("{} is not implemented", name_of(instruction.opcode, instruction.glsl));
  state_->build.begin(instruction);
  const Lowering in{state_->build, instruction, result};
  if (has_no_empty_value(instruction) && (rule.whole ? rule.whole(in) : lower_components(rule, in))) return {};
  return bad_input("{} has operands or a result of the wrong type or number",
                   name_of(instruction.opcode, instruction.glsl));
}

Result<Kernel> Arithmetic::combiner(spv::Op opcode, std::uint32_t glsl, ScalarType type) const {
  const Builder& build = state_->build;
  const auto checked = [&](TypeSet types, const Kernel& kernel) -> Result<Kernel> {
    if (contains(types, type)) return kernel;
    return bad_input("{} cannot combine values of this type", name_of(opcode, glsl));
  };
  const auto integer = [&](TypeSet types, IntegerOp op) { return checked(types, build.combiner(op, type)); };
  switch (opcode) {
    using enum spv::Op;
    case OpIAdd: return integer(integers, IntegerOp::Add);
    case OpISub: return integer(integers, IntegerOp::Subtract);
    case OpIMul: return integer(integers, IntegerOp::Multiply);
    case OpBitwiseAnd:
    case OpLogicalAnd: return integer(integers | bools, IntegerOp::And);
    case OpBitwiseOr:
    case OpLogicalOr: return integer(integers | bools, IntegerOp::Or);
    case OpBitwiseXor:
    case OpLogicalNotEqual: return integer(integers | bools, IntegerOp::Xor);
    case OpFAdd: return checked(floats, build.combiner(FloatOp::Add, type));
    case OpFMul: return checked(floats, build.combiner(FloatOp::Multiply, type));
    default: break;
  }
  switch (opcode == spv::Op::OpExtInst ? glsl : 0) {
    case GLSLstd450UMin: return integer(integers, IntegerOp::UnsignedMin);
    case GLSLstd450UMax: return integer(integers, IntegerOp::UnsignedMax);
    case GLSLstd450SMin: return integer(integers, IntegerOp::SignedMin);
    case GLSLstd450SMax: return integer(integers, IntegerOp::SignedMax);
    case GLSLstd450FMin:
    case GLSLstd450FMax: return checked(floats, build.extreme_combiner(glsl == GLSLstd450FMax, true, type));
    case GLSLstd450NMin:
    case GLSLstd450NMax: return checked(floats, build.extreme_combiner(glsl == GLSLstd450NMax, false, type));
    default: return unsupported("{} does not combine two values", name_of(opcode, glsl));
  }
}

}  // namespace lockstep::machine
