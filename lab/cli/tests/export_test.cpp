#include "lab/cli/tests/program.hpp"

namespace lockstep::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

class Export : public ProgramTest {
 protected:
  // Leaves a finding of the planted fault in found.toml.
  void find(const std::string& fault, const std::string& arguments) const {
    const Finished run = shell(fmt::format(
        "rm -rf found; lockstep check --on machine --jobs 1 --subject fault:{} {} --out found; set -- found/*.toml; "
        "cp $1 found.toml",
        fault, arguments));
    ASSERT_EQ(run.status, 0) << run.out << run.err;
    EXPECT_THAT(run.out, HasSubstr("lockstep export found/"));
  }

  // Runs the commands that the account gives, with `lockstep rows` for the hardware.
  void expect_reproduced(const std::string& folder) const {
    const Finished run = shell("cd " + folder + R"( || exit
      sed -n 's/^hw_oracle.py/lockstep rows/p' README.md | sh | cmp - expected.txt || exit 4
      grep '^lockstep rows' README.md | sh | cmp - actual.txt || exit 5
      cmp -s expected.txt actual.txt && exit 6
      lockstep compile case.req -o case.spv || exit 7
      grep '^lockstep check' README.md | sh)");
    EXPECT_EQ(run.status, 1) << run.out << run.err << read(folder + "/README.md");
  }
};

TEST_F(Export, EachKindOfFindingGetsABodyThatShowsIt) {
  for (const auto& [fault, arguments, words] : std::vector<std::array<std::string, 3>>{
           {"mad-fused", "--opcodes v_mad_f32 --cases 8 --no-reduce", "| `v_mad_f32` | hardware rows |"},
           {"second-nan-wins", "--opcodes v_add_f32 --cases 24", "**Which NaN.**"},
           {"cmpx-revives-lanes", "--opcodes v_cmpx_ge_f64", "the manual alone.**"},
           {"readlane-returns-own-lane", "--opcodes v_readlane_b32 --cases 4", "**Lane access.**"},
           {"idxen-drops-offen", "--opcodes buffer_store_dword --cases 24", "--outs 1 --extra extra.bin"}}) {
    SCOPED_TRACE(fault);
    find(fault, arguments);
    expect_refusal("lockstep export found.toml --out " + fault, 0, "hw_oracle.py body.s rows.txt --ieee");
    EXPECT_THAT(read(fault + "/README.md"), HasSubstr(words));
    expect_reproduced(fault);
  }
}

TEST_F(Export, RefusesWhatPassesOrIsPrivateAndRunsNoCommandOfAFile) {
  find("mad-fused", "--opcodes v_mad_f32 --cases 8");
  expect_refusal("lockstep export found.toml --out none --subject builtin --on machine", 2, "does not fail");
  expect_refusal("lockstep export missing.toml --out none", 2, "missing.toml");
  expect_refusal("lockstep export found --out none", 2, "not a campaign's");
  expect_refusal("lockstep convert found.toml -o dump.req && lockstep export dump.req --out none", 2,
                 "--include-private");
  EXPECT_FALSE(std::filesystem::exists(path("none")));
  expect_refusal("lockstep export dump.req --out mine --include-private", 0, "wrote mine/README.md");
  EXPECT_THAT(read("mine/README.md"), HasSubstr("private files"));
  expect_refusal("lockstep export mine/case.toml --out mine --include-private", 2, "overwrite");

  expect_refusal(
      "sed 's,fault:mad-fused,adapter:touch /home/someone/ran `<img>,' found.toml >other.toml && "
      "lockstep export other.toml --out other",
      0, "no subject was run");
  EXPECT_THAT(read("other/README.md"), HasSubstr("not confirmed"));
  EXPECT_THAT(read("other/README.md"), Not(HasSubstr("<img>")));
  EXPECT_THAT(read("other/README.md") + read("other/case.toml"), Not(HasSubstr("someone")));
}

TEST_F(Export, SaysWhyThereIsNoBodyAndLeavesNoOldOne) {
  find("mad-fused", "--opcodes v_mad_f32 --cases 8");
  expect_refusal("lockstep export found.toml --out out", 0, "hw_oracle.py");
  write("scratch.toml", R"(format = 1
kind = "program"
[launch]
scratch_bytes = 4
[[input]]
[code]
assembly = "scratch_store_dword v0, v0, off\ns_endpgm"
)");
  expect_refusal("lockstep export scratch.toml --out out", 0, "no body   the wrapper has no scratch memory");
  EXPECT_FALSE(std::filesystem::exists(path("out/body.s")));
  EXPECT_TRUE(std::filesystem::exists(path("out/case.req")));
}

TEST_F(Export, TakesACampaign) {
  expect_refusal(
      "lockstep fuzz --out night --subject fault:second-nan-wins --only programs --cases 3 --no-driver --jobs 1", 1,
      "lockstep export night --out");
  expect_refusal("lockstep export night --out out && mv \"$(ls -d out/* | head -1)\" first", 0, "wrote out/");
  EXPECT_THAT(read("first/README.md"), HasSubstr("# `wrong-result: v_"));
  expect_reproduced("first");
  expect_refusal("lockstep export night --out out --subject builtin --on machine", 3, "left out");
}

}  // namespace
}  // namespace lockstep::cli
