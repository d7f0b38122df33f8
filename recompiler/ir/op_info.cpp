#include "recompiler/ir/op_info.hpp"

#include <iterator>

namespace lockstep::ir {
namespace {

using enum Slot;

template <class... Slots>
constexpr OpInfo signature(Slots... slots) {
  return {"", Void, {slots...}, sizeof...(slots), Purity::Pure};
}

constexpr OpInfo describe(std::string_view name, Slot result, OpInfo operands, Purity purity) {
  return {name, result, operands.operands, operands.operand_count, purity};
}

constexpr OpInfo op_table[] = {
#define IR_OP(name, result, operands, purity) describe(#name, result, signature operands, Purity::purity),
#include "recompiler/ir/ops.inc"
#undef IR_OP
};

constexpr std::array<std::string_view, 6> type_names{"void", "bool", "u32", "u64", "f32", "f64"};

}  // namespace

const OpInfo& info(Op op) { return op_table[static_cast<std::size_t>(op)]; }

std::optional<Op> op_named(std::string_view name) {
  for (std::size_t index = 0; index < std::size(op_table); ++index) {
    if (op_table[index].name == name) return static_cast<Op>(index);
  }
  return std::nullopt;
}

std::string_view name_of(Type type) { return type_names[static_cast<std::size_t>(type)]; }

std::optional<Type> type_named(std::string_view name) {
  for (std::size_t index = 0; index < type_names.size(); ++index) {
    if (type_names[index] == name) return static_cast<Type>(index);
  }
  return std::nullopt;
}

bool is_commutative(Op op) {
  switch (op) {
    case Op::LogicalAnd:
    case Op::LogicalOr:
    case Op::LogicalXor:
    case Op::Add:
    case Op::Mul:
    case Op::And:
    case Op::Or:
    case Op::Xor:
    case Op::UMin:
    case Op::UMax:
    case Op::SMin:
    case Op::SMax:
    case Op::Equal:
    case Op::NotEqual: return true;
    default: return false;
  }
}

std::optional<Type> result_type(Op op, std::span<Value* const> operands) {
  const OpInfo& facts = info(op);
  if (is_concrete(facts.result)) return static_cast<Type>(facts.result);
  for (std::size_t index = 0; index < operands.size() && index < facts.operand_count; ++index) {
    if (operands[index] != nullptr && (facts.operands[index] == facts.result || op == Op::Phi)) {
      return operands[index]->type;
    }
  }
  return std::nullopt;
}

}  // namespace lockstep::ir
