#include "recompiler/cfg/structure.hpp"

#include <algorithm>

#include <gtest/gtest.h>

#include "recompiler/support/random.hpp"

namespace lockstep::cfg {
namespace {

using Trace = std::vector<std::uint32_t>;
constexpr std::size_t trace_limit = 200;

std::uint32_t decide(const Graph& graph, std::uint32_t node, Random& decisions) {
  const auto& successors = graph.successors[node];
  return successors.empty() ? no_node : successors[decisions.next() % successors.size()];
}

Trace walk_graph(const Graph& graph, Random decisions) {
  Trace trace;
  for (std::uint32_t node = 0; node != no_node && trace.size() < trace_limit; node = decide(graph, node, decisions)) {
    trace.push_back(node);
  }
  return trace;
}

// For each end of a loop, the index of the step at its other end.
std::vector<std::size_t> match_loops(const std::vector<Step>& steps) {
  std::vector<std::size_t> partner(steps.size());
  std::vector<std::size_t> open;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    partner[i] = i;
    if (steps[i].kind == Step::Kind::LoopBegin) open.push_back(i);
    if (steps[i].kind != Step::Kind::LoopEnd) continue;
    EXPECT_EQ(steps[open.at(open.size() - 1)].first, steps[i].first);
    std::swap(partner[i], partner[open.back()]);
    open.pop_back();
  }
  EXPECT_TRUE(open.empty());
  return partner;
}

Trace walk_layout(const Graph& graph, const Layout& layout, Random decisions) {
  const std::vector<std::size_t> partner = match_loops(layout.steps);
  Trace trace;
  std::uint32_t next = 0;
  for (std::size_t i = 0; i < layout.steps.size() && trace.size() < trace_limit; ++i) {
    const Step& step = layout.steps[i];
    const bool skipped = step.tested && (next < step.first || next > step.last);
    if (step.kind == Step::Kind::LoopEnd ? next == step.first : skipped) {
      i = partner[i];
    } else if (step.kind == Step::Kind::Node) {
      trace.push_back(layout.order[step.first]);
      const std::uint32_t successor = decide(graph, trace.back(), decisions);
      next = successor == no_node ? layout.end() : layout.position[successor];
    }
  }
  return trace;
}

// With a short reach most graphs are reducible; with a long one most are not.
Graph random_graph(Random& random, std::uint32_t reach) {
  Graph graph;
  graph.successors.resize(1 + random.next() % 24);
  for (std::uint32_t node = 0; node < graph.size(); ++node) {
    if (random.next() % 12 == 0) continue;
    for (std::uint64_t count = 1 + random.next() % 2; count > 0; --count) {
      const auto distance = static_cast<std::uint32_t>(random.next() % reach);
      const std::uint32_t target = random.next() % 4 == 0 ? node - std::min(node, distance) : node + 1 + distance;
      if (target < graph.size()) graph.successors[node].push_back(target);
    }
  }
  return graph;
}

std::ptrdiff_t count_tests(const Graph& graph) {
  return std::ranges::count_if(structure_with_reach_flags(graph).steps,
                               [](const Step& step) { return step.tested && step.kind != Step::Kind::LoopEnd; });
}

TEST(Structure, RunsTheSameNodesForTheSameDecisions) {
  for (std::uint64_t seed = 0; seed < 6000; ++seed) {
    Random random(seed);
    const Graph graph = random_graph(random, 1 + seed % 8);
    const Layout layout = structure_with_reach_flags(graph);
    for (int run = 0; run < 6; ++run) {
      const Random decisions(random.next());
      ASSERT_EQ(walk_layout(graph, layout, decisions), walk_graph(graph, decisions)) << "seed " << seed;
    }
  }
}

TEST(Structure, LeavesOutTestsThatCannotFail) {
  EXPECT_EQ(count_tests({{{1}, {2}, {}}}), 0);
  EXPECT_EQ(count_tests({{{1}, {2}, {1, 3}, {}}}), 0) << "do-while";
  EXPECT_EQ(count_tests({{{1, 2}, {2}, {}}}), 1) << "if";
  EXPECT_EQ(count_tests({{{1, 2}, {3}, {3}, {}}}), 2) << "if-else";
  EXPECT_EQ(count_tests({{{1}, {2, 3}, {1}, {}}}), 1) << "while";
  EXPECT_EQ(count_tests({{{1, 2}, {1, 2}, {}}}), 1) << "a loop that may be skipped";
}

TEST(Structure, DropsUnreachableNodes) {
  const Layout layout = structure_with_reach_flags({{{2}, {2}, {}}});
  EXPECT_EQ(layout.order, (Trace{0, 2}));
  EXPECT_EQ(layout.position[1], no_node);
}

TEST(Structure, TakesVeryDeepNesting) {
  constexpr std::uint32_t depth = 100'000;
  Graph graph;
  for (std::uint32_t node = 0; node < depth; ++node) graph.successors.push_back({node + 1});
  for (std::uint32_t level = 0; level < depth; ++level)
    graph.successors.push_back({depth - 1 - level, depth + level + 1});
  graph.successors.emplace_back();
  const Layout layout = structure_with_reach_flags(graph);
  EXPECT_EQ(layout.steps.size(), graph.size() + 2 * depth);
  EXPECT_TRUE(std::ranges::none_of(layout.steps, &Step::tested));
}

}  // namespace
}  // namespace lockstep::cfg
