#include <sstream>

#include <nlohmann/json.hpp>

#include "lab/cli/tests/program.hpp"
#include "oracles/tests/hardware_rows.hpp"

namespace lockstep::cli {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class OnEachHost : public ProgramTest, public testing::WithParamInterface<std::string> {
 protected:
  [[nodiscard]] static std::string rows(const std::string& flags = "") {
    return fmt::format("lockstep rows body.s rows.txt --on {} {}", GetParam(), flags);
  }
};

TEST_P(OnEachHost, RowsPrintsOneLineForEachRow) {
  write("body.s", "v_add_f32 v10, v4, v5\nv_mov_b32 v11, v0\n");
  write("rows.txt", "0x3f800000 0x40000000 0 0\n\n1 1 0 0\n");
  EXPECT_EQ(shell(rows("--outs 2")).out, "40400000 00000000\n00000000 00000001\n");
  EXPECT_EQ(shell(rows("--outs 1 --denorm32 3 --wave64")).out, "40400000\n00000002\n");
}

TEST_P(OnEachHost, RowsTracesOneLane) {
  write("body.s",
        "v_add_nc_u32 v10, v4, v5\nv_mov_b32 v30, v31\ns_and_saveexec_b32 s8, 1\nv_mov_b32 v10, 9\n"
        "s_mov_b32 exec_lo, s8\n");
  write("rows.txt", "1 2 0 0\n3 4 0 0\n");
  const Finished second = shell(rows("--outs 1 --trace --lane 1"));
  EXPECT_EQ(second.out, "00000009\n00000007\n");
  EXPECT_THAT(second.err, testing::MatchesRegex("0x0060  v_add_nc_u32_e32 v10, v4, v5 +v10=00000007\n"
                                                "0x0064  v_mov_b32_e32 v30, v31\n"
                                                "0x0068  s_and_saveexec_b32 s8, 1 +s8=ffffffff exec_lo=00000001 scc=1\n"
                                                "0x006c  v_mov_b32_e32 v10, 9 +.lane off.\n"
                                                "0x0070  s_mov_b32 exec_lo, s8 +exec_lo=ffffffff .lane off.\n"));
  EXPECT_THAT(shell(rows("--trace")).err, HasSubstr("v10=00000009"));
  EXPECT_THAT(shell(rows("--lane 2")).err, HasSubstr("no lane 2"));
  write("body.s", "v_mov_b32 v10, 5\ns_trap 2\n");
  EXPECT_THAT(shell(rows("--trace")).err, HasSubstr("v10=00000005\n0x0064  s_trap 2\n"));
}

TEST_P(OnEachHost, RowsMeasuredOnHardwareMatch) {
  const std::vector<HardwareRows> sets = load_hardware_rows();
  if (sets.empty()) GTEST_SKIP() << "LOCKSTEP_EXTRA_DATA has no hardware-rows folder";
  for (const HardwareRows& set : sets) {
    std::string text;
    for (const Row& row : set.rows) text += fmt::format("{} {} {} {}\n", row[0], row[1], row[2], row[3]);
    write("rows.txt", text);
    write("body.s", set.body);
    const FloatMode& mode = set.settings.mode;
    const Finished run = shell(rows(fmt::format(
        "--ieee {:d} --dx10-clamp {:d} --fp16-overflow {:d} --denorm32 {} --denorm16 {} --round32 {} --round16 {} {}",
        mode.ieee, mode.dx10_clamp, mode.fp16_overflow, mode.denorm32, mode.denorm16, mode.round32, mode.round16,
        set.settings.wave_size == 64 ? "--wave64" : "")));
    Words output;
    std::istringstream printed{run.out};
    for (std::uint32_t word = 0; printed >> std::hex >> word;) output.push_back(word);
    const bool whole = output.size() == 16 * set.rows.size();
    EXPECT_EQ(whole ? set.differences(to_bytes(output)) : set.name + ": " + run.err + "no output", "");
  }
}

TEST_P(OnEachHost, AnEndlessLoopIsUndecided) {
  write("body.s", "again: s_branch again\n");
  write("rows.txt", "0 0 0 0\n");
  expect_refusal(rows(), 3, "loops for ever");
}

TEST_P(OnEachHost, TheRunnerRunsACompiledKernel) {
  write("k.cl",
        "kernel void probe(global const uint* in, global uint* out) {\n"
        "  uint lane = __builtin_amdgcn_workitem_id_x();\n"
        "  out[16 * lane] = in[4 * lane] * 3 + lane;\n"
        "}\n");
  ASSERT_TRUE(write_file(path("in.bin"), to_bytes(Words(128, 5))));
  const Finished run = shell(fmt::format(
      "newest() {{ ls $(echo $PATH | tr : ' ') 2>/dev/null | grep -E \"^$1(-[0-9]+)?$\" | sort -V | tail -n 1; }}\n"
      "$(newest clang) -target amdgcn-amd-amdhsa -mcpu=gfx1013 -O2 -nogpulib -c k.cl -o k.o && "
      "$(newest ld.lld) -shared k.o -o k.co && LOCKSTEP_ON={} lockstep-runner k.co 32 in.bin out.bin 16",
      GetParam()));
  ASSERT_EQ(run.status, 0) << run.err;

  Words expected(std::size_t{32} * 16, 0xeeeeeeee);
  for (std::uint32_t lane = 0; lane < 32; ++lane) expected[std::size_t{16} * lane] = 15 + lane;
  EXPECT_EQ(to_words(*read_file(path("out.bin"))), expected);
}

INSTANTIATE_TEST_SUITE_P(Hosts, OnEachHost, testing::Values("interp", "vulkan", "machine"),
                         [](const auto& host) { return host.param; });

using Rows = ProgramTest;

TEST_F(Rows, MoreRowsThanOneDispatchHoldsContinueInTheNext) {
  write("body.s", "v_add_nc_u32 v10, v4, v0");
  const Finished run =
      shell("seq 1025 | sed 's/$/ 0 0 0/' >rows.txt; lockstep rows body.s rows.txt --outs 1 | tail -n 2");
  EXPECT_EQ(run.out, "000007ff\n00000401\n");
}

TEST_F(Rows, TheJsonReportHasTheOraclesSchema) {
  write("body.s", "v_mov_b32 v11, v7\n");
  write("rows.txt", "1 2 3 4\n");
  const json report = json::parse(shell("lockstep rows body.s rows.txt --json --outs 2 --round16 3").out);
  EXPECT_EQ(report["schema_version"], 1);
  EXPECT_EQ(report["floating_point_modes"].size(), 7);
  EXPECT_EQ(report["floating_point_modes"]["round16"], 3);
  EXPECT_EQ(report["output_registers"], json::array({"v10", "v11"}));
  EXPECT_EQ(report["extra_sha256"], "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  EXPECT_EQ(report["rows"], json::parse(R"([{"input": [1, 2, 3, 4], "output": [0, 4]}])"));
}

TEST_F(Rows, AnOpenResultComesWithAWarning) {
  write("body.s", "v_mov_b32 v10, v99\n");
  write("rows.txt", "0 0 0 0\n");
  EXPECT_THAT(shell("lockstep rows body.s rows.txt").err, HasSubstr("row 1, v10"));
}

TEST_F(Rows, BadInputNamesTheFileAndLine) {
  write("body.s", "s_nop 0\nv_add_f32 v10, v4\n");
  write("good.s", "s_nop 0\n");
  write("rows.txt", "0 0 0 0\n");
  write("short.txt", "0 0 0 0\n1 2 3\n");
  write("empty", "");
  expect_refusal("lockstep rows body.s rows.txt", 2, "body.s: line 2");
  expect_refusal("lockstep rows good.s short.txt", 2, "short.txt: line 2");
  expect_refusal("lockstep rows good.s empty", 2, "empty");
  expect_refusal("lockstep rows empty rows.txt", 2, "empty");
  expect_refusal("lockstep rows good.s rows.txt --denorm32 4", 2, "0 to 3");
}

TEST_F(Rows, ALoopPastTheDriversCapIsNeverAWrongAnswer) {
  write("body.s",
        "s_mov_b32 s8, 0\nagain: v_add_nc_u32 v10, 1, v10\ns_add_u32 s8, s8, 1\ns_cmp_lt_u32 s8, 100000\n"
        "s_cbranch_scc1 again\n");
  write("rows.txt", "0 0 0 0\n");
  const Finished run = shell("lockstep rows body.s rows.txt --outs 1 --on vulkan");
  EXPECT_EQ(run.out, run.status == 3 ? "" : "000186a0\n") << run.err;
}

using Runner = ProgramTest;

TEST_F(Runner, KeepsItsProtocolsExitCodes) {
  write("junk.co", "not an ELF file");
  write("in.bin", std::string(512, '\0'));
  expect_refusal("lockstep-runner --help", 0, "usage");
  expect_refusal("lockstep-runner --target", 2, "usage");
  expect_refusal("lockstep-runner junk.co 32 in.bin out.bin 16", 1, "oracle runner: junk.co");
  expect_refusal("lockstep-runner junk.co 64 in.bin out.bin 16", 1, "in.bin");
  expect_refusal("lockstep-runner junk.co 32 in.bin out.bin 4", 1, "must be 16");
  EXPECT_FALSE(std::filesystem::exists(path("out.bin")));
}

}  // namespace
}  // namespace lockstep::cli
