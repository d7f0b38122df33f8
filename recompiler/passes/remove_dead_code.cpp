#include <utility>

#include "recompiler/faults.hpp"
#include "recompiler/ir/op_info.hpp"
#include "recompiler/ir/scan.hpp"
#include "recompiler/passes/rewrite.hpp"

namespace lockstep::passes {

using namespace ir;

namespace {

bool has_effect(const Value& value, Fault fault) {
  if (info(value.op).purity != Purity::Effect) return false;
  const auto stores_short = [&] {
    return (value.op == Op::StoreGlobalBytes || value.op == Op::StoreSharedBytes) && value.immediate == 2;
  };
  return fault != Fault::DceDropsSideEffect || !(stores_short() || value.type == Type::U64);
}

}  // namespace

// Marks from the effects rather than counting uses, so that phis which only feed each other go too. A backward scan
// meets most values after their users, and follows memory in order; the work list is for those that it has passed.
void remove_dead_code(Function& function, const Context& context) {
  enum class Mark : std::uint8_t { Ahead, Passed, Live };
  std::vector<Mark> marks(function.value_bound());
  std::vector<const Value*> work;
  const auto keep_operands = [&](const Value* user) {
    for (const Value* operand : user->operands()) {
      if (std::exchange(marks[operand->id], Mark::Live) == Mark::Passed) work.push_back(operand);
    }
  };

  std::vector<Value*> passed;
  for (const Block* block : backwards(function.blocks())) {
    for (Value* value : backwards(block->values)) {
      const bool live = marks[value->id] == Mark::Live || has_effect(*value, context.fault);
      marks[value->id] = live ? Mark::Live : Mark::Passed;
      if (live) {
        keep_operands(value);
      } else {
        passed.push_back(value);
      }
    }
  }
  while (!work.empty()) {
    const Value* const value = work.back();
    work.pop_back();
    keep_operands(value);
  }
  for (Value* value : passed) {
    if (marks[value->id] == Mark::Passed) retire(*value);
  }
  sweep(function, context);
}

}  // namespace lockstep::passes
