#include "recompiler/ir/builder.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

#include "recompiler/ir/op_info.hpp"

namespace lockstep::ir {
namespace {

std::unique_ptr<Function> build_helper(Program& program, std::string_view name, std::initializer_list<Expr> arguments,
                                       const Builder::HelperBody& body) {
  auto helper = std::make_unique<Function>(std::string(name));
  Builder builder(program, *helper, helper->add_block());
  std::vector<Expr> parameters;
  for (const Expr& argument : arguments) {
    parameters.push_back(builder.emit(Op::Parameter, argument.type(), {}, parameters.size()));
    helper->parameters.push_back(argument.type());
  }
  const Expr result = body(builder, parameters);
  helper->result = result.type();
  builder.emit(Op::Return, {result});
  return helper;
}

}  // namespace

Builder::Builder(Program& program, Function& function, Block* block)
    : program_(program), function_(function), block_(block) {}

Expr Builder::constant(Type type, std::uint64_t bits) { return {this, function_.constant(type, bits)}; }

Expr Builder::emit(Op op, std::initializer_list<Expr> operands, std::uint64_t immediate) {
  const Expr made = emit(op, Type::Void, operands, immediate);
  const std::optional<Type> type = result_type(op, made.value->operands());
  assert(type && "this operation needs its type given");
  made.value->type = type.value_or(Type::Void);
  return made;
}

Expr Builder::emit(Op op, Type type, std::initializer_list<Expr> operands, std::uint64_t immediate) {
  if (op == Op::Constant) return constant(type, immediate);
  Value* const value = function_.create(op, type);
  value->immediate = immediate;
  value->block = block_;
  for (const Expr& operand : operands) value->add_operand(operand.value);
  block_->values.push_back(value);
  return {this, value};
}

std::size_t Builder::helper(std::string_view name, std::initializer_list<Expr> arguments, const HelperBody& body) {
  auto& helpers = program_.helpers;
  auto found = std::find_if(helpers.begin(), helpers.end(), [&](const auto& each) { return each->name == name; });
  if (found == helpers.end()) {
    // Appended only once built, so that the helpers it calls come before it.
    auto built = build_helper(program_, name, arguments, body);
    found = helpers.insert(helpers.end(), std::move(built));
  }
  return static_cast<std::size_t>(found - helpers.begin());
}

Expr Builder::call(std::string_view name, std::initializer_list<Expr> arguments, const HelperBody& body) {
  const std::size_t index = helper(name, arguments, body);
  return emit(Op::Call, program_.helpers[index]->result, arguments, index);
}

void Builder::jump(Block* target) {
  emit(Op::Jump);
  add_edge(block_, target);
}

void Builder::branch(Expr condition, Block* if_true, Block* if_false) {
  if (if_true == if_false) {
    jump(if_true);
    return;
  }
  emit(Op::Branch, {condition});
  add_edge(block_, if_true);
  add_edge(block_, if_false);
}

void Builder::ret() { emit(Op::Return); }

}  // namespace lockstep::ir
