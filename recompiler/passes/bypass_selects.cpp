// Under a partial EXEC every register write is Select(exec, new, old). Most results only feed further writes under the
// same EXEC, which throw the other lanes away. Walking from uses to definitions, this finds for each value the one
// condition, if any, outside which nobody looks at it.
//
// The lanes thrown away may now hold anything, even an undefined result that the Select was guarding. So the condition
// is handed down only through operations that keep to their lane and are harmless on any input.
#include <algorithm>

#include "recompiler/ir/graph.hpp"
#include "recompiler/ir/op_info.hpp"
#include "recompiler/ir/scan.hpp"
#include "recompiler/passes/rewrite.hpp"

namespace lockstep::passes {

using namespace ir;

namespace {

bool is_harmless(const Value& value, const std::vector<bool>& harmless_helpers) {
  switch (value.op) {
    case Op::Call: return harmless_helpers[value.immediate];
    case Op::Phi:
    case Op::UDiv:
    case Op::Ballot:
    case Op::LaneBit:
    case Op::Shuffle:
    case Op::LoadScalar: return false;
    default: return is_pure(value.op);
  }
}

std::vector<bool> find_harmless_helpers(const Program& program) {
  std::vector<bool> harmless;
  for (const auto& helper : program.helpers) {
    const std::vector<Value*>& values = helper->blocks()[0]->values;
    harmless.push_back(std::all_of(values.begin(), values.end() - 1,
                                   [&](const Value* value) { return is_harmless(*value, harmless); }));
  }
  return harmless;
}

class Demands {
 public:
  explicit Demands(const Function& function) : seen_(function.value_bound()), condition_(function.value_bound()) {}

  // Null where every lane matters.
  [[nodiscard]] const Value* on(const Value* value) const { return condition_[value->id]; }

  void add(const Value* value, const Value* condition) {
    condition_[value->id] = !seen_[value->id] || on(value) == condition ? condition : nullptr;
    seen_[value->id] = true;
  }

 private:
  std::vector<bool> seen_;
  std::vector<const Value*> condition_;
};

}  // namespace

void bypass_selects(Function& function, const Context& context) {
  const std::vector<bool> harmless_helpers = find_harmless_helpers(context.program);
  const std::vector<Block*> order = reverse_post_order(function);
  Demands demands(function);
  // Phis are the only users that the backward walk can meet after their operands.
  for (const Block* block : heads_of(order)) {
    for (const Value* phi : block->phis()) {
      for (const Value* input : phi->operands()) demands.add(input, nullptr);
    }
  }

  std::vector<Value*> bypassed;
  for (const Block* block : backwards(order)) {
    for (Value* value : backwards(block->values)) {
      const Value* const condition = is_harmless(*value, harmless_helpers) ? demands.on(value) : nullptr;
      if (value->op != Op::Select) {
        for (const Value* operand : value->operands()) demands.add(operand, condition);
      } else if (value->operand(0) == condition) {
        demands.add(value->operand(1), condition);
        bypassed.push_back(value);
      } else {
        demands.add(value->operand(0), condition);
        // Either condition would do; the outer one is the likelier to be EXEC.
        demands.add(value->operand(1), condition != nullptr ? condition : value->operand(0));
        demands.add(value->operand(2), condition);
      }
    }
  }
  // Definitions first, so that no use moves twice.
  for (auto select = bypassed.rbegin(); select != bypassed.rend(); ++select) {
    replace(**select, (*select)->operand(1), context);
  }
  sweep(function, context);
}

}  // namespace lockstep::passes
