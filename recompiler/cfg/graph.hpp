#pragma once

#include <cstdint>
#include <vector>

namespace lockstep::cfg {

inline constexpr std::uint32_t no_node = 0xffffffff;

// A directed graph whose entry is node 0.
struct Graph {
  std::vector<std::vector<std::uint32_t>> successors;

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(successors.size()); }
  // For each node, in ascending order, once for each edge.
  [[nodiscard]] std::vector<std::vector<std::uint32_t>> predecessors() const;
  // The reachable nodes only, from a depth-first walk that takes successors in their order.
  [[nodiscard]] std::vector<std::uint32_t> reverse_post_order() const;
};

inline std::vector<std::vector<std::uint32_t>> predecessors(const Graph& graph) { return graph.predecessors(); }
inline std::vector<std::uint32_t> reverse_post_order(const Graph& graph) { return graph.reverse_post_order(); }

struct DepthFirstWalk {
  std::vector<std::uint32_t> pre_order;
  std::vector<std::uint32_t> post_order;
  std::vector<std::uint32_t> parent;  // by node; no_node for the root and for nodes not reached
};

DepthFirstWalk walk_depth_first(const Graph& graph, std::uint32_t root);

}  // namespace lockstep::cfg
