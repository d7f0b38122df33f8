#include "recompiler/cfg/dominators.hpp"

#include <gmock/gmock.h>

#include "recompiler/support/random.hpp"

namespace lockstep::cfg {
namespace {

using testing::ElementsAre;

Graph random_graph(Random& random) {
  Graph graph;
  graph.successors.resize(1 + random.next() % 14);
  for (auto& successors : graph.successors) {
    for (auto count = random.next() % 4; count > 0; --count) {
      successors.push_back(static_cast<std::uint32_t>(random.next() % graph.size()));
    }
  }
  return graph;
}

std::vector<bool> reached_without(const Graph& graph, std::uint32_t start, std::uint32_t removed) {
  std::vector<bool> reached(graph.size());
  for (std::vector<std::uint32_t> work{start}; !work.empty();) {
    const std::uint32_t node = work.back();
    work.pop_back();
    if (node == removed || reached[node]) continue;
    reached[node] = true;
    work.insert(work.end(), graph.successors[node].begin(), graph.successors[node].end());
  }
  return reached;
}

bool can_leave_without(const Graph& graph, std::uint32_t start, std::uint32_t removed) {
  const std::vector<bool> reached = reached_without(graph, start, removed);
  for (std::uint32_t node = 0; node < graph.size(); ++node) {
    if (reached[node] && graph.successors[node].empty()) return true;
  }
  return false;
}

TEST(Graph, OrdersOnlyReachableNodes) {
  const Graph graph{{{1, 2}, {3}, {3, 0}, {}, {3}}};
  EXPECT_THAT(graph.reverse_post_order(), ElementsAre(0, 2, 1, 3));
  EXPECT_THAT(graph.predecessors()[3], ElementsAre(1, 2, 4));
}

TEST(Dominators, MatchTheDefinitionOnRandomGraphs) {
  Random random(1);
  for (int round = 0; round < 1500; ++round) {
    const Graph graph = random_graph(random);
    const DominatorTree tree = dominators(graph);
    const std::vector<bool> reachable = reached_without(graph, 0, no_node);
    for (std::uint32_t above = 0; above < graph.size(); ++above) {
      ASSERT_EQ(tree.contains(above), reachable[above]) << "round " << round;
      const std::vector<bool> bypassing = reached_without(graph, 0, above);
      for (std::uint32_t below = 0; below < graph.size(); ++below) {
        ASSERT_EQ(tree.dominates(above, below), reachable[below] && !bypassing[below]) << "round " << round;
      }
      for (const std::uint32_t child : tree.children(above)) {
        ASSERT_EQ(tree.idom(child), above);
        ASSERT_EQ(tree.depth(child), tree.depth(above) + 1);
      }
    }
  }
}

TEST(PostDominators, MatchTheDefinitionOnRandomGraphs) {
  Random random(2);
  for (int round = 0; round < 400; ++round) {
    const Graph graph = random_graph(random);
    const DominatorTree tree = post_dominators(graph);
    ASSERT_EQ(tree.root(), graph.size());
    for (std::uint32_t node = 0; node < graph.size(); ++node) {
      const bool leaves = can_leave_without(graph, node, no_node);
      for (std::uint32_t later = 0; later < graph.size(); ++later) {
        ASSERT_EQ(tree.dominates(later, node), leaves && !can_leave_without(graph, node, later)) << "round " << round;
      }
    }
  }
}

TEST(Dominators, TakeVeryDeepGraphs) {
  constexpr std::uint32_t last = 300'000;
  Graph graph;
  for (std::uint32_t node = 0; node < last; ++node) graph.successors.push_back({node + 1, node / 2});
  graph.successors.emplace_back();
  EXPECT_EQ(dominators(graph).depth(last), last);
  EXPECT_EQ(post_dominators(graph).idom(0), 1U);
}

}  // namespace
}  // namespace lockstep::cfg
