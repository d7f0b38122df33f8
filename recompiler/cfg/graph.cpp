#include "recompiler/cfg/graph.hpp"

#include <utility>

namespace lockstep::cfg {

std::vector<std::vector<std::uint32_t>> Graph::predecessors() const {
  std::vector<std::vector<std::uint32_t>> lists(size());
  for (std::uint32_t node = 0; node < size(); ++node) {
    for (const std::uint32_t successor : successors[node]) lists[successor].push_back(node);
  }
  return lists;
}

std::vector<std::uint32_t> Graph::reverse_post_order() const {
  const DepthFirstWalk walk = walk_depth_first(*this, 0);
  return {walk.post_order.rbegin(), walk.post_order.rend()};
}

DepthFirstWalk walk_depth_first(const Graph& graph, std::uint32_t root) {
  DepthFirstWalk walk;
  walk.parent.assign(graph.size(), no_node);
  if (root >= graph.size()) return walk;

  std::vector<std::uint32_t> edges_taken(graph.size());
  walk.pre_order.reserve(graph.size());
  walk.post_order.reserve(graph.size());
  walk.pre_order.push_back(root);
  for (std::uint32_t node = root; node != no_node;) {
    if (edges_taken[node] == graph.successors[node].size()) {
      walk.post_order.push_back(node);
      node = walk.parent[node];
      continue;
    }
    const std::uint32_t next = graph.successors[node][edges_taken[node]++];
    if (next == root || walk.parent[next] != no_node) continue;
    walk.parent[next] = std::exchange(node, next);
    walk.pre_order.push_back(next);
  }
  return walk;
}

}  // namespace lockstep::cfg
