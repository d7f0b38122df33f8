#include "recompiler/spirv/specialize/constants.hpp"

#include <algorithm>
#include <array>

#include "recompiler/faults.hpp"

namespace lockstep::spirv::specializer {
namespace {

// The instruction that declares a scalar constant.
class Declaration {
 public:
  Declaration(const Instruction& type, Id id, std::uint64_t bits) : words_{type.result, id} {
    if (type.opcode == Op::OpTypeBool) {
      opcode_ = bits != 0 ? Op::OpConstantTrue : Op::OpConstantFalse;
      return;
    }
    const std::uint32_t width = type.operands[0];
    if (width != 0 && width < 32) {
      bits = low_bits(bits, width);
      const bool negative = type.opcode == Op::OpTypeInt && type.operands[1] != 0 && (bits >> (width - 1)) != 0;
      if (negative) bits |= ~std::uint64_t{0} << width;
    }
    words_[size_++] = static_cast<std::uint32_t>(bits);
    if (width > 32) words_[size_++] = static_cast<std::uint32_t>(bits >> 32);
  }

  [[nodiscard]] Op opcode() const { return opcode_; }
  [[nodiscard]] std::span<const std::uint32_t> words() const { return std::span(words_).first(size_); }

 private:
  Op opcode_ = Op::OpConstant;
  std::array<std::uint32_t, 4> words_;
  std::size_t size_ = 2;
};

std::optional<std::uint32_t> evaluate_binary(Op opcode, std::uint32_t a, std::uint32_t b, unsigned width) {
  const auto only_if = [](bool defined, std::uint32_t bits) { return defined ? std::optional(bits) : std::nullopt; };
  switch (opcode) {
    case Op::OpIAdd: return a + b;
    case Op::OpISub: return a - b;
    case Op::OpIMul: return a * b;
    case Op::OpUDiv: return only_if(b != 0, a / std::max(b, 1U));
    case Op::OpUMod: return only_if(b != 0, a % std::max(b, 1U));
    case Op::OpShiftLeftLogical: return only_if(b < width, a << (b % 32));
    case Op::OpShiftRightLogical: return only_if(b < width, a >> (b % 32));
    case Op::OpBitwiseAnd:
    case Op::OpLogicalAnd: return a & b;
    case Op::OpBitwiseOr:
    case Op::OpLogicalOr: return a | b;
    case Op::OpBitwiseXor: return a ^ b;
    case Op::OpIEqual:
    case Op::OpLogicalEqual: return a == b;
    case Op::OpINotEqual:
    case Op::OpLogicalNotEqual: return a != b;
    case Op::OpULessThan: return a < b;
    case Op::OpULessThanEqual: return a <= b;
    case Op::OpUGreaterThan: return a > b;
    case Op::OpUGreaterThanEqual: return a >= b;
    default: return std::nullopt;
  }
}

class Substitution {
 public:
  explicit Substitution(Tables& tables) : tables_(tables), module_(tables.module) {}

  Status run(std::span<const SpecConstant> values) {
    for (const SpecConstant& value : values) {
      const SpecConstant*& given = by_spec_id_[value.id];
      if (given != nullptr) return bad_input("specialization constant {} is given two values", value.id);
      given = &value;
    }
    for (Handle at = module_.next(no_instruction); at != tables_.first_function; at = module_.next(at)) {
      if (!module_.at(at).understood) continue;
      LOCKSTEP_TRY(make_plain(module_.at(at)));
      enter(module_.at(at));
    }
    return {};
  }

 private:
  Status make_plain(const Instruction& instruction) {
    switch (instruction.opcode) {
      case Op::OpDecorate: take_spec_id(instruction); return {};
      case Op::OpGroupDecorate: note_group_targets(instruction); return {};
      case Op::OpSpecConstantTrue: return plain_scalar(instruction, Op::OpConstantTrue);
      case Op::OpSpecConstantFalse: return plain_scalar(instruction, Op::OpConstantFalse);
      case Op::OpSpecConstant: return plain_scalar(instruction, Op::OpConstant);
      case Op::OpSpecConstantComposite:
        if (!std::ranges::all_of(instruction.operands, [&](Id id) { return is_plain(id); })) return {};
        return change_opcode(instruction, Op::OpConstantComposite);
      case Op::OpSpecConstantOp: {
        const auto opcode = static_cast<Op>(instruction.operands[0]);
        if (!all_are_ids(instruction)) return {};
        const auto bits = evaluate(tables_, opcode, instruction.type, instruction.operands.subspan(1));
        return bits ? declare(instruction, *bits) : Status{};
      }
      default: return {};
    }
  }

  // The decoration goes to a group's targets when those are met. A plain constant must not have it.
  void take_spec_id(const Instruction& decoration) {
    if (static_cast<spv::Decoration>(decoration.operands[1]) != spv::Decoration::SpecId) return;
    by_target_[decoration.operands[0]] = by_spec_id_[decoration.operands[2]];
    module_.erase(decoration.handle);
  }

  void note_group_targets(const Instruction& group_use) {
    const SpecConstant* given = by_target_[group_use.operands[0]];
    if (given == nullptr) return;
    for (const Id target : group_use.operands.subspan(1)) by_target_[target] = given;
  }

  Status plain_scalar(const Instruction& constant, Op with_default) {
    const SpecConstant* given = by_target_[constant.result];
    const Op type = module_.definition(constant.type).opcode;
    const bool scalar = type == Op::OpTypeBool || type == Op::OpTypeInt || type == Op::OpTypeFloat;
    return given != nullptr && scalar ? declare(constant, given->bits) : change_opcode(constant, with_default);
  }

  [[nodiscard]] bool is_plain(Id id) const {
    const Op opcode = module_.definition(id).opcode;
    return opcode == Op::OpUndef || (opcode >= Op::OpConstantTrue && opcode <= Op::OpConstantNull);
  }

  [[nodiscard]] bool all_are_ids(const Instruction& operation) const {
    for (std::size_t i = 1; i < operation.operands.size(); ++i) {
      if (!module_.is_id_operand(operation, i)) return false;
    }
    return true;
  }

  Status change_opcode(const Instruction& instruction, Op opcode) {
    Words words{instruction.type, instruction.result};
    for (const std::uint32_t word : instruction.operands) words.push_back(word);
    return module_.replace(instruction.handle, opcode, words);
  }

  Status declare(const Instruction& instruction, std::uint64_t bits) {
    const Declaration declaration(module_.definition(instruction.type), instruction.result, bits);
    return module_.replace(instruction.handle, declaration.opcode(), declaration.words());
  }

  void enter(const Instruction& instruction) {
    if (instruction.result == 0) return;
    Facts& facts = tables_.ids[instruction.result];
    facts.settled = true;
    switch (instruction.opcode) {
      case Op::OpTypeBool: facts.width = 1; break;
      case Op::OpTypeInt:
        if (instruction.operands[0] <= 32) facts.width = static_cast<std::uint8_t>(instruction.operands[0]);
        break;
      case Op::OpConstantTrue: enter_constant(instruction, 1); break;
      case Op::OpConstantFalse:
      case Op::OpConstantNull: enter_constant(instruction, 0); break;
      case Op::OpConstant: enter_constant(instruction, instruction.operands[0]); break;
      default: break;
    }
  }

  void enter_constant(const Instruction& constant, std::uint32_t literal) {
    Facts& facts = tables_.ids[constant.result];
    facts.width = tables_.foldable_width(constant.type);
    if (facts.width == 0) return;
    facts.constant = true;
    facts.bits = low_bits(literal, facts.width);
    // An index into a structure must be an OpConstant, so a null cannot stand in for one.
    if (facts.decorated || constant.opcode == Op::OpConstantNull) return;
    Id& first = tables_.shared_constant(constant.type, facts.bits);
    if (first == 0) {
      first = constant.result;
    } else {
      facts.origin = first;
    }
  }

  Tables& tables_;
  Module& module_;
  FlatMap<const SpecConstant*> by_spec_id_;
  FlatMap<const SpecConstant*> by_target_;
};

}  // namespace

Status substitute(Tables& tables, std::span<const SpecConstant> values) { return Substitution(tables).run(values); }

std::optional<std::uint32_t> evaluate(const Tables& tables, Op opcode, Id type, std::span<const Id> operands) {
  const unsigned width = tables.foldable_width(type);
  std::array<std::uint32_t, 3> in{};
  if (width == 0 || operands.empty() || operands.size() > in.size()) return std::nullopt;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!tables.ids[operands[i]].constant) return std::nullopt;
    in[i] = tables.ids[operands[i]].bits;
  }
  if (tables.fault == Fault::SpecializerSwappedSubtract && opcode == Op::OpISub) std::swap(in[0], in[1]);
  switch (opcode) {
    case Op::OpNot:
    case Op::OpLogicalNot: return low_bits(~in[0], width);
    case Op::OpSelect: return low_bits(in[0] != 0 ? in[1] : in[2], width);
    case Op::OpBitFieldUExtract:
      if (std::uint64_t{in[1]} + in[2] > width) return std::nullopt;
      return low_bits(std::uint64_t{in[0]} >> in[1], in[2]);
    default: {
      const auto bits = evaluate_binary(opcode, in[0], in[1], width);
      return bits ? std::optional(low_bits(*bits, width)) : std::nullopt;
    }
  }
}

Status make_constant(Tables& tables, const Instruction& instruction, std::uint32_t bits) {
  Facts& facts = tables.ids[instruction.result];
  Id& first = tables.shared_constant(instruction.type, bits);
  if (first != 0) {
    facts.origin = first;
    tables.remove(instruction);
    return {};
  }
  first = instruction.result;
  facts.width = tables.foldable_width(instruction.type);
  facts.bits = bits;
  facts.constant = facts.folded = facts.settled = true;
  const Declaration declaration(tables.module.definition(instruction.type), instruction.result, bits);
  tables.module.erase(instruction.handle);
  LOCKSTEP_TRY(tables.module.insert_before(tables.first_function, declaration.opcode(), declaration.words()));
  return {};
}

}  // namespace lockstep::spirv::specializer
