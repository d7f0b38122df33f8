#pragma once

#include "recompiler/cfg/graph.hpp"
#include "recompiler/ir/program.hpp"

namespace lockstep::ir {

// Nodes are block ids, and successors keep their order.
inline cfg::Graph graph_of(const Function& function) {
  cfg::Graph graph;
  graph.successors.resize(function.blocks().size());
  for (const Block* block : function.blocks()) {
    graph.successors[block->id].reserve(block->successors.size());
    for (const Block* successor : block->successors) graph.successors[block->id].push_back(successor->id);
  }
  return graph;
}

// The reachable blocks, each after all that dominate it.
inline std::vector<Block*> reverse_post_order(const Function& function) {
  std::vector<Block*> blocks;
  blocks.reserve(function.blocks().size());
  for (const std::uint32_t id : graph_of(function).reverse_post_order()) blocks.push_back(function.blocks()[id]);
  return blocks;
}

}  // namespace lockstep::ir
