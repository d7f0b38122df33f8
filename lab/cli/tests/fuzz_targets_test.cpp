// ci/fuzz-targets, with scripts in place of the libFuzzer targets.
#include "lab/cli/tests/program.hpp"

namespace lockstep::cli {
namespace {

using testing::ContainsRegex;

class FuzzTargets : public ProgramTest {
 protected:
  void add_target(const std::string& name, const std::string& last_lines) const {
    write("fuzz_" + name,
          "#!/bin/sh\nprintf '#9\\tNEW cov: 41 ft: 50\\nstat::number_of_executed_units: 12\\n'\n" + last_lines + "\n");
  }

  const std::string script_ = R"(chmod +x fuzz_*; "$SOURCE/ci/fuzz-targets" 'my work' --fuzzers . )";
};

TEST_F(FuzzTargets, OnlyATargetThatRanToItsEndIsClean) {
  add_target("ended", "echo 'Done 12 runs in 600 second(s)'");
  add_target("interrupted", "exit 0");
  add_target("leaked", "echo 'Done 12 runs in 600 second(s)'; exit 77");
  const Finished all = shell(script_);
  EXPECT_EQ(all.status, 1) << all.err;
  EXPECT_THAT(all.out, ContainsRegex(R"(`ended`[ |0-9]*\| 12 \| 41 \| clean)"));
  EXPECT_THAT(all.out, ContainsRegex(R"(`interrupted`[ |0-9]*FAILED: see my work/interrupted/log)"));
  EXPECT_THAT(all.out, ContainsRegex(R"(`leaked`[ |0-9]*FAILED)"));
  EXPECT_EQ(shell(script_ + "ended").status, 0);
}

TEST_F(FuzzTargets, BadUsageNamesItsCause) {
  add_target("ended", "");
  expect_refusal(script_ + "absent", 2, "no program fuzz_absent");
  expect_refusal(script_ + "--seconds 0", 2, "--seconds needs a positive number");
  expect_refusal(R"(mkdir empty; "$SOURCE/ci/fuzz-targets" work --fuzzers empty)", 2, "empty has no program");
}

}  // namespace
}  // namespace lockstep::cli
