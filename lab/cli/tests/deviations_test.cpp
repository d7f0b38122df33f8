#include <map>

#include "lab/cli/tests/program.hpp"
#include "oracles/case/case_file.hpp"
#include "oracles/case/probe.hpp"

namespace lockstep::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

class DeviationsTest : public ProgramTest {
 protected:
  static std::string sweep(std::string_view fault, std::string_view opcodes, std::string_view flags) {
    return fmt::format("lockstep check --on machine --jobs 1 --no-reduce --cases 4 --subject fault:{} --opcodes {} {}",
                       fault, opcodes, flags);
  }

  // A case that leaves the body's v10 and v11, for one row of inputs.
  void write_case(const std::string& name, const std::string& body, const Row& row) const {
    write(name, to_toml(*probe_from_rows(body, {&row, 1}, {})));
  }
};

TEST_F(DeviationsTest, EachKindHidesItsOwnFaultAndNoOther) {
  write_case("nan-payload.toml", "v_add_f32 v10, v4, v5", {0x7fc00001, 0x7fc00002});
  write_case("zero-sign.toml", "v_min_f16 v10, v4, v5\nv_min_f16 v11, v5, v4", {0, 0x8000});
  write_case("denormals.toml", "v_add_f32 v10, v4, v5", {0x100, 0x100});
  write_case("rounding.toml", "v_mad_f32 v10, v4, v4, v5", {0x3f800001, 0xbf800002});
  const std::map<std::string, std::string> faults{{"nan-payload", "second-nan-wins"},
                                                  {"zero-sign", "half-min-max-zeros-equal"},
                                                  {"denormals", "denormal-mode-ignored"},
                                                  {"rounding", "mad-fused"}};
  for (const auto& [own, fault] : faults) {
    for (const std::string kind : {"exact", "nan-payload", "zero-sign", "denormals", "rounding", "relaxed"}) {
      const Finished run = shell(fmt::format(
          "lockstep check {}.toml --on machine --no-reduce --subject fault:{} --float {}", own, fault, kind));
      const bool hidden = kind == own || kind == "relaxed";
      EXPECT_EQ(run.status, hidden ? 0 : 1) << fault << " under " << kind << "\n" << run.out << run.err;
      EXPECT_EQ(run.out.find("given, within tolerance: execution") != std::string::npos, hidden);
    }
  }
  write_case("clamp.toml", "v_add_f32 v10, v4, v5 clamp", {0x7fc00001});
  EXPECT_EQ(shell("lockstep check clamp.toml --on machine --subject fault:clamp-passes-nan --float relaxed").status, 1);
}

TEST_F(DeviationsTest, AFileNamesKindsForSomeOpcodes) {
  write("known.txt", "\xef\xbb\xbf# Ours\r\nFORMAT = 1\r\n\tRounding: v_mac_*, v_add_f32  # fused\r\n");
  EXPECT_EQ(shell(sweep("mad-fused", "v_mac_f32", "--deviations known.txt")).status, 0);
  const Finished other = shell(sweep("mad-fused", "v_mad_f32", "--deviations known.txt --float zero-sign"));
  EXPECT_EQ(other.status, 1);
  EXPECT_THAT(other.out, HasSubstr("--float zero-sign --deviations known.txt"));
}

TEST_F(DeviationsTest, AWaivedOpcodeExcusesOnlyWhatItWrites) {
  write("known.txt", "format = 1\nopcode v_mad_f32\n");
  write_case("one.toml", "v_mad_f32 v10, v4, v4, v5", {0x3f800001, 0xbf800002});
  write_case("two.toml", "v_mad_f32 v10, v4, v4, v5\nv_mov_b32 v11, v5\nv_mac_f32 v11, v4, v4",
             {0x3f800001, 0xbf800002});
  const std::string flags = " --on machine --subject fault:mad-fused --deviations known.txt";
  expect_refusal("lockstep check one.toml" + flags, 3, "computed from results that may deviate");
  const Finished reduced = shell("lockstep reduce two.toml -o small.toml" + flags);
  EXPECT_EQ(reduced.status, 0) << reduced.err;
  EXPECT_THAT(read("small.toml"), testing::AllOf(HasSubstr("v_mac_f32"), Not(HasSubstr("v_mad_f32 v"))));
  EXPECT_EQ(shell("lockstep check small.toml" + flags).status, 1);
}

TEST_F(DeviationsTest, BadTermsAreRefusedWithTheirPlace) {
  for (const auto& [text, words] : std::map<std::string, std::string>{
           {"", "bad.txt:1: a deviations file starts with"},
           {"\nzero-sign\n", "bad.txt:2: a deviations file starts with"},
           {"format = 2\n", "bad.txt:1: it has 'format = 2'"},
           {"format = 1\nnans\n", "bad.txt:2: 'nans' is no kind"},
           {"format = 1\n\nopcode\n", "bad.txt:3: 'opcode' needs a mnemonic"},
           {"format = 1\ndenormals v_nothing\n", "bad.txt:2: no opcode is called 'v_nothing'"},
           {"format = 1\ndenormals s_add_u32\n", "bad.txt:2: 's_add_u32' names no float instruction"}}) {
    write("bad.txt", text);
    expect_refusal("lockstep check --deviations bad.txt", 2, words);
  }
  expect_refusal("lockstep fuzz --out run --deviations absent.txt", 2, "absent.txt");
  expect_refusal("lockstep check --float none,rounding", 2, "is no float setting");
}

TEST_F(DeviationsTest, ACampaignResumesOnlyOnTheSameTerms) {
  const std::string fuzz = "lockstep fuzz --out run --no-driver --jobs 1 --only sweeps --cases 2 --deviations ";
  write("a.txt", "format = 1\nzero-sign\n");
  write("b.txt", "format = 1\nzero-sign\n");
  EXPECT_EQ(shell(fuzz + "a.txt").status, 0);
  EXPECT_EQ(shell(fuzz + "b.txt").status, 0);
  expect_refusal(fuzz + "a.txt --float rounding", 2, "float rounding");
  write("a.txt", "format = 1\ndenormals\n");
  expect_refusal(fuzz + "a.txt", 2, "deviations with hash");
}

}  // namespace
}  // namespace lockstep::cli
