#include <algorithm>

#include <nlohmann/json.hpp>

#include "lab/cli/tests/program.hpp"
#include "oracles/case/case_file.hpp"
#include "oracles/case/probe.hpp"

namespace lockstep::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

class Runners : public ProgramTest {
 protected:
  // See stand_in.cpp.
  [[nodiscard]] std::string stand_in(const std::string& quirk) const {
    const std::string self = std::filesystem::read_symlink("/proc/self/exe");
    return lab::shell_quoted(fmt::format("runner:LOCKSTEP_STAND_IN='{}' LOCKSTEP_STAND_IN_LOG={} {}", quirk,
                                         lab::shell_quoted(path("runs")), lab::shell_quoted(self)));
  }

  // It runs lockstep-runner, and then these commands.
  [[nodiscard]] std::string script(const std::string& commands, const std::string& limits = "") const {
    write("runner.sh", "lockstep-runner \"$@\" || exit\n" + commands + "\n");
    return fmt::format("'runner:{} sh runner.sh'", limits);
  }

  [[nodiscard]] Finished check(const std::string& arguments) const {
    return shell("lockstep check --jobs 1 --on machine --json report.json " + arguments);
  }
  [[nodiscard]] nlohmann::json report() const { return nlohmann::json::parse(read("report.json")); }
  [[nodiscard]] std::int64_t runs() const { return std::ranges::count(read("runs"), '\n'); }

  void write_probe(const std::string& name, std::string_view body) const {
    std::vector<Row> rows;
    for (std::uint32_t lane = 0; lane < 64; ++lane) rows.push_back({lane * 7 % 11, lane % 5, lane, 3});
    const Result<ProgramCase> probe = probe_from_rows(body, rows, {});
    ASSERT_TRUE(probe) << probe.error().message;
    write(name, to_toml(*probe));
  }
};

TEST_F(Runners, OurOwnRunnerPassesAndPrintsRows) {
  const Finished run = check("--cases 2 --first 3 --subject runner:lockstep-runner");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_GT(report()["counts"]["agree"], 120);
  write("body.s", "v_sub_nc_u32 v10, v4, v5\n");
  write("rows.txt", "7 2 0 0\n");
  EXPECT_EQ(shell("lockstep rows body.s rows.txt --outs 1 --subject runner:lockstep-runner").out, "00000005\n");
  EXPECT_EQ(shell("lockstep rows body.s rows.txt --outs 1 --subject " + stand_in("swap v_sub_nc_u32 v_add_nc_u32")).out,
            "00000009\n");
}

TEST_F(Runners, ASwappedOpcodeIsReducedInFewRunsAndReplays) {
  for (const std::string swap : {"v_min_f32 v_max_f32", "s_cmp_lt_u32 s_cmp_lt_i32", "ds_add_u32 ds_sub_u32",
                                 "buffer_load_sbyte buffer_load_ubyte"}) {
    write("runs", "");
    const std::string opcode = swap.substr(0, swap.find(' '));
    const std::string subject = stand_in("swap " + swap);
    const Finished run = check(fmt::format("--opcodes {} --cases 1 --subject {}", opcode, subject));
    ASSERT_EQ(run.status, 1) << run.out << run.err;
    const nlohmann::json finding = report()["findings"].at(0);
    EXPECT_LE(finding["instructions"], 3) << run.out;
    EXPECT_THAT(run.out, HasSubstr(opcode));
    EXPECT_LT(runs(), 90) << swap;
    const Finished both = shell(fmt::format("lockstep redgreen --base {} --head runner:lockstep-runner {}", subject,
                                            finding["case"].get<std::string>()));
    EXPECT_EQ(both.status, 0) << both.out << both.err;
  }
}

TEST_F(Runners, AFaultInWhatHoldsPacksTogetherIsReportedOnce) {
  EXPECT_EQ(check("--cases 3 --subject " + stand_in("swap v_and_b32 v_or_b32")).status, 1);
  ASSERT_EQ(report()["findings"].size(), 1);
  EXPECT_EQ(report()["findings"][0]["signature"], "wrong-result: v_and_b32");
}

TEST_F(Runners, ACampaignFindsASwappedOpcode) {
  const Finished run = shell("lockstep fuzz --out night --jobs 1 --cases 8 --json report.json --subject " +
                             stand_in("swap s_sub_u32 s_add_u32"));
  EXPECT_EQ(run.status, 1) << run.out << run.err;
  EXPECT_EQ(report()["findings"].at(0)["signature"], "wrong-result: s_sub_u32");
}

TEST_F(Runners, RefusedOpcodesAreLearnedAndTheRestIsReached) {
  const Finished run = check("--opcodes 'v_m*_i32' --cases 3 --subject " + stand_in("refuse v_max_i32"));
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_GT(report()["counts"]["agree"], 70);
  EXPECT_GT(report()["counts"]["unsupported"], 0);
  EXPECT_LT(runs(), 25);
  EXPECT_EQ(check("--opcodes v_max_i32 --cases 1 --subject " + stand_in("refuse v_max_i32")).status, 3);
}

TEST_F(Runners, CrossLaneCasesOnANarrowRunnerAreUnsupported) {
  constexpr std::string_view crossing[] = {
      "v_readlane_b32 s8, v6, 20\n v_mov_b32 v10, s8",
      "v_mov_b32_dpp v10, v6 row_shr:9",
      "v_cmp_lt_u32 vcc_lo, v4, v5\n v_mov_b32 v10, vcc_lo",
      "s_mov_b32 vcc_lo, 0x00ff0f00\n v_cndmask_b32 v10, v4, v6, vcc_lo",
      "v_cmp_eq_u32 vcc_lo, 3, v6\n s_cbranch_vccz 1\n v_mov_b32 v10, 1",
      "ds_write_b32 v1, v6\n v_xor_b32 v8, 0x100, v1\n ds_read_b32 v10, v8\n s_waitcnt 0"};
  for (const std::string_view body : crossing) {
    write_probe("case.toml", body);
    expect_refusal("lockstep check case.toml --subject " + stand_in("narrow 8"), 3, "hold 8 of a wave's 32 lanes");
    EXPECT_EQ(check("case.toml --subject runner:lockstep-runner").status, 0) << body;
  }
  write_probe("case.toml", R"(v_cmpx_lt_u32 v4, v5
      s_cbranch_execz 1
      v_mov_b32 v11, 1
      s_mov_b32 exec_lo, -1
      ds_write_b32 v1, v6
      s_barrier
      v_xor_b32 v8, 0x100, v1
      ds_read_b32 v10, v8
      s_waitcnt 0)");
  EXPECT_EQ(check("case.toml --subject " + stand_in("narrow 8")).status, 0);
  const Finished packs = check("--opcodes 'v_*lane*,v_mul_f32,s_add_u32' --cases 1 --subject " + stand_in("narrow 8"));
  EXPECT_EQ(packs.status, 0) << packs.out << packs.err;
}

TEST_F(Runners, ANarrowRunnersOwnFaultIsStillFoundAndReduced) {
  const Finished run =
      check("--opcodes v_cmp_lt_f32 --cases 1 --subject " + stand_in("narrow 8 swap v_cmp_lt_f32 v_cmp_le_f32"));
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  EXPECT_LE(report()["findings"].at(0)["instructions"], 3) << run.out;
}

TEST_F(Runners, OneWrongCrossLaneOpcodeDoesNotPassForNarrowness) {
  const Finished run =
      check("--opcodes ds_bpermute_b32 --cases 1 --subject " + stand_in("swap ds_bpermute_b32 ds_swizzle_b32"));
  EXPECT_EQ(run.status, 1) << run.out << run.err;
}

TEST_F(Runners, CasesOutsideTheWrapperAreUnsupportedWithTheReason) {
  const std::pair<std::string_view, std::string> cases[] = {{"v_mov_b32 v10, s4", "depend on addresses"},
                                                            {"v_mov_b32 v200, 1", "201 VGPRs"},
                                                            {"s_mov_b32 s60, 1", "61 SGPRs"}};
  for (const auto& [body, reason] : cases) {
    write_probe("case.toml", body);
    expect_refusal("lockstep check case.toml --subject runner:lockstep-runner", 3, reason);
  }
}

TEST_F(Runners, EachMisbehaviourIsAFindingOfItsOwn) {
  write_probe("case.toml", "v_add_nc_u32 v10, v4, v5");
  const std::pair<std::string, std::string> kinds[] = {{"kill -SEGV $$", "crash"},
                                                       {"exit 134", "crash"},
                                                       {"yes", "flood"},
                                                       {"truncate -s -4 $4", "short-output"},
                                                       {"echo >> $4", "long-output"},
                                                       {"rm $4", "missing-output"},
                                                       {"tail /dev/zero", "out-of-memory"}};
  for (const auto& [commands, signature] : kinds) {
    const std::string limits = signature == "out-of-memory" ? "LOCKSTEP_MEMORY_MIB=64" : "";
    EXPECT_EQ(check("case.toml --subject " + script(commands, limits)).status, 1) << commands;
    EXPECT_EQ(report()["findings"].at(0)["signature"], signature);
    EXPECT_EQ(report()["findings"].at(0)["instructions"], 0);
  }
  EXPECT_EQ(check("case.toml --subject " + script("sleep 100", "LOCKSTEP_TIMEOUT_MS=100")).status, 1);
  EXPECT_EQ(report()["findings"].at(0)["signature"], "hang");
}

TEST_F(Runners, OneThatRefusesEverythingDecidesNothing) {
  const Finished run =
      check("--cases 1 --subject " + script("echo 'oracle runner: no device RecompileRequest:\nU0VDUkVU' >&2; exit 1"));
  EXPECT_EQ(run.status, 3);
  EXPECT_THAT(run.out, HasSubstr("the runner refuses it: no device"));
  expect_refusal("lockstep check --cases 1 --subject " + script("exit 127"), 2, "empty wrapper");
  EXPECT_THAT(run.out + run.err, Not(HasSubstr("U0VDUkVU")));
  expect_refusal("lockstep check --cases 1 --truth " + script("kill -SEGV $$"), 2, "empty wrapper");
}

TEST_F(Runners, ATruthFromHardwareTakesTheInterpretersPlace) {
  const std::string packs = "--opcodes 'v_min_u32,v_cmpx_lt_u32,ds_add_u32' --cases 1 ";
  EXPECT_EQ(check(packs + "--truth runner:lockstep-runner").status, 0);
  const std::string odd = stand_in("swap v_min_u32 v_min_i32");
  const Finished audit = check(packs + "--truth " + odd);
  ASSERT_EQ(audit.status, 1) << audit.out << audit.err;
  EXPECT_THAT(report()["findings"].at(0)["signature"].get<std::string>(), testing::StartsWith("interpreter-differs"));
  EXPECT_EQ(report()["findings"].at(0)["instructions"], 1);
  EXPECT_EQ(check(packs + "--truth " + odd + " --subject " + odd).status, 0);
}

TEST_F(Runners, AnEndlessLoopIsNeverSentToHardware) {
  write_probe("case.toml", "s_nop 0");
  ASSERT_EQ(check("case.toml --truth " + stand_in("faithful")).status, 0);
  const std::int64_t with_the_case = runs();
  write("runs", "");
  write_probe("case.toml", "s_branch -1");
  EXPECT_EQ(check("case.toml --fuel 1000 --truth " + stand_in("faithful")).status, 3);
  EXPECT_EQ(runs(), with_the_case - 1);
}

}  // namespace
}  // namespace lockstep::cli
