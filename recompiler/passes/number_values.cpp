// Blocks are taken in pre-order of the dominator tree. An equal value that does not dominate the current block lies in
// a subtree that is finished, so it can simply be overwritten, and the table needs no scopes.
#include <algorithm>
#include <bit>

#include "recompiler/cfg/dominators.hpp"
#include "recompiler/ir/graph.hpp"
#include "recompiler/ir/op_info.hpp"
#include "recompiler/passes/rewrite.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::passes {

using namespace ir;

namespace {

std::uint64_t hash_of(const Value& value) {
  std::uint64_t operands = 0;
  for (const Value* operand : value.operands()) {
    operands = (is_commutative(value.op) ? operands : 3 * operands) + mix(operand->id + 1);
  }
  return mix(operands + mix(256 * value.immediate + static_cast<std::uint64_t>(value.op)));
}

bool compute_the_same(const Value& a, const Value& b) {
  if (a.op != b.op || a.type != b.type || a.immediate != b.immediate) return false;
  if (is_commutative(a.op) && a.operand(0) == b.operand(1) && a.operand(1) == b.operand(0)) return true;
  return std::equal(a.operands().begin(), a.operands().end(), b.operands().begin(), b.operands().end());
}

// Open addressing, never more than half full. A slot keeps part of the hash, so that a probe seldom visits a value.
class ValueTable {
 public:
  explicit ValueTable(const Function& function) : function_(function) {
    std::size_t count = 0;
    for (const Block* block : function.blocks()) count += block->values.size();
    slots_.resize(std::bit_ceil(2 * count));
  }

  // The equal value that `is_usable` accepts; failing that, null, and `value` takes the place.
  template <class Usable>
  Value* find_or_put(const Value& value, Usable is_usable) {
    const std::uint64_t hash = hash_of(value);
    const auto tag = static_cast<std::uint32_t>(hash >> 32) | 1;
    for (std::uint64_t probe = hash;; ++probe) {
      Slot& slot = slots_[probe & (slots_.size() - 1)];
      if (slot.tag != 0) {
        if (slot.tag != tag) continue;
        Value* const earlier = function_.value(slot.id);
        if (!compute_the_same(*earlier, value)) continue;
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
  std::vector<Slot> slots_;
};

}  // namespace

void number_values(Function& function, const Context& context) {
  const cfg::DominatorTree tree = context.algorithms.dominators(graph_of(function), context.fault);
  ValueTable table(function);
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
