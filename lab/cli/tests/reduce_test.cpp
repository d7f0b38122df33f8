#include <nlohmann/json.hpp>

#include "lab/cli/tests/program.hpp"

namespace lockstep::cli {
namespace {

using testing::HasSubstr;

class Reduce : public ProgramTest {
 protected:
  // Leaves a finding of the planted fault in found.toml, and returns its entry in the report.
  [[nodiscard]] nlohmann::json find(const std::string& fault, const std::string& arguments) const {
    const Finished run = shell(
        fmt::format("lockstep check --on machine --jobs 1 --subject fault:{} {} --json report.json", fault, arguments));
    EXPECT_EQ(run.status, 1) << run.out << run.err;
    nlohmann::json finding = nlohmann::json::parse(read("report.json"))["findings"][0];
    write("found.toml", read(finding["case"]));
    return finding;
  }
};

TEST_F(Reduce, ShrinksAFindingAndSaysWhoIsAtFault) {
  const auto finding = find("mad-fused", "--opcodes v_mad_f32 --no-reduce");
  EXPECT_EQ(finding["signature"], "wrong-result");
  EXPECT_GT(finding["instructions"], 20);

  const Finished run = shell("lockstep reduce found.toml -o small/case.toml");
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  for (const char* words : {"wrong-result: v_mad_f32", "at fault  the recompiler (confirmed", "pass      translate"}) {
    EXPECT_THAT(run.out, HasSubstr(words));
  }
  expect_refusal("lockstep redgreen --base fault:mad-fused --head builtin small", 0, "PASSED: 1 of 1");
  expect_refusal("lockstep redgreen --base builtin --head reference small", 1, "not red on base");
  expect_refusal("lockstep redgreen --base fault:mad-fused --head fault:mad-fused small", 1, "not fixed");
  expect_refusal("lockstep redgreen --base fault:mad-fused --head builtin --fuel 1 small", 3, "UNDECIDED");

  expect_refusal("lockstep reduce found.toml -o none.toml --subject builtin", 2, "the case does not fail");
  expect_refusal("lockstep reduce found.toml -o none.toml --subject nobody", 2, "unknown subject");
  expect_refusal("lockstep reduce missing.toml -o none.toml", 2, "missing.toml");
  EXPECT_FALSE(std::filesystem::exists(path("none.toml")));
}

TEST_F(Reduce, CheckReducesItsFindings) {
  for (const char* seed : {"1", "2"}) {
    const auto finding = find("mad-fused", fmt::format("--opcodes v_mac_f32 --seed {}", seed));
    EXPECT_EQ(finding["signature"], "wrong-result: v_mad_f32");
    EXPECT_LE(finding["instructions"], 3);
    expect_refusal(finding["replay"], 1, "wrong-result: v_mad_f32");
  }
}

TEST_F(Reduce, NamesThePassThatGoesWrong) {
  std::ignore = find("redundancy-no-rollback", "--cases 3 --no-reduce");
  const Finished run = shell("lockstep reduce found.toml -o small.toml");
  EXPECT_THAT(run.out, HasSubstr("pass      eliminate_redundancy"));
  EXPECT_THAT(run.out, HasSubstr("cured by  --pair redundancy=old"));
}

TEST_F(Reduce, ShrinksTheFindingOfAPair) {
  std::ignore = find("dominators-no-last-pass", "--only dominators --cases 50 --no-reduce");
  expect_refusal("lockstep reduce found.toml -o small.toml", 0, "dominators: ");
  EXPECT_LT(read("small.toml").size(), read("found.toml").size());
  expect_refusal("lockstep redgreen --base fault:dominators-no-last-pass --head builtin small.toml", 0, "PASSED");
}

}  // namespace
}  // namespace lockstep::cli
