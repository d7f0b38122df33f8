// Lengauer and Tarjan's algorithm with path compression: O(E log N) on any graph, reducible or not.
#include "recompiler/cfg/dominators.hpp"

#include <algorithm>
#include <utility>

#include "recompiler/faults.hpp"

namespace lockstep::cfg {
namespace {

// The part of the depth-first tree that has been processed, with each node's semidominator as a pre-order number.
class Forest {
 public:
  Forest(std::uint32_t size, std::span<const std::uint32_t> pre_order)
      : semi(size, no_node), ancestor_(size, no_node), best_(size, no_node) {
    for (std::uint32_t number = 0; number < pre_order.size(); ++number) {
      semi[pre_order[number]] = number;
      best_[pre_order[number]] = pre_order[number];
    }
  }

  std::vector<std::uint32_t> semi;

  void link(std::uint32_t parent, std::uint32_t node) { ancestor_[node] = parent; }

  // The node with the least semidominator on the path from this one up to, but without, the root of its tree.
  std::uint32_t best_on_path(std::uint32_t node) {
    if (ancestor_[node] == no_node) return node;
    for (std::uint32_t step = node; ancestor_[ancestor_[step]] != no_node; step = ancestor_[step])
      path_.push_back(step);
    for (; !path_.empty(); path_.pop_back()) {
      const std::uint32_t step = path_.back();
      const std::uint32_t above = ancestor_[step];
      if (semi[best_[above]] < semi[best_[step]]) best_[step] = best_[above];
      ancestor_[step] = ancestor_[above];
    }
    return best_[node];
  }

 private:
  std::vector<std::uint32_t> ancestor_;
  std::vector<std::uint32_t> best_;
  std::vector<std::uint32_t> path_;
};

std::vector<std::uint32_t> immediate_dominators(const Graph& graph, const DepthFirstWalk& walk, Fault fault) {
  const auto predecessors = graph.predecessors();
  Forest forest(graph.size(), walk.pre_order);
  std::vector<std::uint32_t> idom(graph.size(), no_node);
  std::vector<std::vector<std::uint32_t>> semidominated(graph.size());

  for (std::size_t number = walk.pre_order.size(); number-- > 1;) {
    const std::uint32_t node = walk.pre_order[number];
    const std::uint32_t parent = walk.parent[node];
    for (const std::uint32_t predecessor : predecessors[node]) {
      forest.semi[node] = std::min(forest.semi[node], forest.semi[forest.best_on_path(predecessor)]);
    }
    semidominated[walk.pre_order[forest.semi[node]]].push_back(node);
    forest.link(parent, node);
    for (const std::uint32_t waiting : semidominated[parent]) {
      const std::uint32_t best = forest.best_on_path(waiting);
      idom[waiting] = forest.semi[best] < forest.semi[waiting] ? best : parent;
    }
    semidominated[parent].clear();
  }
  if (fault == Fault::DominatorsNoLastPass) return idom;
  for (std::size_t number = 1; number < walk.pre_order.size(); ++number) {
    const std::uint32_t node = walk.pre_order[number];
    if (idom[node] != walk.pre_order[forest.semi[node]]) idom[node] = idom[idom[node]];
  }
  return idom;
}

DominatorTree tree_from(const Graph& graph, std::uint32_t root, Fault fault) {
  const DepthFirstWalk walk = walk_depth_first(graph, root);
  return {root, walk, immediate_dominators(graph, walk, fault)};
}

}  // namespace

DominatorTree::DominatorTree(std::uint32_t root, const DepthFirstWalk& walk, std::vector<std::uint32_t> idom)
    : root_(root), idom_(std::move(idom)), depth_(idom_.size()), first_(idom_.size(), no_node), end_(idom_.size()) {
  tree_.successors.resize(idom_.size());
  for (auto node = walk.post_order.rbegin(); node != walk.post_order.rend(); ++node) {
    if (*node == root) continue;
    tree_.successors[idom_[*node]].push_back(*node);
    depth_[*node] = depth_[idom_[*node]] + 1;
  }
  pre_order_ = walk_depth_first(tree_, root).pre_order;
  for (auto number = static_cast<std::uint32_t>(pre_order_.size()); number-- > 0;) {
    const std::uint32_t node = pre_order_[number];
    first_[node] = number;
    end_[node] = children(node).empty() ? number + 1 : end_[children(node).back()];
  }
}

DominatorTree dominators(const Graph& graph, Fault fault) { return tree_from(graph, 0, fault); }

DominatorTree post_dominators(const Graph& graph, Fault fault) {
  Graph reversed{graph.predecessors()};
  std::vector<std::uint32_t>& exits = reversed.successors.emplace_back();
  for (std::uint32_t node = 0; node < graph.size(); ++node) {
    if (graph.successors[node].empty()) exits.push_back(node);
  }
  if (fault == Fault::PostDominatorsOneExit && !exits.empty()) exits.resize(1);
  return tree_from(reversed, graph.size(), fault);
}

}  // namespace lockstep::cfg
