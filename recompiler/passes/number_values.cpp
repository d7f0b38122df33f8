// Blocks are taken in pre-order of the dominator tree. An equal value that does not dominate the current block lies in
// a subtree that is finished, so it can simply be overwritten, and the table needs no scopes.
#include <algorithm>

#include "recompiler/cfg/dominators.hpp"
#include "recompiler/faults.hpp"
#include "recompiler/ir/graph.hpp"
#include "recompiler/ir/op_info.hpp"
#include "recompiler/ir/scan.hpp"
#include "recompiler/passes/rewrite.hpp"
#include "recompiler/support/near_table.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::passes {

using namespace ir;

namespace {

std::uint32_t number_of(const Value* operand, Fault fault) {
  return fault == Fault::CseSeesThroughPhi && operand->op == Op::Phi ? operand->operand(0)->id : operand->id;
}

std::uint32_t hash_of(const Value& value, Fault fault) {
  constexpr std::uint64_t odd = 0x9e3779b97f4a7c15;
  std::uint64_t hash = (256 * value.immediate + static_cast<std::uint64_t>(value.op)) * odd;
  const auto operands = value.operands();
  if (is_commutative(value.op)) {
    const std::uint64_t a = number_of(operands[0], fault);
    const std::uint64_t b = number_of(operands[1], fault);
    hash ^= std::max(a, b) << 32 | std::min(a, b);
  } else {
    for (const Value* operand : operands) hash = (hash + number_of(operand, fault)) * odd;
  }
  return static_cast<std::uint32_t>(mix(hash));
}

bool compute_the_same(const Value& a, const Value& b, Fault fault) {
  if (a.op != b.op || a.type != b.type || a.immediate != b.immediate) return false;
  if (is_commutative(a.op) && a.operand(0) == b.operand(1) && a.operand(1) == b.operand(0)) return true;
  const auto same = [&](const Value* x, const Value* y) { return number_of(x, fault) == number_of(y, fault); };
  return std::ranges::equal(a.operands(), b.operands(), same);
}

// Few values share their newest operand.
std::uint32_t home_of(const Value& value, Fault fault) {
  std::uint32_t newest = 0;
  for (const Value* operand : value.operands()) newest = std::max(newest, number_of(operand, fault));
  return newest;
}

template <class Dominates>
void number_block(const Function& function, const Block& block, NearTable& table, Dominates dominates,
                  const Context& context) {
  for (Value* value : forwards(block.values)) {
    // A phi's operands may still change, and its meaning depends on its block.
    if (!is_pure(value->op) || value->op == Op::Phi) continue;
    // An item is a value's id, plus one.
    const auto same = [&](std::uint32_t item) {
      return compute_the_same(*function.value(item - 1), *value, context.fault);
    };
    std::uint32_t& item = table.find(home_of(*value, context.fault), hash_of(*value, context.fault), same);
    if (Value* const earlier = item == 0 ? nullptr : function.value(item - 1);
        earlier != nullptr && dominates(*earlier)) {
      replace(*value, earlier, context);
    } else {
      item = value->id + 1;
    }
  }
}

}  // namespace

void number_values(Function& function, const Context& context) {
  NearTable table(function.value_bound());
  if (function.blocks().size() == 1) {
    number_block(function, *function.blocks()[0], table, [](const Value&) { return true; }, context);
  } else {
    const cfg::DominatorTree tree = context.algorithms.dominators(graph_of(function), context.fault);
    std::vector<const Block*> order;
    order.reserve(tree.pre_order().size());
    for (const std::uint32_t id : tree.pre_order()) order.push_back(function.blocks()[id]);
    for (const Block* block : forwards(order)) {
      const auto dominates = [&](const Value& earlier) { return tree.dominates(earlier.block->id, block->id); };
      number_block(function, *block, table, dominates, context);
    }
  }
  sweep(function, context);
}

}  // namespace lockstep::passes
