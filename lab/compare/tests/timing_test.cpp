#include "lab/compare/timing.hpp"

#include <cmath>
#include <numbers>

#include <gmock/gmock.h>

#include "recompiler/support/random.hpp"

namespace lockstep::compare {
namespace {

using testing::ElementsAre;

// A busy machine: drift that both runs of a pair share, 5% jitter, a cold first run, and one run in 12 far too slow.
class NoisyMachine {
 public:
  TimedPairs run(std::size_t input, unsigned runs, double seconds, double ratio) {
    TimedPairs pairs;
    for (unsigned pair = 0; pair < runs; ++pair) {
      const double drift = seconds * std::exp(0.2 * normal());
      pairs.push_back({drift * noise(), drift * noise() * ratio});
      (base_goes_first(input, pair) ? pairs.back().base : pairs.back().head) *= 1.02;
    }
    return pairs;
  }

  // Input times are spread as shaders' are: a few hold much of the total.
  Timing trial(std::size_t count, unsigned runs, double ratio) {
    std::vector<TimedPairs> inputs;
    for (std::size_t input = 0; input < count; ++input) inputs.push_back(run(input, runs, std::exp(normal()), ratio));
    return compare_times(inputs);
  }

 private:
  double uniform() { return (static_cast<double>(random_.next() >> 11) + 0.5) * 0x1p-53; }
  double normal() {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }
  double noise() {
    const double spike = uniform() < 1.0 / 12 ? 1 + uniform() : 1;
    return spike * std::exp(0.05 * normal());
  }

  Random random_{1};
};

TEST(Timing, MatchesTheTextbookInterval) {
  // Log ratios 0.1, 0.2 and 0.3: the standard error is 0.1 / sqrt(3), and t with 2 degrees is 4.3027.
  const std::vector<TimedPairs> three{{{1, std::exp(0.1)}, {1, std::exp(0.2)}, {1, std::exp(0.3)}}};
  const TimeRatio result = compare_times(three).total;
  EXPECT_NEAR(std::log(result.ratio), 0.2, 1e-9);
  EXPECT_NEAR(std::log(result.high), 0.2 + 0.43027 / std::sqrt(3), 1e-5);
  EXPECT_EQ(result.verdict, Speed::Inconclusive);
  // The ends are trimmed. The winsorised squares sum to 0.095, and t with 3 degrees is 3.1824.
  std::vector<TimedPairs> six(1);
  for (const double change : {-9.0, 0.1, 0.2, 0.3, 0.4, 5.0}) six[0].push_back({1, std::exp(change)});
  EXPECT_NEAR(std::log(compare_times(six).total.low), 0.25 - 3.1824 * std::sqrt(0.095 / 12), 1e-4);
}

TEST(Timing, EqualSidesAreSeldomCalledApart) {
  NoisyMachine machine;
  for (const auto& [inputs, runs] :
       {std::pair{1, 2}, {1, 3}, {1, 5}, {1, 40}, {3, 2}, {5, 1}, {20, 3}, {50, 1}, {500, 1}}) {
    const int trials = inputs > 100 ? 200 : 400;
    int alarms = 0;
    for (int trial = 0; trial < trials; ++trial) {
      alarms += machine.trial(inputs, runs, 1).total.verdict != Speed::Inconclusive ? 1 : 0;
    }
    EXPECT_LE(alarms, trials * 8 / 100) << inputs << " inputs, " << runs << " runs";
  }
}

TEST(Timing, TheDefaultRunsFindTenPercentAndCoverIt) {
  NoisyMachine machine;
  for (const std::size_t inputs : {1, 2, 5, 30}) {
    int found = 0;
    int covered = 0;
    for (int trial = 0; trial < 200; ++trial) {
      const TimeRatio total = machine.trial(inputs, default_runs(inputs), 1.1).total;
      found += total.verdict == Speed::Slower ? 1 : 0;
      covered += total.low <= 1.1 && 1.1 <= total.high ? 1 : 0;
    }
    EXPECT_GE(found, 180) << inputs;
    EXPECT_GE(covered, 184) << inputs;
  }
}

TEST(Timing, OnlyRealChangesStandOutAmongManyInputs) {
  NoisyMachine machine;
  std::vector<TimedPairs> inputs;
  for (std::size_t input = 0; input < 500; ++input) inputs.push_back(machine.run(input, 8, 1, 1));
  inputs[3] = machine.run(3, 8, 1, 0.1);
  inputs[7] = machine.run(7, 8, 100, 0.2);
  inputs[9] = machine.run(9, 8, 1, 5);
  const Timing timing = compare_times(inputs);
  // About 20 of the others have an interval that misses 1. The lists may keep a stray one, at their end.
  ASSERT_THAT(timing.helped.size(), testing::AnyOf(2, 3));
  EXPECT_THAT(std::vector(timing.helped.begin(), timing.helped.begin() + 2), ElementsAre(7, 3));
  EXPECT_THAT(timing.hurt, ElementsAre(9));
  EXPECT_EQ(timing.total.verdict, Speed::Faster);
  EXPECT_NEAR(timing.total.ratio, (497 + 0.1 + 20 + 5) / 599, 0.04);

  for (TimedPairs& pairs : inputs) {
    for (TimedPair& pair : pairs) std::swap(pair.base, pair.head);
  }
  EXPECT_NEAR(compare_times(inputs).total.high * timing.total.low, 1, 1e-9);
}

TEST(Timing, TooLittleDataIsInconclusive) {
  EXPECT_FALSE(compare_times({}).total.bounded());
  const Timing single = compare_times(std::vector<TimedPairs>{{}, {{1, 5}}});
  EXPECT_NEAR(single.total.ratio, 5, 1e-9);
  EXPECT_FALSE(single.total.bounded());
  EXPECT_EQ(single.total.verdict, Speed::Inconclusive);
  EXPECT_TRUE(single.hurt.empty());
  const TimeRatio zeros = compare_times(std::vector<TimedPairs>{{{0, 0}, {0, 0}}, {{0, 0}}}).total;
  EXPECT_EQ(zeros.ratio, 1);
  EXPECT_EQ(zeros.verdict, Speed::Inconclusive);
}

}  // namespace
}  // namespace lockstep::compare
