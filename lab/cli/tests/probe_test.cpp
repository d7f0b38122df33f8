// The stand-ins are this test program, started again with LOCKSTEP_LACKS set. They refuse the opcodes that it names,
// fail on those of LOCKSTEP_FAILS_ON, and hand all else to lockstep-adapter.
#include "fuzz/programs/code_writer.hpp"
#include "fuzz/programs/opcode_families.hpp"
#include "lab/check/acceptance.hpp"
#include "lab/cli/tests/program.hpp"
#include "oracles/subjects/adapter_process.hpp"
#include "recompiler/rdna/codec.hpp"

namespace lockstep::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

[[maybe_unused]] const bool is_test = [] {
  const char* const lacks = std::getenv("LOCKSTEP_LACKS");
  const char* const fails_on = std::getenv("LOCKSTEP_FAILS_ON");
  if (lacks == nullptr || fails_on == nullptr) return true;
  const auto inner = AdapterProcess::start({.line = {.arguments = {"lockstep-adapter"}}});
  const bool all_but = *lacks == '!';
  std::_Exit(adapter::serve({.name = "picky"}, [&](const adapter::Request& request) {
    for (const rdna::Instruction& each : rdna::instructions_in(request.code)) {
      const rdna::OpcodeInfo& row = rdna::info(each.opcode);
      if (fuzz::is_named(row, fails_on)) std::_Exit(7);
      if (fuzz::is_named(row, lacks) != all_but) return adapter::Answer::unsupported(std::string{row.mnemonic});
    }
    return *(*inner)->answer(request);
  }));
}();

class ProbeTest : public ProgramTest {
 protected:
  static std::string subject(const std::string& lacks, const std::string& fails_on = "nothing") {
    const std::string self = lab::shell_quoted(std::filesystem::read_symlink("/proc/self/exe").string());
    return " --subject " +
           lab::shell_quoted(fmt::format("adapter:LOCKSTEP_LACKS={} LOCKSTEP_FAILS_ON={} {}", lacks, fails_on, self));
  }

  const std::string half = "global_*,flat_*,*64_*,*_f64,*16,*16_*,ds_*,s_load_*";
  const std::string check = "lockstep check --on machine --jobs 1 --no-reduce --json out.json";
};

TEST_F(ProbeTest, ListsWhatIsAcceptedRefusedAndLeftOut) {
  const Finished run = shell("lockstep probe --float none --json out.json" + subject(half) + " | tr -s ' '");
  for (const char* line : {"\nv_bfi_b32 accepted", "\nds_read_b32 refused", "\nv_add_f32 left-out", "\nlds refused"}) {
    EXPECT_THAT(run.out, HasSubstr(line)) << run.err;
  }
  EXPECT_THAT(read("out.json"), HasSubstr("\"opcodes_accepted\""));
  expect_refusal("lockstep probe", 2, "only an adapter");
}

TEST_F(ProbeTest, ASubjectWithHalfTheOpcodesHasItsProgramsCompared) {
  expect_refusal(check + " --cases 6" + subject(half), 0, "with 6 distinct programs");
  EXPECT_THAT(read("out.json"), HasSubstr("\"probing\""));
}

TEST_F(ProbeTest, ASubjectWithHardlyAnyIsNoPassThoughItsProgramsAgree) {
  const std::string few =
      "!,v_mov_b32,v_add_nc_u32,v_xor_b32,v_ls*rev_b32,v_cndmask_b32,v_cmp_lt_u32,s_mov_*,"
      "s_add_u32,s_cselect_b32,s_waitcnt,s_endpgm,buffer_*_dwordx4";
  expect_refusal(check + " --cases 6" + subject(few), 3, "opcodes, which is under 1 in 20");
  EXPECT_THAT(read("out.json"), Not(HasSubstr("\"programs\": 0")));
  expect_refusal("lockstep fuzz --out run --no-driver --jobs 1 --only programs --cases 6" + subject(few), 3,
                 "under 1 in 20");
  expect_refusal("lockstep report run --out report", 3, "under 1 in 20");
}

TEST_F(ProbeTest, ACrashOnAProbeIsAFindingThatReplays) {
  const std::string crashing = subject(half, "v_lerp_u8");
  expect_refusal(check + " --cases 1 --out found" + crashing, 1, "MISMATCH crash in probe-v_lerp_u8");
  expect_refusal(check + " found" + crashing, 1, "MISMATCH crash");
  expect_refusal("lockstep fuzz --out run --no-driver --jobs 1 --only programs --cases 3" + crashing, 1, "v_lerp_u8");
}

TEST_F(ProbeTest, RowsRunThroughDescriptorsWhereTheUsualWrapperIsRefused) {
  const std::string rows = "lockstep rows body.s rows.txt --on machine --outs 1" + subject(half);
  write("rows.txt", "1 2 0 0\n30 4 0 0\n");
  write("body.s", "v_add_nc_u32 v10, v4, v5\n");
  EXPECT_EQ(shell(rows).out, "00000003\n00000022\n");
  // There s4 is a part of the output's descriptor, and not the input's address.
  write("body.s", "v_mov_b32 v10, s4\n");
  expect_refusal(rows, 3, "s_load_dwordx4");
}

TEST(Acceptance, HoldsForEveryKindOfOutsideSubject) {
  const std::vector<lab::CheckRow> rows{{"generated: execution", {.agree = 1, .unsupported = 99}}};
  for (const char* outside : {"adapter:x", "runner:x", "replay:x"})
    EXPECT_TRUE(lab::too_little_accepted(outside, rows));
  for (const char* ours : {"builtin", "reference", "fault:x"}) EXPECT_FALSE(lab::too_little_accepted(ours, rows));
}

}  // namespace
}  // namespace lockstep::cli
