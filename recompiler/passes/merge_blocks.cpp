#include <utility>

#include "recompiler/ir/graph.hpp"
#include "recompiler/passes/rewrite.hpp"

namespace lockstep::passes {

using namespace ir;

namespace {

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
  const EdgePositions edges(function);
  // The head of a chain comes first, so no value moves twice.
  for (Block* block : reverse_post_order(function)) {
    while (block->successors.size() == 1 && block->successors[0]->predecessors.size() == 1) {
      absorb_successor(block, edges, context);
    }
  }
  remove_unreachable_blocks(function, context);
}

}  // namespace lockstep::passes
