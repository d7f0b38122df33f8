#include "recompiler/ir/op_info.hpp"
#include "recompiler/passes/rewrite.hpp"

namespace lockstep::passes {

using namespace ir;

// Marks from the effects rather than counting uses, so that phis which only feed each other go too.
void remove_dead_code(Function& function, const Context& /*context*/) {
  std::vector<bool> live(function.value_bound());
  std::vector<const Value*> work;
  const auto keep = [&](const Value* value) {
    if (!live[value->id]) work.push_back(value);
    live[value->id] = true;
  };

  for (const Block* block : function.blocks()) {
    for (const Value* value : block->values) {
      if (info(value->op).purity == Purity::Effect) keep(value);
    }
  }
  while (!work.empty()) {
    const Value* const value = work.back();
    work.pop_back();
    for (const Value* operand : value->operands()) keep(operand);
  }
  for (const Block* block : function.blocks()) {
    for (Value* value : block->values) {
      if (!live[value->id]) retire(*value);
    }
  }
  sweep(function);
}

}  // namespace lockstep::passes
