#include "lab/cli/tests/program.hpp"

namespace lockstep::cli {
namespace {

using Generate = ProgramTest;

TEST_F(Generate, CasesReplay) {
  const Finished run = shell("lockstep generate --kind case --count 2 --out made && lockstep check made --on machine");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(read("made/case-1-000001.toml"), testing::HasSubstr("kind = \"program\""));
}

TEST_F(Generate, AFileFollowsFromItsSeedAndNumber) {
  ASSERT_EQ(shell("lockstep generate --kind module --count 3 --seed 7 --out a && "
                  "lockstep generate --kind module --count 2 --seed 7 --out b")
                .status,
            0);
  EXPECT_EQ(read("a/module-7-000001.spv"), read("b/module-7-000001.spv"));
  EXPECT_NE(read("a/module-7-000001.spv"), read("a/module-7-000002.spv"));
}

TEST_F(Generate, KernelShapesReplay) {
  const Finished run = shell(
      "lockstep generate --shape branchy --size 100 --out made && "
      "lockstep generate --kind request --shape straight --size 11 --out made && "
      "lockstep check made/branchy-100.toml made/straight-11.req --on machine");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
}

TEST_F(Generate, RefusesWhatMakesNoSense) {
  expect_refusal("lockstep generate --out a", 2, "--kind");
  expect_refusal("lockstep generate --kind case --shape deep --size 3 --out a", 2, "only for --kind module");
  expect_refusal("lockstep generate --kind module --shape deep --out a", 2, "needs --size");
  expect_refusal("lockstep generate --kind module --shape diamonds --size 1000000 --out a", 2, "allows this shape");
  expect_refusal("lockstep generate --kind module --shape branchy --size 100 --out a", 2, "only for --kind case");
  expect_refusal("lockstep generate --shape straight --size 10 --out a", 2, "has 11 to 2000000 instructions");
}

}  // namespace
}  // namespace lockstep::cli
