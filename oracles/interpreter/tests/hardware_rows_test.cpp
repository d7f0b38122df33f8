#include "oracles/tests/hardware_rows.hpp"

#include <gtest/gtest.h>

#include "oracles/interpreter/interpreter.hpp"

namespace lockstep::interp {
namespace {

TEST(HardwareRows, MatchBitForBitAndAreDefined) {
  const std::vector<HardwareRows> sets = load_hardware_rows();
  if (sets.empty()) GTEST_SKIP() << "no hardware-rows in $LOCKSTEP_EXTRA_DATA";
  for (const HardwareRows& set : sets) {
    SCOPED_TRACE(set.name);
    const Result<ProgramCase> probe = probe_from_rows(set.body, set.rows, set.settings);
    ASSERT_TRUE(probe) << probe.error().message;
    const Outcome outcome = run(probe->shader, initial_memory(probe->shader, probe->inputs[0]));
    EXPECT_EQ(outcome.ending, Ending::Finished) << outcome.reason;
    if (outcome.ending != Ending::Finished) continue;
    EXPECT_EQ(set.differences(outcome.memory[probe_output_region]), "");
    const Words& open = outcome.open[probe_output_region];
    EXPECT_EQ(open, Words(open.size()));
  }
}

}  // namespace
}  // namespace lockstep::interp
