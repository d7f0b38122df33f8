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

// The slot that holds an equal value, or the empty one where it belongs. The table is never more than half full.
Value*& slot_for(std::vector<Value*>& table, const Value& value) {
  for (std::uint64_t probe = hash_of(value);; ++probe) {
    Value*& slot = table[probe & (table.size() - 1)];
    if (slot == nullptr || compute_the_same(*slot, value)) return slot;
  }
}

}  // namespace

void number_values(Function& function, const Context& context) {
  const cfg::DominatorTree tree = cfg::dominators(graph_of(function));
  std::vector<Value*> table(std::bit_ceil(2 * std::size_t{function.value_bound()}));
  for (const std::uint32_t id : tree.pre_order()) {
    for (Value* value : function.blocks()[id]->values) {
      // A phi's operands may still change, and its meaning depends on its block.
      if (!is_pure(value->op) || value->op == Op::Phi) continue;
      Value*& earlier = slot_for(table, *value);
      if (earlier != nullptr && tree.dominates(earlier->block->id, id)) {
        replace(*value, earlier, context);
      } else {
        earlier = value;
      }
    }
  }
  sweep(function);
}

}  // namespace lockstep::passes
