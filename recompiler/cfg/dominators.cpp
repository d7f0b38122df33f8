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
  const auto predecessors = predecessor_table(graph);
  Forest forest(graph.size(), walk.pre_order);
  std::vector<std::uint32_t> idom(graph.size(), no_node);
  // The nodes that wait at their semidominator, as linked lists.
  std::vector<std::uint32_t> first_waiting(graph.size(), no_node);
  std::vector<std::uint32_t> next_waiting(graph.size());

  for (std::size_t number = walk.pre_order.size(); number-- > 1;) {
    const std::uint32_t node = walk.pre_order[number];
    const std::uint32_t parent = walk.parent[node];
    for (const std::uint32_t predecessor : predecessors[node]) {
      forest.semi[node] = std::min(forest.semi[node], forest.semi[forest.best_on_path(predecessor)]);
    }
    next_waiting[node] = std::exchange(first_waiting[walk.pre_order[forest.semi[node]]], node);
    forest.link(parent, node);
    for (std::uint32_t waiting = first_waiting[parent]; waiting != no_node; waiting = next_waiting[waiting]) {
      const std::uint32_t best = forest.best_on_path(waiting);
      idom[waiting] = forest.semi[best] < forest.semi[waiting] ? best : parent;
    }
    first_waiting[parent] = no_node;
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
  const std::vector<std::uint32_t> descending(walk.post_order.rbegin(),
                                              walk.post_order.rend());  // each node after its dominator
  children_ = {idom_.size(), [&](auto add) {
                 for (const std::uint32_t node : descending) {
                   if (node != root) add(idom_[node], node);
                 }
               }};
  // end_ holds the size of each subtree until the subtree has its place.
  for (const std::uint32_t node : walk.post_order) {
    ++end_[node];
    if (node != root) end_[idom_[node]] += end_[node];
  }
  pre_order_.resize(walk.post_order.size());
  for (const std::uint32_t node : descending) {
    if (node == root) first_[node] = 0;
    pre_order_[first_[node]] = node;
    end_[node] += first_[node];
    std::uint32_t next = first_[node] + 1;
    for (const std::uint32_t child : children(node)) {
      depth_[child] = depth_[node] + 1;
      first_[child] = std::exchange(next, next + end_[child]);
    }
  }
}

ListTable<std::uint32_t> predecessor_table(const Graph& graph) {
  return {graph.size(), [&](auto add) {
            for (std::uint32_t node = 0; node < graph.size(); ++node) {
              for (const std::uint32_t successor : graph.successors[node]) add(successor, node);
            }
          }};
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
