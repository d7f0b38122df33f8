// Blocks are taken in pre-order of the dominator tree. An equal value that does not dominate the current block lies in
// a subtree that is finished, so it can simply be overwritten, and the table needs no scopes.
#include <algorithm>
#include <bit>

#include "recompiler/cfg/dominators.hpp"
#include "recompiler/faults.hpp"
#include "recompiler/ir/graph.hpp"
#include "recompiler/ir/op_info.hpp"
#include "recompiler/passes/rewrite.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::passes {

using namespace ir;

namespace {

std::uint32_t number_of(const Value* operand, Fault fault) {
  return fault == Fault::CseSeesThroughPhi && operand->op == Op::Phi ? operand->operand(0)->id : operand->id;
}

std::uint64_t hash_of(const Value& value, Fault fault) {
  std::uint64_t operands = 0;
  for (const Value* operand : value.operands()) {
    operands = (is_commutative(value.op) ? operands : 3 * operands) + mix(number_of(operand, fault) + 1);
  }
  return mix(operands + mix(256 * value.immediate + static_cast<std::uint64_t>(value.op)));
}

bool compute_the_same(const Value& a, const Value& b, Fault fault) {
  if (a.op != b.op || a.type != b.type || a.immediate != b.immediate) return false;
  if (is_commutative(a.op) && a.operand(0) == b.operand(1) && a.operand(1) == b.operand(0)) return true;
  const auto same = [&](const Value* x, const Value* y) { return number_of(x, fault) == number_of(y, fault); };
  return std::ranges::equal(a.operands(), b.operands(), same);
}

// Open addressing, never more than half full. A slot keeps part of the hash, so that a probe seldom visits a value.
class ValueTable {
 public:
  ValueTable(const Function& function, Fault fault) : function_(function), fault_(fault) {
    std::size_t count = 0;
    for (const Block* block : function.blocks()) count += block->values.size();
    slots_.resize(std::bit_ceil(2 * count));
  }

  // The equal value that `is_usable` accepts; failing that, null, and `value` takes the place.
  template <class Usable>
  Value* find_or_put(const Value& value, Usable is_usable) {
    const std::uint64_t hash = hash_of(value, fault_);
    const auto tag = static_cast<std::uint32_t>(hash >> 32) | 1;
    for (std::uint64_t probe = hash;; ++probe) {
      Slot& slot = slots_[probe & (slots_.size() - 1)];
      if (slot.tag != 0) {
        if (slot.tag != tag) continue;
        Value* const earlier = function_.value(slot.id);
        if (!compute_the_same(*earlier, value, fault_)) continue;
        if (is_usable(*earlier)) return earlier;
      }
      slot = {tag, value.id};
      return nullptr;
    }
  }

 private:
  struct Slot {
    std::uint32_t tag = 0;  // odd, unless the slot is empty
    std::uint32_t id = 0;
  };

  const Function& function_;
  Fault fault_;
  std::vector<Slot> slots_;
};

}  // namespace

void number_values(Function& function, const Context& context) {
  const cfg::DominatorTree tree = context.algorithms.dominators(graph_of(function), context.fault);
  ValueTable table(function, context.fault);
  for (const std::uint32_t id : tree.pre_order()) {
    const auto dominates = [&](const Value& earlier) { return tree.dominates(earlier.block->id, id); };
    for (Value* value : function.blocks()[id]->values) {
      // A phi's operands may still change, and its meaning depends on its block.
      if (!is_pure(value->op) || value->op == Op::Phi) continue;
      if (Value* const earlier = table.find_or_put(*value, dominates)) replace(*value, earlier, context);
    }
  }
  sweep(function, context);
}

}  // namespace lockstep::passes
