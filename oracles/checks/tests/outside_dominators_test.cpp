#include <gmock/gmock.h>

#include "oracles/checks/tests/outside_project/flow_graph.hpp"

namespace lockstep::checks {
namespace {

using outside::Flaw;
using Right = outside::Traits<Flaw::None>;
using testing::AllOf;
using testing::HasSubstr;

constexpr std::uint64_t graphs = 300;

TEST(OutsideDominators, ARightClassPasses) {
  const DominatorReport report = check_dominators<Right>(graphs, /*seed=*/1, /*widest=*/4);
  EXPECT_TRUE(report.passed()) << report.explanation;
  EXPECT_GT(report.comparisons, graphs);
  EXPECT_GT(report.injected_failures, graphs);
}

TEST(OutsideDominators, OneSweepIsCaughtWithItsGraph) {
  const DominatorReport report = check_dominators<outside::Traits<Flaw::OneSweep>>(graphs);
  EXPECT_EQ(report.signature, "different-dominators");
  EXPECT_THAT(report.explanation, AllOf(HasSubstr("should not dominate"), HasSubstr("\n0 -> ")));
}

TEST(OutsideDominators, StateLeftByAFailedAllocationIsCaught) {
  const DominatorReport report = check_dominators<outside::Traits<Flaw::KeepsMarksAfterFailure>>(graphs);
  EXPECT_EQ(report.signature, "wrong-after-failure");
  EXPECT_TRUE(report.failing_allocation.has_value());
}

struct ClaimsFullSets : Right {
  static constexpr Stranded stranded = Stranded::FullSet;
};

TEST(OutsideDominators, TheRuleForStrandedNodesIsHeld) {
  EXPECT_THAT(check_dominators<ClaimsFullSets>(graphs).explanation, HasSubstr("stranded"));
}

// What it loses is kept within reach, or the sanitizer would report it too.
struct LosesMemory : Right {
  std::vector<std::unique_ptr<int>>* lost;

  void analyse(Graph& graph) const {
    lost->push_back(std::make_unique<int>());
    graph.find_dominators();
    lost->pop_back();
  }
};

TEST(OutsideDominators, ALeakOnFailureIsCaught) {
  std::vector<std::unique_ptr<int>> lost;
  EXPECT_EQ(check_dominators(20, 1, 2, LosesMemory{{}, &lost}).signature, "leak");
}

}  // namespace
}  // namespace lockstep::checks
