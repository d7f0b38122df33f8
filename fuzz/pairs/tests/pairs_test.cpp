#include <algorithm>

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include "fuzz/pairs/pair.hpp"
#include "oracles/machine/machine.hpp"
#include "recompiler/faults.hpp"

namespace lockstep::fuzz {
namespace {

class EachPair : public testing::TestWithParam<std::string> {
 protected:
  PairResult check(Choices choices, Fault fault = Fault::None) {
    return check_generated(pair_, choices, bench(fault), last_);
  }
  [[nodiscard]] PairBench bench(Fault fault) const {
    return {*machine_, {.target = machine_->target(), .fault = fault}};
  }

  const Pair& pair_ = **find_pair(GetParam());
  std::unique_ptr<Host> machine_ = *machine::open_machine({});
  std::optional<AnyCase> last_;
};

// Generators read bytes as choices, with zero the simplest, so shrinking the bytes shrinks the case.
TEST_P(EachPair, OldAndNewAgree) {
  constexpr int cases = 30;
  int agreed = 0;
  const auto property = [&] {
    const auto bytes = *rc::gen::scale(20, rc::gen::container<Bytes>(rc::gen::arbitrary<std::uint8_t>()));
    const Verdict verdict = check(Choices{std::span<const std::uint8_t>{bytes}}).verdict;
    if (verdict.is_mismatch()) RC_FAIL(verdict.explanation + "\n" + case_text(*last_));
    agreed += verdict.agrees() ? 1 : 0;
  };
  rc::detail::TestParams parameters;
  parameters.seed = 1;
  parameters.maxSuccess = cases;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, parameters);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << rc::toString(result);
  EXPECT_GE(agreed, cases * 9 / 10);
}

TEST_P(EachPair, EachFaultIsCaughtAndItsStoredCaseReplays) {
  EXPECT_FALSE(pair_.faults.empty());
  for (const Fault fault : pair_.faults) {
    SCOPED_TRACE(static_cast<int>(fault));
    bool caught = false;
    for (std::uint64_t index = 0; index < 1000 && !caught; ++index) {
      caught = check(Choices::for_case(1, index), fault).verdict.is_mismatch();
    }
    ASSERT_TRUE(caught);
    const Result<AnyCase> stored = parse_case(case_text(*last_));
    ASSERT_TRUE(stored) << stored.error().message;
    EXPECT_TRUE(pair_.check(*stored, bench(fault)).verdict.is_mismatch());
    EXPECT_TRUE(pair_.check(*stored, bench(Fault::None)).verdict.agrees());
  }
}

std::vector<std::string> pair_names() {
  std::vector<std::string> names;
  for (const Pair& pair : all_pairs()) names.emplace_back(pair.name);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Pairs, EachPair, testing::ValuesIn(pair_names()), [](const auto& pair) {
  std::string name = pair.param;
  std::ranges::replace(name, '-', '_');
  return name;
});

}  // namespace
}  // namespace lockstep::fuzz
