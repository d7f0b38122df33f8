// Calls, relative moves, subvector loops and changing float modes: the interpreter against our recompiler on both
// hosts.
#include <gtest/gtest.h>

#include "gpu_exec/vulkan_host.hpp"
#include "oracles/case/probe.hpp"
#include "oracles/checks/execution.hpp"
#include "oracles/machine/machine.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep {
namespace {

// s20 is a random word for each wave. `stir` leaves a trace in v10 that depends on the order of all before it.
constexpr std::string_view prologue = R"(
  .macro stir value
    v_mad_u32_u24 v10, v10, 33, \value
  .endm
  .macro address_of low, high, label
    s_getpc_b64 s[\low:\high]
  here\@:
    s_add_u32 s\low, s\low, \label-here\@
    s_addc_u32 s\high, s\high, 0
  .endm
  v_readfirstlane_b32 s20, v7
)";

void expect_agreement(const std::string& body, unsigned wave_size = 32) {
  Random random(1);
  std::vector<Row> rows(256);
  for (Row& row : rows) {
    for (std::uint32_t& word : row) word = static_cast<std::uint32_t>(random.next());
  }
  const auto probe = probe_from_rows(std::string(prologue) + body + "\n", rows, {.wave_size = wave_size});
  ASSERT_TRUE(probe) << probe.error().message;
  const auto vulkan = gpu::open_vulkan({});
  const auto machine = machine::open_machine({});
  ASSERT_TRUE(vulkan && machine);
  for (Host* host : std::initializer_list<Host*>{vulkan->get(), machine->get()}) {
    const Verdict verdict = check_execution(*probe, *host);
    EXPECT_TRUE(verdict.agrees()) << verdict.explanation;
  }
}

TEST(Calls, FollowAFunctionPointerThatDiffersBetweenCallers) {
  expect_agreement(R"(
    address_of 12, 13, first
    s_call_b64 s[8:9], apply
    address_of 12, 13, second
    s_and_b32 s21, s20, 3
  again:
    s_call_b64 s[8:9], apply
    s_sub_u32 s21, s21, 1
    s_cbranch_scc0 again
    address_of 12, 13, done
    s_setpc_b64 s[12:13]
  apply:
    s_swappc_b64 s[10:11], s[12:13]
    s_mov_b64 s[14:15], s[8:9]
    s_setpc_b64 s[14:15]
  first:
    stir v4
    s_setpc_b64 s[10:11]
  second:
    stir v5
    s_bitcmp1_b32 s20, 5
    s_cbranch_scc1 late
    s_setpc_b64 s[10:11]
  late:
    stir v6
    s_setpc_b64 s[10:11]
  done:)");
}

// The routine is too long to be copied, so its callers share it.
TEST(Calls, ReturnFromASharedRoutineToTheRightCaller) {
  expect_agreement(R"(
    s_call_b64 s[8:9], outer
    stir 1
    s_bitcmp1_b32 s20, 0
    s_cbranch_scc1 skip
    s_call_b64 s[8:9], outer
    stir 2
  skip:
    s_call_b64 s[8:9], long_one
    s_branch done
  outer:
    v_writelane_b32 v30, s8, 0
    v_writelane_b32 v30, s9, 1
    s_call_b64 s[8:9], long_one
    stir 3
    s_call_b64 s[8:9], long_one
    v_readlane_b32 s8, v30, 0
    v_readlane_b32 s9, v30, 1
    s_setpc_b64 s[8:9]
  long_one:
    .fill 2100, 4, 0xbf800000
    v_readlane_b32 s10, v10, 3
    stir s10
    stir s8
    s_setpc_b64 s[8:9]
  done:)");
}

TEST(RelativeMoves, TakeAnIndexThatDiffersBetweenWaves) {
  expect_agreement(R"(
    s_and_b32 m0, s20, 3
    v_movrels_b32 v10, v4
    v_movreld_b32 v11, v5
    v_movrelsd_b32 v12, v4
    v_movreld_b32_sdwa v11, v6 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_3
    v_movrels_b32_dpp v16, v4 row_shr:1 row_mask:0xf bank_mask:0xf
    .irp n, 30, 31, 32, 33, 34, 35
      s_mul_i32 s\n, s20, \n
    .endr
    s_movrels_b32 s8, s30
    s_movreld_b32 s31, 7
    s_and_b32 m0, s20, 2
    s_movrels_b64 s[10:11], s[30:31]
    s_movreld_b64 s[32:33], -3
    s_and_b32 s9, s20, 0x10003
    s_add_u32 m0, s9, 0x10000
    s_movrelsd_2_b32 s32, s30
    v_cmpx_lt_i32 0, v6
    v_movrelsd_2_b32 v16, v4
    v_swaprel_b32 v17, v11
    s_mov_b32 exec_lo, -1
    .irp n, 8, 10, 11, 30, 31, 32, 33, 34, 35
      v_mad_u32_u24 v20, v20, 33, s\n
    .endr)");
}

TEST(SubvectorLoops, RunEachActiveHalfOnce) {
  std::string body;
  for (const char* halves : {"0, 0", "s20, 0", "0, s20", "s20, 0xff0"}) {
    body += fmt::format("loop_over {}\n", halves);
  }
  expect_agreement(R"(
    .macro loop_over low, high
      s_mov_b32 exec_lo, \low
      s_mov_b32 exec_hi, \high
      s_mov_b32 s8, 5
      s_subvector_loop_begin s8, after\@
    pass\@:
      s_add_u32 s20, s20, 2
      stir s20
      s_subvector_loop_end s8, pass\@
    after\@:
      s_mov_b64 s[10:11], exec
      s_mov_b64 exec, -1
      stir s8
      stir s10
      stir s11
    .endm
  )" + body,
                   64);
}

TEST(FloatModes, MayDependOnThePathAndOnData) {
  expect_agreement(R"(
    s_getreg_b32 s9, hwreg(HW_REG_MODE, 0, 10)
    s_bitcmp1_b32 s20, 9
    s_cbranch_scc1 join
    s_round_mode 6
  join:
    v_mul_f32 v10, v4, v5
    v_add_f16 v11, v4, v5
    s_setreg_b32 hwreg(HW_REG_MODE, 2, 4), s20
    v_and_b32 v30, 0x80ffffff, v4
    v_cvt_f16_f32 v12, v5
    v_add_f32 v13, v30, v30
    v_cmp_eq_f32 vcc_lo, 0, v30
    v_cndmask_b32 v14, 0, 1, vcc_lo
    s_getreg_b32 s8, hwreg(HW_REG_MODE, 1, 7)
    v_mov_b32 v15, s8
    s_setreg_b32 hwreg(HW_REG_MODE, 0, 10), s9
    v_mul_f32 v16, v30, v5)");
}

}  // namespace
}  // namespace lockstep
