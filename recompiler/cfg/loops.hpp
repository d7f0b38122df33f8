#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "recompiler/cfg/dominators.hpp"

namespace lockstep::cfg {

// The natural loops of a reducible graph, each named by its head. All vectors are by node.
struct LoopForest {
  std::vector<bool> is_head;
  std::vector<std::uint32_t> enclosing;  // the innermost loop that holds the node and is not its own, or no_node
  std::vector<std::vector<std::uint32_t>> entries;  // the reachable predecessors, without those of back edges
  std::uint32_t depth = 0;                          // of the deepest loop

  [[nodiscard]] std::uint32_t innermost(std::uint32_t node) const { return is_head[node] ? node : enclosing[node]; }
};

// `order` is a reverse post-order of the graph. Gives nothing if some cycle can be entered at two nodes.
std::optional<LoopForest> find_natural_loops(const Graph& graph, std::span<const std::uint32_t> order,
                                             const DominatorTree& tree);

}  // namespace lockstep::cfg
