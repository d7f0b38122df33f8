#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "recompiler/cfg/graph.hpp"
#include "recompiler/support/list_table.hpp"

namespace lockstep {
enum class Fault : std::uint8_t;
}  // namespace lockstep

namespace lockstep::cfg {

// Holds the nodes that the root reaches. Any other node has no parent, and neither dominates nor is dominated.
class DominatorTree {
 public:
  // From the walk that starts at the root, and each node's immediate dominator.
  DominatorTree(std::uint32_t root, const DepthFirstWalk& walk, std::vector<std::uint32_t> idom);

  [[nodiscard]] std::uint32_t root() const { return root_; }
  [[nodiscard]] bool contains(std::uint32_t node) const { return first_[node] != no_node; }
  [[nodiscard]] std::uint32_t idom(std::uint32_t node) const { return idom_[node]; }  // no_node for the root
  [[nodiscard]] std::uint32_t depth(std::uint32_t node) const { return depth_[node]; }
  // In the graph's reverse post-order.
  [[nodiscard]] std::span<const std::uint32_t> children(std::uint32_t node) const { return children_[node]; }
  // Every node, directly followed by all that it dominates.
  [[nodiscard]] std::span<const std::uint32_t> pre_order() const { return pre_order_; }

  // A node dominates itself.
  [[nodiscard]] bool dominates(std::uint32_t above, std::uint32_t below) const {
    return first_[above] <= first_[below] && first_[below] < end_[above];
  }

 private:
  std::uint32_t root_;
  std::vector<std::uint32_t> idom_;
  std::vector<std::uint32_t> depth_;
  ListTable<std::uint32_t> children_;
  std::vector<std::uint32_t> pre_order_;
  std::vector<std::uint32_t> first_;  // each node's subtree, as a range of pre_order_
  std::vector<std::uint32_t> end_;
};

// Graph::predecessors(), in one piece.
ListTable<std::uint32_t> predecessor_table(const Graph& graph);

// The pipeline calls this through Algorithms::dominators.
DominatorTree dominators(const Graph& graph, Fault fault = {});

// The root is an added exit, numbered graph.size(), that follows every node without successors. Nodes that cannot
// reach it are not in the tree.
DominatorTree post_dominators(const Graph& graph, Fault fault = {});

}  // namespace lockstep::cfg
