#include "oracles/reference/dominators.hpp"

#include <gmock/gmock.h>

namespace lockstep::reference {
namespace {

using testing::ElementsAre;

std::vector<std::string> spelt(const checks::DominatorSets& sets) {
  std::vector<std::string> texts(sets.size());
  for (std::size_t node = 0; node < sets.size(); ++node) {
    for (std::uint32_t above = 0; above < sets.size(); ++above) {
      if (sets[node].contains(above)) texts[node] += std::to_string(above);
    }
  }
  return texts;
}

// Node 2 never leaves, node 3 is the exit, and nothing reaches node 4.
TEST(ReferenceDominators, StrandedNodesKeepTheFullSet) {
  const checks::Successors graph{{1, 2}, {3}, {2}, {}, {3}};
  EXPECT_THAT(spelt(checks::dominator_sets(graph, checks::id_order(graph))),
              ElementsAre("0", "01", "02", "013", "01234"));
  EXPECT_THAT(spelt(checks::post_dominator_sets(graph, checks::id_order(graph))),
              ElementsAre("013", "13", "01234", "3", "34"));
}

}  // namespace
}  // namespace lockstep::reference
