#pragma once

#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include "lockstep/random_cfg.hpp"

// Dominators by their defining equations: every set starts full and shrinks by intersection until none changes. So a
// node that the entry cannot reach keeps the full set of dominators, and one that reaches no exit the full set of
// post-dominators. An exit is post-dominated by itself alone.
namespace lockstep::checks {

class NodeSet {
 public:
  static NodeSet all(std::uint32_t nodes) {
    NodeSet set(nodes);
    for (std::uint64_t& word : set.words_) word = ~std::uint64_t{0};
    if (nodes % 64 != 0) set.words_.back() >>= 64 - nodes % 64;
    return set;
  }
  explicit NodeSet(std::uint32_t nodes) : words_((std::size_t{nodes} + 63) / 64) {}

  [[nodiscard]] bool contains(std::uint32_t node) const { return (words_[node / 64] >> (node % 64) & 1) != 0; }
  [[nodiscard]] std::uint32_t count() const {
    std::uint32_t total = 0;
    for (const std::uint64_t word : words_) total += std::popcount(word);
    return total;
  }
  void insert(std::uint32_t node) { words_[node / 64] |= std::uint64_t{1} << (node % 64); }
  void intersect(const NodeSet& other) {
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i] &= other.words_[i];
  }
  bool operator==(const NodeSet&) const = default;

 private:
  std::vector<std::uint64_t> words_;
};

// For each node, the nodes that dominate it, itself among them.
using DominatorSets = std::vector<NodeSet>;

namespace detail {

inline Successors reversed(const Successors& graph) {
  Successors predecessors(graph.size());
  for (std::uint32_t node = 0; node < graph.size(); ++node) {
    for (const std::uint32_t target : graph[node]) predecessors[target].push_back(node);
  }
  return predecessors;
}

template <class IsRoot>
DominatorSets shrink_until_stable(const Successors& neighbours, std::span<const std::uint32_t> order, IsRoot is_root) {
  const auto size = static_cast<std::uint32_t>(neighbours.size());
  const NodeSet full = NodeSet::all(size);
  const NodeSet empty(size);
  DominatorSets sets(size, full);
  NodeSet next = full;
  for (bool changed = true; changed;) {
    changed = false;
    for (const std::uint32_t node : order) {
      next = is_root(node) ? empty : full;
      for (const std::uint32_t neighbour : neighbours[node]) next.intersect(sets[neighbour]);
      next.insert(node);
      if (next == sets[node]) continue;
      sets[node] = next;
      changed = true;
    }
  }
  return sets;
}

}  // namespace detail

inline std::vector<std::uint32_t> id_order(const Successors& graph) {
  std::vector<std::uint32_t> order(graph.size());
  std::iota(order.begin(), order.end(), 0U);
  return order;
}

// Each sweep takes the nodes in `order`, which holds them all.
inline DominatorSets dominator_sets(const Successors& graph, std::span<const std::uint32_t> order) {
  return detail::shrink_until_stable(detail::reversed(graph), order, [](std::uint32_t node) { return node == 0; });
}

inline DominatorSets post_dominator_sets(const Successors& graph, std::span<const std::uint32_t> order) {
  return detail::shrink_until_stable(graph, order, [&](std::uint32_t node) { return graph[node].empty(); });
}

}  // namespace lockstep::checks
