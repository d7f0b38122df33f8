// Each kind of open value beside a twin that is defined, and each way for a run to end.
#include <gmock/gmock.h>

#include "oracles/interpreter/tests/examples.hpp"

namespace lockstep::interp {
namespace {

using testing::HasSubstr;

TEST(OpenValues, StartInEveryRegisterThatTheLaunchDoesNotSet) {
  for (const std::string source : {"v9", "s5", "vcc_lo", "m0"}) {
    EXPECT_EQ(open_result("v_mov_b32 v2, " + source), whole) << source;
  }
  for (const std::string source : {"v0", "s4", "exec_lo", "null"}) {
    EXPECT_EQ(open_result("v_mov_b32 v2, " + source), 0U) << source;
  }
  EXPECT_EQ(open_result("s_cselect_b32 s8, 1, 3\nv_mov_b32 v2, s8"), 2U);
  EXPECT_EQ(open_result("s_cmp_eq_u32 0, 0\ns_cselect_b32 s8, 1, s9\nv_mov_b32 v2, s8"), 0U);
  EXPECT_EQ(open_result("ds_read_b32 v2, v1"), whole);
  EXPECT_EQ(open_result("ds_write_b16 v1, v0\nds_read_b32 v2, v1"), 0xffff0000);
  EXPECT_EQ(open_result("ds_write_b32 v1, v0\nds_read_b32 v2, v1"), 0U);
}

TEST(OpenValues, AreTrackedForEachLane) {
  const std::string one_lane = "s_mov_b32 exec_lo, 1\nv_mov_b32 v2, 5\ns_mov_b32 exec_lo, -1\n";
  EXPECT_EQ(open_result(one_lane, 32, 0), 0U);
  EXPECT_EQ(open_result(one_lane, 32, 1), whole);
  EXPECT_EQ(open_result(one_lane + "v_mov_b32_dpp v2, v2 row_share:0", 32, 1), 0U);
  EXPECT_EQ(open_result(one_lane + "v_mov_b32_dpp v2, v2 row_share:1", 32, 0), whole);
  EXPECT_EQ(open_result(one_lane + "v_cmp_eq_u32 vcc_lo, 5, v2\nv_mov_b32 v2, vcc_lo"), ~1U);
  EXPECT_EQ(open_result("v_readlane_b32 s8, v0, 19\nv_mov_b32 v2, s8", 20), 0U);
  EXPECT_EQ(open_result("v_readlane_b32 s8, v0, 20\nv_mov_b32 v2, s8", 20), whole);
}

TEST(OpenValues, ReachOnlyTheBitsThatDependOnThem) {
  const std::string half = "v_add_nc_u16 v3, v0, 1\n";  // leaves the high half open
  const std::vector<std::pair<std::string, std::uint32_t>> examples{
      {"v_mov_b32 v2, v3", 0xffff0000},
      {"v_and_b32 v2, 0x1ffff, v3", 0x10000},
      {"v_or_b32 v2, 0xfffe0000, v3", 0x10000},
      {"v_lshlrev_b32 v2, 16, v3", 0},
      {"v_lshlrev_b32 v2, v3, v0", 0},
      {"v_lshlrev_b32 v2, v9, v0", whole},
      {"v_ashrrev_i32 v2, 12, v3", 0xfffffff0},
      {"v_bfe_u32 v2, v3, 8, 9", 0x100},
      {"v_perm_b32 v2, v3, v3, 0x05040100", 0},
      {"v_pack_b32_f16 v2, v3, v3", 0},
      {"v_pack_b32_f16 v2, v9, v3", 0xffff},
      {"v_add_nc_u32 v2, v3, v0", 0xffff0000},
      {"v_add_nc_u32_e64 v2, v3, v0 clamp", whole},
      {"v_pk_add_f16 v2, v3, v3", 0xffff0000},
      {"v_cvt_f32_f16 v2, v3", 0},
      {"v_cvt_f32_ubyte1 v2, v3", 0},
      {"v_add_f32 v2, v3, v0", whole},
      {"v_mov_b32_sdwa v2, v3 src0_sel:WORD_0", 0},
      {"v_mov_b32_sdwa v2, sext(v3) src0_sel:BYTE_2", whole},
      {"v_cndmask_b32_e64 v2, v9, v0, exec_lo", 0},
      {"v_cndmask_b32_e64 v2, v0, v9, exec_lo", whole},
      {"v_cndmask_b32_e64 v2, 4, 5, s20", 1},
      {"v_mov_b32 v4, 0\nv_mad_u64_u32 v[2:3], null, v0, v0, v[4:5]", 0},
      {"v_div_fmas_f32 v2, v0, v0, v0", whole},
      {"s_andn2_b32 s8, s20, 0xff\nv_mov_b32 v2, s8", 0xffffff00},
  };
  for (const auto& [text, open] : examples) EXPECT_EQ(open_result(half + text), open) << text;
}

TEST(Races, BetweenWavesEndAtABarrier) {
  const std::string write = "ds_write_b32 v1, v0\n";
  const std::string read_other_wave = "v_xor_b32 v3, 128, v1\nds_read_b32 v2, v3\n";
  const std::string both = write + "s_barrier\n" + read_other_wave;
  for (const std::uint32_t thread : {0U, 32U}) {
    EXPECT_EQ(open_result(write + read_other_wave, 64, thread), whole);
    EXPECT_EQ(open_result(both, 64, thread), 0U);
    // The first wave reads before the second one is run and writes.
    EXPECT_EQ(open_result(both + "ds_write_b32 v1, v1", 64, thread), whole);
    EXPECT_EQ(open_result(both + "s_barrier\nds_write_b32 v1, v1", 64, thread), 0U);
  }
  EXPECT_EQ(word(Program{both, 64}.run_and_store(), first_result + 1), 33U);
}

TEST(Races, BetweenGroupsNeverEnd) {
  const std::string read_first =
      "global_load_dword v2, v1, s[0:1]\ns_cmp_eq_u32 s4, 0\ns_cbranch_scc0 second\n"
      "global_store_dword v1, v2, s[0:1] offset:1024\ns_endpgm\nsecond:\ns_barrier\n";
  EXPECT_EQ(open_bits(Program{read_first + "global_store_dword v1, v1, s[0:1]", 32, 32, 2}.run(), first_result), whole);
  EXPECT_EQ(
      open_bits(Program{read_first + "global_store_dword v1, v1, s[0:1] offset:128", 32, 32, 2}.run(), first_result),
      0U);
  EXPECT_NE(open_bits(Program{"v_mov_b32 v2, s4", 32, 32, 2}.run_and_store(), first_result), 0U);
  EXPECT_EQ(open_bits(Program{"v_mov_b32 v2, 7", 32, 32, 2}.run_and_store(), first_result), 0U);
}

TEST(Races, OfStoresNeedDifferentValuesInOneByte) {
  const auto first_word = [](const std::string& text) {
    return open_bits(Program{"v_mov_b32 v3, 0\n" + text, 64}.run(), 0);
  };
  EXPECT_EQ(first_word("global_store_dword v3, v0, s[0:1]"), 63U);
  EXPECT_EQ(first_word("global_store_dword v3, v3, s[0:1]"), 0U);
  const std::string wave_index = "v_lshrrev_b32 v4, 5, v0\n";
  EXPECT_EQ(first_word(wave_index + "global_store_byte v3, v4, s[0:1]"), 1U);
  EXPECT_EQ(first_word(wave_index + "global_store_byte v4, v4, s[0:1]"), 0U);
  EXPECT_EQ(first_word("global_store_dword v3, v0, s[0:1]\ns_barrier\nglobal_store_dword v1, v0, s[0:1]"), 0U);
}

TEST(Races, OfCommutingAtomicsLeaveADefinedWord) {
  const std::string add = "v_mov_b32 v3, 0\nglobal_atomic_add v2, v3, v0, s[0:1] glc\n";
  const Outcome sum = Program{add, 64}.run_and_store();
  EXPECT_EQ(word(sum, 0), 63U * 32);
  EXPECT_EQ(open_bits(sum, 0), 0U);
  EXPECT_EQ(open_result(add), whole);
  const std::string one_lane = "s_mov_b32 exec_lo, 1\n";
  EXPECT_EQ(open_result(one_lane + add, 32), 0U);
  EXPECT_EQ(open_result(one_lane + add, 64), whole);
  const std::string exclusive_or = "global_atomic_xor v3, v0, s[0:1]";
  EXPECT_EQ(open_bits(Program{add + exclusive_or, 64}.run(), 0), whole);
  EXPECT_EQ(open_bits(Program{add + "s_barrier\n" + exclusive_or, 64}.run(), 0), 0U);
  EXPECT_EQ(open_bits(Program{add + "s_barrier\n" + exclusive_or, 64, 32, 2}.run(), 0), whole);
  EXPECT_EQ(open_bits(Program{"v_mov_b32 v3, 0\nglobal_atomic_inc v3, v0, s[0:1]"}.run(), 0), whole);
}

TEST(Races, IncludeScalarLoadsOfStoredWords) {
  const std::string store = "global_store_dword v1, v0, s[0:1]\n";
  EXPECT_EQ(open_result(store + "s_load_dword s8, s[0:1], 124\nv_mov_b32 v2, s8"), whole);
  EXPECT_EQ(open_result(store + "s_load_dword s8, s[0:1], 128\nv_mov_b32 v2, s8"), 0U);
}

void expect_ending(const Outcome& outcome, Ending ending, const std::string& reason) {
  EXPECT_EQ(outcome.ending, ending) << outcome.reason;
  EXPECT_THAT(outcome.reason, HasSubstr(reason));
}

TEST(Endings, Undefined) {
  expect_ending(Program{"s_cbranch_scc1 0"}.run(), Ending::Undefined, "s_cbranch_scc1 at offset 0x4: the branch");
  expect_ending(Program{"s_and_b32 vcc_lo, vcc_lo, 1\ns_cbranch_vccz 0"}.run(), Ending::Undefined, "branch");
  expect_ending(Program{"s_or_b32 vcc_lo, vcc_lo, 1\ns_cbranch_vccz 0\ns_cbranch_scc0 0"}.run(), Ending::Finished, "");
  expect_ending(Program{"s_mov_b32 exec_lo, s9\nv_mov_b32 v2, 0"}.run(), Ending::Undefined, "EXEC");
  expect_ending(Program{"global_load_dword v2, v9, s[0:1]"}.run(), Ending::Undefined, "the address");
  expect_ending(Program{"s_mov_b32 exec_lo, 0\nglobal_load_dword v2, v9, s[0:1]"}.run(), Ending::Finished, "");
  expect_ending(Program{"global_load_dword v2, v1, s[0:1] offset:-4"}.run(), Ending::Undefined,
                "0x200000ffc is not mapped");
}

TEST(Endings, Unsupported) {
  expect_ending(Program{"s_trap 2"}.run(), Ending::Unsupported, "s_trap at offset 0x4");
  expect_ending(Program{"s_branch 1\ns_trap 2"}.run(), Ending::Finished, "");
  for (const char* text :
       {"global_atomic_add v1, v0, s[0:1] offset:2", "ds_add_u64 v1, v[0:1] offset:4", "ds_read_b32 v2, v1 gds",
        "s_mov_b32 s8, ttmp0", "s_mov_b32 s8, src_pops_exiting_wave_id", "s_getreg_b32 s8, hwreg(HW_REG_STATUS)",
        "buffer_load_dword off, s[0:3], 0 lds", "s_bitset1_b32 s3, 31\nbuffer_load_dword v2, off, s[0:3], 0"}) {
    SCOPED_TRACE(text);
    expect_ending(Program{text}.run(), Ending::Unsupported, "at offset 0x");
  }
}

TEST(Endings, Malformed) {
  expect_ending(Program{".long 0xffffffff"}.run(), Ending::Malformed, "0x4");
  expect_ending(Program{"s_branch 1"}.run(), Ending::Malformed, "leaves the code");
  expect_ending(Program{"s_branch -9"}.run(), Ending::Malformed, "leaves the code");
}

TEST(Endings, OutOfFuel) {
  expect_ending(Program{.text = "s_nop 0", .options = {.fuel = 3}}.run(), Ending::Finished, "");
  expect_ending(Program{.text = "s_nop 0", .options = {.fuel = 2}}.run(), Ending::OutOfFuel, "after 2 instructions");
  expect_ending(Program{"again:\ns_barrier\ns_branch again", 1024}.run(), Ending::OutOfFuel, "as a whole");
  Shader huge = Program{"", 1024}.shader();
  huge.launch.groups = {65535, 65535, 65535};
  expect_ending(Program{}.run(huge), Ending::OutOfFuel, "as a whole");
}

TEST(Endings, ABarrierDoesNotWaitForEndedWaves) {
  const Outcome outcome =
      Program{"v_cmp_gt_u32 vcc_lo, 32, v0\ns_cbranch_vccz 1\ns_endpgm\ns_barrier\nv_mov_b32 v2, 9", 64}
          .run_and_store();
  EXPECT_EQ(open_bits(outcome, first_result + 32), 0U);
  EXPECT_EQ(word(outcome, first_result + 32), 9U);
}

}  // namespace
}  // namespace lockstep::interp
