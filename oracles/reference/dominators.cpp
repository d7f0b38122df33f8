#include "oracles/reference/dominators.hpp"

namespace lockstep::reference {
namespace {

std::vector<std::uint32_t> with_the_rest_last(std::vector<std::uint32_t> order, std::uint32_t size) {
  checks::NodeSet listed(size);
  for (const std::uint32_t node : order) listed.insert(node);
  for (std::uint32_t node = 0; node < size; ++node) {
    if (!listed.contains(node)) order.push_back(node);
  }
  return order;
}

}  // namespace

cfg::DominatorTree dominators(const cfg::Graph& graph, Fault /*fault*/) {
  const checks::DominatorSets sets = checks::dominator_sets(graph.successors, checks::id_order(graph.successors));
  std::vector<std::uint32_t> counts;
  for (const checks::NodeSet& set : sets) counts.push_back(set.count());

  // A node's dominators form a chain, so the nearest is the one that has all the others.
  const cfg::DepthFirstWalk walk = cfg::walk_depth_first(graph, 0);
  std::vector<std::uint32_t> immediate(graph.size(), cfg::no_node);
  for (const std::uint32_t node : walk.pre_order) {
    for (std::uint32_t above = 0; above < graph.size() && immediate[node] == cfg::no_node; ++above) {
      if (sets[node].contains(above) && counts[above] + 1 == counts[node]) immediate[node] = above;
    }
  }
  return {0, walk, std::move(immediate)};
}

checks::DominatorSets dominators_in_post_order(const cfg::Graph& graph) {
  return checks::dominator_sets(graph.successors, with_the_rest_last(graph.reverse_post_order(), graph.size()));
}

checks::DominatorSets post_dominators_in_post_order(const cfg::Graph& graph) {
  const cfg::DepthFirstWalk walk = cfg::walk_depth_first(graph, 0);
  return checks::post_dominator_sets(graph.successors, with_the_rest_last(walk.post_order, graph.size()));
}

}  // namespace lockstep::reference
