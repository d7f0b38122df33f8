#include <algorithm>
#include <map>

#include <gmock/gmock.h>

#include "fuzz/cfg_generator.hpp"
#include "lockstep/random_cfg.hpp"
#include "oracles/case/any_case.hpp"
#include "recompiler/cfg/dominators.hpp"

namespace lockstep::fuzz {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// In a reducible graph, every edge that goes back in reverse post-order ends at a dominator.
bool is_reducible(const cfg::Graph& graph) {
  const cfg::DominatorTree tree = cfg::dominators(graph);
  std::vector<bool> earlier(graph.size());
  for (const std::uint32_t node : graph.reverse_post_order()) {
    for (const std::uint32_t target : graph.successors[node]) {
      if (earlier[target] && !tree.dominates(target, node)) return false;
    }
    earlier[node] = true;
  }
  return true;
}

std::map<std::string, bool> features_of(const cfg::Graph& graph) {
  const cfg::DominatorTree to_exit = cfg::post_dominators(graph);
  const std::vector<std::uint32_t> reached = graph.reverse_post_order();
  const auto nodes_that = [&](auto holds) { return std::ranges::count_if(reached, holds); };
  const auto& edges = graph.successors;
  return {
      {"reducible", is_reducible(graph) && reached.size() > 10},
      {"irreducible", !is_reducible(graph)},
      {"unreachable", reached.size() < graph.size()},
      {"no way out", nodes_that([&](auto node) { return !to_exit.contains(node); }) > 0},
      {"several exits", nodes_that([&](auto node) { return edges[node].empty(); }) > 1},
      {"self loop", nodes_that([&](auto node) { return std::ranges::count(edges[node], node) > 0; }) > 0},
      {"repeated edge", nodes_that([&](auto n) { return edges[n].size() == 2 && edges[n][0] == edges[n][1]; }) > 0},
      {"several words of bits", graph.size() > 64},
  };
}

TEST(CfgGenerator, GivesEveryFeatureOftenAndStoresExactly) {
  std::map<std::string, int> counts;
  for (std::uint64_t index = 0; index < 400; ++index) {
    Choices choices = Choices::for_case(1, index);
    const CfgCase test = generate_cfg(choices);
    for (const auto& edges : test.graph.successors) ASSERT_LE(edges.size(), 2U);
    for (const auto& [feature, present] : features_of(test.graph)) counts[feature] += present ? 1 : 0;
    const Result<AnyCase> stored = parse_case(to_toml(test));
    ASSERT_TRUE(stored) << stored.error().message;
    EXPECT_EQ(std::get<CfgCase>(*stored).graph.successors, test.graph.successors);
  }
  for (const auto& [feature, count] : counts) EXPECT_GE(count, 20) << feature;
}

TEST(CfgGenerator, ReducibleShapesAreReducibleAndWhollyReachable) {
  for (std::uint32_t size = 1; size < 200; ++size) {
    for (const checks::CfgShape shape : {checks::CfgShape::Structured, checks::CfgShape::Reducible}) {
      Choices choices{size};
      const cfg::Graph graph{checks::random_cfg(choices, shape, size)};
      EXPECT_TRUE(is_reducible(graph)) << checks::cfg_text(graph.successors);
      EXPECT_EQ(graph.reverse_post_order().size(), graph.size());
      EXPECT_GE(graph.size(), size);
    }
  }
}

Result<AnyCase> with_nodes(const std::string& nodes) {
  return parse_case("format = 1\nkind = \"cfg\"\n[graph]\nnodes = '''\n" + nodes + "'''\n");
}

TEST(CfgCase, TakesLinesInAnyOrderWithComments) {
  const Result<AnyCase> test = with_nodes("2 ->\n\n # the entry\n0->1 1\t2 # a switch\r\n1");
  ASSERT_TRUE(test) << test.error().message;
  EXPECT_THAT(std::get<CfgCase>(*test).graph.successors, ElementsAre(ElementsAre(1, 1, 2), IsEmpty(), IsEmpty()));
}

TEST(CfgCase, ErrorsNameTheLineAndTheCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "the graph has no nodes"},
      {"0 -> 1\n1 -> 2\n", "line 6: there is no node 2"},
      {"0\n0\n", "line 6: node 0 is listed twice"},
      {"0 1\n", "line 5: write a node and its successors"},
      {"0 -> 0, 0\n", "line 5: ',' is not the number of a node"},
      {"0 -> 4294967296\n", "line 5: '4294967296' is not the number of a node"},
  };
  for (const auto& [nodes, message] : cases) {
    const Result<AnyCase> test = with_nodes(nodes);
    ASSERT_FALSE(test) << nodes;
    EXPECT_THAT(test.error().message, HasSubstr(message));
  }
}

}  // namespace
}  // namespace lockstep::fuzz
