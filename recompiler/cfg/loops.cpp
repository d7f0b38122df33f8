// Inner loops are found first, by walking backwards from their back edges, and are then collapsed into their heads with
// union-find, so that no edge is walked twice.
#include "recompiler/cfg/loops.hpp"

#include <algorithm>
#include <numeric>

namespace lockstep::cfg {
namespace {

void collect_bodies(std::span<const std::uint32_t> order, std::vector<std::vector<std::uint32_t>> latches,
                    LoopForest& forest) {
  std::vector<std::uint32_t> collapsed_into(latches.size());
  std::iota(collapsed_into.begin(), collapsed_into.end(), 0U);
  for (auto head = order.rbegin(); head != order.rend(); ++head) {
    for (std::vector<std::uint32_t>& work = latches[*head]; !work.empty();) {
      std::uint32_t node = work.back();
      work.pop_back();
      for (; collapsed_into[node] != node; node = collapsed_into[node]) {
        collapsed_into[node] = collapsed_into[collapsed_into[node]];
      }
      if (node == *head) continue;
      collapsed_into[node] = forest.enclosing[node] = *head;
      work.insert(work.end(), forest.entries[node].begin(), forest.entries[node].end());
    }
  }
}

}  // namespace

std::optional<LoopForest> find_natural_loops(const Graph& graph, std::span<const std::uint32_t> order,
                                             const DominatorTree& tree) {
  LoopForest forest;
  forest.is_head.resize(graph.size());
  forest.enclosing.resize(graph.size(), no_node);
  forest.entries.resize(graph.size());
  std::vector<std::vector<std::uint32_t>> latches(graph.size());
  std::vector<bool> passed(graph.size());
  for (const std::uint32_t from : order) {
    passed[from] = true;
    for (const std::uint32_t to : graph.successors[from]) {
      if (passed[to] && !tree.dominates(to, from)) return std::nullopt;
      (passed[to] ? latches : forest.entries)[to].push_back(from);
      if (passed[to]) forest.is_head[to] = true;
    }
  }
  collect_bodies(order, std::move(latches), forest);

  std::vector<std::uint32_t> depth(graph.size());
  for (const std::uint32_t node : order) {
    if (!forest.is_head[node]) continue;
    depth[node] = 1 + (forest.enclosing[node] == no_node ? 0 : depth[forest.enclosing[node]]);
    forest.depth = std::max(forest.depth, depth[node]);
  }
  return forest;
}

}  // namespace lockstep::cfg
