#include "recompiler/ir/op_info.hpp"

#include <iterator>

namespace lockstep::ir {
namespace {

constexpr std::array<std::string_view, 7> type_names{"void", "bool", "u32", "u64", "f32", "f64", "quad"};

}  // namespace

std::optional<Op> op_named(std::string_view name) {
  for (std::size_t index = 0; index < std::size(op_table::rows); ++index) {
    if (op_table::rows[index].name == name) return static_cast<Op>(index);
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
