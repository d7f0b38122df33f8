#include "recompiler/passes/rewrite.hpp"

#include <algorithm>
#include <utility>

#include "recompiler/ir/graph.hpp"
#include "recompiler/ir/scan.hpp"

namespace lockstep::passes {

using namespace ir;

namespace {

void drop_lost_edges(Function& function, Block* block, const std::vector<bool>& reachable, const Context& context) {
  const auto still_leads_here = [&](const Block* from) {
    return reachable[from->id] && std::ranges::find(from->successors, block) != from->successors.end();
  };
  if (std::ranges::all_of(block->predecessors, still_leads_here)) return;

  std::vector<std::size_t> kept;
  std::vector<Block*> predecessors;
  for (std::size_t index = 0; index < block->predecessors.size(); ++index) {
    if (!still_leads_here(block->predecessors[index])) continue;
    kept.push_back(index);
    predecessors.push_back(block->predecessors[index]);
  }
  block->predecessors = std::move(predecessors);
  std::vector<Value*> phis;
  for (Value* old : block->phis()) {
    if (is_retired(*old)) continue;
    Value* const phi = phis.emplace_back(create_in(function, block, Op::Phi, old->type));
    for (const std::size_t index : kept) phi->add_operand(old->operand(index));
    replace(*old, phi, context);
  }
  block->values.insert(block->values.begin(), phis.begin(), phis.end());
}

}  // namespace

void replace(Value& value, Value* replacement, const Context& context) {
  context.algorithms.replace_all_uses(value, replacement, context.fault);
  retire(value);
}

void sweep(Function& function, const Context& context) {
  const std::span<Block* const> blocks = function.blocks();
  std::vector<Value*> retired;
  for (Block* block : blocks) {
    if (!std::exchange(block->has_retired, false)) continue;
    if (block->id + 4 < blocks.size() && blocks[block->id + 4]->has_retired)
      prefetch_start(blocks[block->id + 4]->values);
    auto kept = block->values.begin();
    for (Value* value : forwards(block->values)) {
      if (!is_retired(*value)) {
        *kept++ = value;
      } else if (!value->operands().empty()) {
        retired.push_back(value);
      }
    }
    block->values.erase(kept, block->values.end());
  }
  drop_operands(retired, context.fault);
}

Value* create_in(Function& function, Block* block, Op op, Type type) {
  Value* const value = function.create(op, type);
  value->block = block;
  return value;
}

void remove_unreachable_blocks(Function& function, const Context& context) {
  std::vector<bool> reachable(function.blocks().size());
  for (const Block* block : reverse_post_order(function)) reachable[block->id] = true;

  std::vector<Block*> kept;
  for (Block* block : function.blocks()) {
    if (reachable[block->id]) {
      drop_lost_edges(function, block, reachable, context);
      kept.push_back(block);
    } else {
      for (Value* value : block->values) retire(*value);
    }
  }
  sweep(function, context);
  function.set_blocks(std::move(kept));
}

EdgePositions::EdgePositions(const Function& function) : positions_(2 * function.blocks().size()) {
  for (const Block* block : function.blocks()) {
    for (std::uint32_t index = 0; index < block->predecessors.size(); ++index) {
      positions_[edge_number(block->predecessors[index], block)] = index;
    }
  }
}

}  // namespace lockstep::passes
