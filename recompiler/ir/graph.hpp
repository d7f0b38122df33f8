#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>
#include <vector>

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

// The reachable blocks, each after all that dominate it, in the order of cfg::Graph::reverse_post_order().
inline std::vector<Block*> reverse_post_order(const Function& function) {
  const std::size_t count = function.blocks().size();
  if (count <= 1) return {function.blocks().begin(), function.blocks().end()};
  // The edges are gathered first: these reads can overlap, while each step of the walk waits for the one before.
  struct Edges {
    std::array<std::uint32_t, 2> to{};
    std::uint8_t count = 0;
    std::uint8_t taken = 0;
    bool entered = false;
  };
  std::vector<Edges> edges(count);
  for (const Block* block : function.blocks()) {
    Edges& own = edges[block->id];
    for (const Block* successor : block->successors) own.to.at(own.count++) = successor->id;
  }
  std::vector<Block*> order;
  std::vector<std::uint32_t> path;
  order.reserve(count);
  path.reserve(count);
  edges[0].entered = true;
  for (path.push_back(0); !path.empty();) {
    Edges& own = edges[path.back()];
    if (own.taken == own.count) {
      order.push_back(function.blocks()[path.back()]);
      path.pop_back();
    } else if (const std::uint32_t next = own.to[own.taken++]; !std::exchange(edges[next].entered, true)) {
      path.push_back(next);
    }
  }
  std::ranges::reverse(order);
  return order;
}

}  // namespace lockstep::ir
