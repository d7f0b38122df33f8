#include <algorithm>
#include <utility>

#include "recompiler/ir/graph.hpp"
#include "recompiler/passes/rewrite.hpp"

namespace lockstep::passes {

using namespace ir;

namespace {

bool can_absorb_successor(const Block* block) {
  return block->successors.size() == 1 && block->successors[0]->predecessors.size() == 1;
}

void absorb_successor(Block* block, const EdgePositions& edges, const Context& context) {
  Block* const next = block->successors[0];
  retire(*block->terminator());
  for (Value* value : next->values) value->block = block;
  for (Value* phi : next->phis()) replace(*phi, phi->operand(0), context);
  block->values.insert(block->values.end(), next->values.begin(), next->values.end());
  next->values.clear();
  for (Block* after : next->successors) after->predecessors[edges.of(next, after)] = block;
  block->successors = std::exchange(next->successors, {});
}

}  // namespace

void merge_blocks(Function& function, const Context& context) {
  if (std::ranges::none_of(function.blocks(), can_absorb_successor)) return;
  const EdgePositions edges(function);
  // The head of a chain comes first, so no value moves twice.
  for (Block* block : reverse_post_order(function)) {
    while (can_absorb_successor(block)) absorb_successor(block, edges, context);
  }
  remove_unreachable_blocks(function, context);
}

}  // namespace lockstep::passes
