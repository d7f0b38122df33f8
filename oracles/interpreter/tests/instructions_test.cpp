// Expected values are model-labelled: worked out from the instruction set manual, not measured.
#include <gtest/gtest.h>

#include "oracles/interpreter/tests/examples.hpp"

namespace lockstep::interp {
namespace {

TEST(Instructions, ScalarResults) {
  check({{"s_movk_i32 s8, 0x8000", 0xffff8000},
         {"s_movk_i32 s8, 3\ns_mulk_i32 s8, 0xfffe", 0xfffffffa},
         {"s_mov_b64 s[8:9], -2\ns_mov_b32 s8, s9", 0xffffffff},
         {"s_mov_b64 s[8:9], 0x80000000\ns_mov_b32 s8, s9", 0},
         {"s_mov_b64 s[8:9], 1.0\ns_mov_b32 s8, s9", 0x3ff00000},
         {"s_lshr_b32 s8, 64, 33", 32},
         {"s_ashr_i32 s8, 0x80000000, 4", 0xf8000000},
         {"s_lshl_b64 s[8:9], 1, 33\ns_mov_b32 s8, s9", 2},
         {"s_mov_b32 s9, 0xf80\ns_bfe_i32 s8, s9, 0x80004", 0xfffffff8},
         {"s_bfe_u32 s8, -1, 0x400004", 0x0fffffff},
         {"s_bfm_b32 s8, 4, 8", 0xf00},
         {"s_mul_hi_i32 s8, -2, 3", 0xffffffff},
         {"s_mul_hi_u32 s8, -2, 3", 2},
         {"s_absdiff_i32 s8, 0x80000000, 1", 0x7fffffff},
         {"s_flbit_i32 s8, 0xffff3333", 16},
         {"s_flbit_i32_b64 s8, 1", 63},
         {"s_ff1_i32_b32 s8, 0", 0xffffffff},
         {"s_bcnt0_i32_b64 s8, 7", 61},
         {"s_brev_b32 s8, 6", 0x60000000},
         {"s_wqm_b32 s8, 0x201", 0xf0f},
         {"s_bitreplicate_b64_b32 s[8:9], 5", 0x33},
         {"s_mov_b32 s8, 1\ns_bitset1_b32 s8, 36", 17},
         {"s_add_u32 s8, -1, 1\ns_addc_u32 s8, 5, 0", 6},
         {"s_sub_u32 s8, 0, 1\ns_subb_u32 s8, 5, 0", 4},
         {"s_mov_b32 s8, 9\ns_cmp_eq_u32 0, 1\ns_cmov_b32 s8, 1", 9},
         {"s_and_saveexec_b32 s9, 6\ns_mov_b32 s8, exec_lo\ns_mov_b32 exec_lo, s9", 6},
         {"s_getpc_b64 s[8:9]", 8},
         {"s_round_mode 6\ns_denorm_mode 3\ns_getreg_b32 s8, hwreg(HW_REG_MODE, 0, 10)", 0x136},
         {"s_load_dwordx4 s[8:11], s[0:1], 16\ns_mov_b32 s8, s11", 7},
         {"s_mov_b32 s9, 8\ns_load_dword s8, s[0:1], s9 offset:-4", 1},
         {"s_buffer_load_dwordx2 s[8:9], s[0:3], 60\ns_add_u32 s8, s8, s9", 15}},
        32, "\nv_mov_b32 v2, s8");
}

TEST(Instructions, ScalarCondition) {
  check({{"s_add_i32 s8, 0x7fffffff, 1", 1},
         {"s_add_i32 s8, -1, 1", 0},
         {"s_sub_i32 s8, 0x80000000, 1", 1},
         {"s_lshl4_add_u32 s8, 0x10000000, 0", 1},
         {"s_not_b32 s8, -1", 0},
         {"s_lshl_b32 s8, 2, 31", 0},
         {"s_lshl_b64 s[8:9], 2, 31", 1},
         {"s_min_i32 s8, -1, 0", 1},
         {"s_max_u32 s8, 3, 3", 0},
         {"s_cmp_lt_i32 -1, 0", 1},
         {"s_cmp_lt_u32 -1, 0", 0},
         {"s_mov_b32 s8, -1\ns_cmpk_eq_i32 s8, 0xffff", 1},
         {"s_mov_b32 s8, -1\ns_cmpk_eq_u32 s8, 0xffff", 0},
         {"s_bitcmp1_b64 -2, 63", 1},
         {"s_cmp_eq_u32 0, 0\ns_mul_i32 s8, 0, 0", 1}},
        32, "\ns_cselect_b32 s8, 1, 0\nv_mov_b32 v2, s8");
}

TEST(Instructions, VectorIntegers) {
  check(
      {{"v_sub_nc_u32_e64 v2, 1, 2 clamp", 0},
       {"v_add_nc_u32_e64 v2, -1, 2 clamp", 0xffffffff},
       {"v_add_nc_i32 v2, 0x7fffffff, 2 clamp", 0x7fffffff},
       {"v_mul_i32_i24_e64 v2, 0x1ffffff, 2", 0xfffffffe},
       {"v_mul_hi_u32_u24_e64 v2, -1, -1", 0xffff},
       {"v_bfe_i32 v2, 0xf0, 4, 4", 0xffffffff},
       {"v_bfe_u32 v2, -1, 0, 32", 0},
       {"v_med3_i32 v2, -5, 7, 1", 1},
       {"v_med3_u32 v2, -5, 7, 1", 7},
       {"v_alignbit_b32 v2, 1, 0, 36", 0x10000000},
       {"v_mov_b32 v3, 0x11228344\nv_perm_b32 v2, 7, v3, 0x0c080402", 0x00ff0722},
       {"v_ashrrev_i64 v[2:3], 40, -16", 0xffffffff},
       {"v_mov_b32 v2, -1\nv_add_nc_u16 v2, 1, 2", 0xffff0003},
       {"v_mov_b32 v2, 0x50001\nv_mad_u16 v2, v2, 2, v2 op_sel:[1,0,0,1]", 0xb0001},
       {"v_mov_b32 v2, 0x7fff8000\nv_pk_add_i16 v2, v2, v2 clamp", 0x7fff8000},
       {"v_sad_u8 v2, 0x0109, 4, 10", 16},
       {"s_mov_b32 exec_lo, 6\nv_add_co_u32 v3, s8, -1, 1\ns_mov_b32 exec_lo, -1\nv_mov_b32 v2, s8", 6},
       {"s_mov_b32 exec_lo, 6\nv_cmpx_gt_u32 2, v0\ns_mov_b32 s8, exec_lo\ns_mov_b32 exec_lo, -1\nv_mov_b32 v2, s8", 2},
       {"v_cmp_lt_i16_e64 s8, 0xffff, v0\nv_mov_b32 v2, s8", 0xffffffff},
       {"v_mov_b32 v2, 0\nv_mov_b32 v3, 5\nv_swap_b32 v2, v3", 5}});
}

TEST(Instructions, VectorFloats) {
  check({{"v_cndmask_b32_e64 v2, -1.0, -|2.0|, exec_lo", 0xc0000000},
         {"v_add_f64 v[2:3], 0x40080000, 1.0\nv_mov_b32 v2, v3", 0x40100000},
         {"v_pk_add_f16 v2, 1.0, 2.0", 0x00004200},
         {"v_pk_add_f16 v2, 1.0, 2.0 op_sel_hi:[0,0] neg_hi:[1,0]", 0x3c004200},
         {"v_mov_b32 v2, 0xc0000000\nv_fma_mixhi_f16 v2, |v2|, 2.0, 1.0 op_sel:[1,0,0] op_sel_hi:[1,0,0]", 0x45000000},
         {"s_round_mode 3\nv_rcp_f32 v2, 0x40400000", 0x3eaaaaab},
         {"s_denorm_mode 15\nv_rcp_f32 v2, 0x7f000000", 0},
         {"v_rsq_f32 v2, 4.0", 0x3f000000},
         {"s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1\nv_add_f32_e64 v2, 1.0, 0x30000000", 0x3f800001},
         {"v_cvt_f32_ubyte1 v2, 0x1234", 0x41900000},
         {"v_cvt_off_f32_i4 v2, 8", 0xbf000000},
         {"v_cmp_class_f32_e64 s8, 1, 0x80\nv_mov_b32 v2, s8", 0xffffffff},
         {"v_cmp_nlt_f32_e64 s8, 0x7fc00000, 0\nv_mov_b32 v2, s8", 0xffffffff},
         {"v_cmp_lg_f32_e64 s8, 0x7fc00000, 0\nv_mov_b32 v2, s8", 0}});
}

TEST(Instructions, LanesOfAWave64) {
  check({{"v_mbcnt_lo_u32_b32 v2, -1, 0\nv_mbcnt_hi_u32_b32 v2, 5, v2", 34, 40},
         {"v_readlane_b32 s8, v0, 45\nv_mov_b32 v2, s8", 45},
         {"v_cmpx_lt_u32 36, v0\nv_readfirstlane_b32 s8, v0\nv_mov_b32 v2, s8", 37, 63},
         {"v_writelane_b32 v2, 9, 50", 9, 50},
         {"v_cmp_eq_u32 vcc, 33, v0\nv_mov_b32 v2, vcc_hi", 2},
         {"v_mov_b32_dpp v2, v0 dpp8:[7,6,5,4,3,2,1,0]", 46, 41},
         {"v_mov_b32_dpp v2, v0 row_ror:3", 61, 48},
         {"v_add_nc_u32_dpp v2, v0, v0 row_shl:2", 4, 1},
         {"v_permlanex16_b32 v2, v0, 3, 0", 51, 32},
         {"v_mov_b32 v3, 8\nds_bpermute_b32 v2, v3, v0", 34, 60}},
        64);
}

TEST(Instructions, Memory) {
  const std::string structured = "s_bitset1_b32 s1, 20\ns_mov_b32 s2, 3\n";  // three records of 16 bytes
  check(
      {{"global_load_dwordx4 v[1:4], v1, s[0:1] offset:8\nv_mov_b32 v2, v4\nv_lshlrev_b32 v1, 2, v0", 8, 3},
       {"v_add_nc_u32 v4, s0, v1\nv_mov_b32 v5, s1\nflat_load_dword v2, v[4:5] offset:8", 5, 3},
       {"v_add_nc_u32 v4, 0x1100, v1\nv_mov_b32 v5, s1\nglobal_load_dword v2, v[4:5], off offset:-8", 62},
       {"global_load_sbyte v2, v1, s[0:1] offset:512", 0xffffff80},
       {"v_mov_b32 v2, 7\nglobal_load_sbyte_d16_hi v2, v1, s[0:1] offset:512", 0xff800007},
       {"v_mov_b32 v3, 0xabcd0000\nglobal_store_byte_d16_hi v1, v3, s[0:1] offset:1\nglobal_load_dword v2, v1, s[0:1]",
        0xcd02, 2},
       {"global_atomic_add v2, v1, v0, s[0:1] glc\nglobal_load_dword v3, v1, s[0:1]\nv_add_nc_u32 v2, v2, v3", 9, 3},
       {"v_mov_b32 v4, 99\nv_mov_b32 v5, 3\nglobal_atomic_cmpswap v1, v[4:5], s[0:1]\nglobal_load_dword v2, v1, s[0:1]",
        99, 3},
       {"v_mov_b32 v2, 50\nbuffer_atomic_add v2, v1, s[0:3], 0 offen", 50, 3},
       {"buffer_load_dword v2, v1, s[0:3], 0 offen", 15, 15},
       {"buffer_load_dword v2, v1, s[0:3], 0 offen", 0, 16},
       {"buffer_load_dword v2, v1, s[0:3], 8 offen", 15, 13},
       {"buffer_load_dword v2, v1, s[0:3], 8 offen", 0, 14},
       {"buffer_store_dword v1, v1, s[0:3], 0 offen\nglobal_load_dword v2, v1, s[0:1]", 16, 16},
       {structured +
            "s_bitset0_b32 s3, 29\nbuffer_load_dword v2, v[0:1], s[0:3], 0 idxen offen offset:8\ns_mov_b32 s1, 2",
        12, 2},
       {structured + "s_bitset0_b32 s3, 29\nbuffer_load_dword v2, v0, s[0:3], 0 idxen\ns_mov_b32 s1, 2", 0, 3},
       {structured + "s_mov_b32 s3, 0x01016fac\nbuffer_load_dword v2, v0, s[0:3], 0 idxen offset:16\ns_mov_b32 s1, 2",
        0, 1},
       {structured + "s_bitset0_b32 s3, 28\nbuffer_load_dword v2, v0, s[0:3], 0 idxen\ns_mov_b32 s1, 2", 20, 5},
       {"ds_write2st64_b32 v1, v0, v1 offset1:2\nds_read2_b32 v[2:3], v1 offset0:128\nv_add_nc_u32 v2, v2, v3", 15, 3},
       {"v_lshlrev_b32 v6, 3, v0\nds_write_b64 v6, v[0:1]\nds_read_u16 v2, v6 offset:4", 12, 3},
       {"ds_write_b32 v1, v0\nds_cmpst_b32 v1, v0, v1\nds_read_b32 v2, v1", 12, 3},
       {"ds_write_b32 v1, v0\nds_inc_rtn_u32 v3, v1, v0\nds_read_b32 v2, v1", 0, 3},
       {"ds_write_b32 v1, v0 offset:1020\nds_read_b32 v2, v1 offset:1020", 0, 1}});
}

TEST(Instructions, CubeMaps) {
  check({{"v_cubeid_f32 v2, 1.0, -1.0, -1.0", 0x40a00000},
         {"v_cubeid_f32 v2, 1.0, -1.0, 0.5", 0x40400000},
         {"v_cubeid_f32 v2, -2.0, 1.0, 0.5", 0x3f800000},
         {"v_cubeid_f32 v2, 0, 0, 0x80000000", 0x40800000},
         {"v_cubesc_f32 v2, 2.0, 1.0, 0.5", 0xbf000000},
         {"v_cubesc_f32 v2, 0.5, 1.0, -2.0", 0xbf000000},
         {"v_cubetc_f32 v2, 1.0, -2.0, 0.5", 0xbf000000},
         {"v_cubetc_f32 v2, 0.5, 1.0, 2.0", 0xbf800000},
         {"v_cubema_f32 v2, 1.0, -2.0, 0.5", 0xc0800000},
         {"s_denorm_mode 1\nv_cubesc_f32 v2, 8, 0, 1.0", 8},
         {"s_denorm_mode 3\nv_cubesc_f32 v2, 8, 0, 1.0 div:2", 0},
         {"s_denorm_mode 15\nv_cubema_f32 v2, 1.0, 2.0, 0.5 div:2", 0x40000000}});
}

TEST(Instructions, QuadDifferences) {
  const std::string start =
      "v_mov_b32 v4, 0x04030201\nv_mov_b32 v5, 0x08070605\nv_mov_b32 v6, 0x01000101\n"
      "v_mov_b32 v8, -1\nv_mov_b32 v9, 0\nv_mov_b32 v10, 0\nv_mov_b32 v11, -2\n";
  check({{start + "v_qsad_pk_u16_u8 v[2:3], v[4:5], v6, v[8:9]", 0x000a0006},
         {start + "v_qsad_pk_u16_u8 v[2:3], v[4:5], v6, v[8:9] clamp", 0xffffffff},
         {start + "v_mqsad_pk_u16_u8 v[2:3], v[4:5], v6, v[8:9]\nv_mov_b32 v2, v3", 0x000d000a},
         {start + "v_mqsad_u32_u8 v[12:15], v[4:5], v6, v[8:11]\nv_mov_b32 v2, v15", 11},
         {start + "v_mqsad_u32_u8 v[12:15], v[4:5], v6, v[8:11] clamp\nv_mov_b32 v2, v15", 0xffffffff}});
}

TEST(Instructions, ModifiersOnUnusualOpcodes) {
  check({{"v_mov_b32 v2, -1\nv_sat_pk_u8_i16 v2, 0x0100fffe", 0xff00},
         {"v_add_f16_sdwa v2, -1.0, 0 dst_sel:DWORD dst_unused:UNUSED_SEXT", 0xbc00},
         {"v_cvt_i32_f32_e64 v2, 4.0 clamp mul:2", 4},
         {"v_cmp_lt_f32_e64 s8, 1.0, 2.0 clamp\nv_mov_b32 v2, s8", 0xffffffff},
         {"v_cvt_pkrtz_f16_f32_e64 v2, -1.0, 4.0 clamp", 0x3c000000},
         {"v_mad_u64_u32 v[2:3], s8, 2, 2, -1 clamp", 0xffffffff},
         {"v_mov_b32 v4, 0\nv_bfrev_b32 v5, 1\nv_mad_i64_i32 v[2:3], s8, -1, 2, v[4:5] clamp", 0},
         {"v_mov_b32 v4, 0x30002\nv_mad_u32_u16 v2, v4, v4, v4 op_sel:[1,0,1,1]", 0x30008},
         {"v_mov_b32 v4, 0x40003c00\nv_fma_mix_f32 v2, v4, 2.0, -v4 op_sel:[1,1,0] op_sel_hi:[1,0,1]", 0x40400000}});
}

TEST(Instructions, RelativeMoves) {
  const std::string start = "v_mov_b32 v4, 4\nv_mov_b32 v5, 5\nv_mov_b32 v2, 2\ns_mov_b64 s[10:11], 7\n";
  check({{start + "s_mov_b32 m0, 1\nv_movrels_b32 v2, v4", 5},
         {start + "s_mov_b32 m0, 2\nv_movreld_b32 v0, 9", 9},
         {start + "s_mov_b32 m0, 1\nv_movrelsd_b32 v1, v3", 4},
         {start + "s_mov_b32 m0, 0x20005\nv_movrelsd_2_b32 v0, v0", 5},
         {start + "s_mov_b32 m0, 0x50002\nv_swaprel_b32 v0, v0", 5},
         {start + "s_mov_b32 m0, 1\nv_movrels_b32_dpp v2, v0 quad_perm:[3,3,3,3]", 12},
         {start + "s_mov_b32 m0, 2\ns_movrels_b64 s[8:9], s[8:9]\nv_mov_b32 v2, s8", 7},
         {start + "s_mov_b32 m0, 3\ns_movreld_b32 s8, 6\nv_mov_b32 v2, s11", 6},
         {start + "s_mov_b32 m0, 0x10002\ns_movrelsd_2_b32 s8, s8\nv_mov_b32 v2, s9", 7}});
  EXPECT_EQ(Program{"v_movrels_b32 v2, v0"}.run().ending, Ending::Undefined);
  EXPECT_EQ(Program{"s_mov_b32 m0, 255\nv_movrels_b32 v2, v1"}.run().ending, Ending::Undefined);
  EXPECT_EQ(Program{"s_mov_b32 m0, -1\ns_movreld_b32 s8, 0"}.run().ending, Ending::Undefined);
}

TEST(Instructions, CallsAndReturns) {
  const std::string rest = "\nv_add_nc_u32 v2, 1, v2\ns_branch end\nf: v_mov_b32 v2, 6\ns_setpc_b64 s[8:9]\nend:";
  check({{"s_call_b64 s[8:9], f" + rest, 7},
         {"s_getpc_b64 s[8:9]\ns_add_u32 s8, s8, 16\ns_swappc_b64 s[8:9], s[8:9]" + rest, 7},
         {"v_mov_b32 v2, 1\ns_cbranch_cdbgsys end\nv_mov_b32 v2, 2\nend:", 2}});
  EXPECT_EQ(Program{"s_setpc_b64 s[8:9]"}.run().ending, Ending::Undefined);
  EXPECT_EQ(Program{"s_setpc_b64 s[0:1]"}.run().ending, Ending::Malformed);
  EXPECT_EQ(Program{"s_getpc_b64 s[8:9]\ns_add_u32 s8, s8, 10\ns_setpc_b64 s[8:9]"}.run().ending, Ending::Malformed);
}

TEST(Instructions, SubvectorLoopsRunOnceForEachActiveHalf) {
  // A lane ends with the number of its pass, plus 16 if it is active afterwards.
  const auto loop = [](int low, int high) {
    return fmt::format(
        "v_mov_b32 v2, 0\ns_mov_b32 s9, 0\ns_mov_b32 exec_lo, {}\ns_mov_b32 exec_hi, {}\n"
        "s_subvector_loop_begin s8, end\nbody: s_add_u32 s9, s9, 1\nv_add_nc_u32 v2, s9, v2\n"
        "s_subvector_loop_end s8, body\nend: v_or_b32 v2, 16, v2\ns_mov_b64 exec, -1",
        low, high);
  };
  check({{loop(1, 2), 17, 0},
         {loop(1, 2), 18, 33},
         {loop(1, 2), 0, 32},
         {loop(0, 2), 17, 33},
         {loop(1, 0), 17, 0},
         {loop(0, 0), 0, 0}},
        64);
}

TEST(Launch, GivesIdsToEveryThreadOfEveryGroup) {
  const Program program{R"(
      v_mad_u32_u24 v3, v2, 2, v4
      v_mad_u32_u24 v3, v3, 5, v0
      s_lshl1_add_u32 s8, s5, s4
      v_mad_u32_u24 v3, s8, 40, v3
      v_lshlrev_b32 v3, 2, v3
      v_mov_b32 v5, s6
      global_store_dword v3, v5, s[0:1])"};
  Shader shader = program.shader();
  shader.code[0] = rdna::assemble("v_mov_b32 v4, v1", 32)->at(0);
  shader.launch.threads = {5, 2, 4};
  shader.launch.thread_id_components = 3;
  shader.launch.groups = {2, 3, 1};
  shader.launch.group_id = {true, true, false};
  shader.launch.group_size_word = true;
  const Outcome outcome = program.run(shader);
  ASSERT_EQ(outcome.ending, Ending::Finished) << outcome.reason;
  EXPECT_EQ(outcome.stored_words, 240U);
  for (std::size_t i = 0; i < 240; ++i) EXPECT_EQ(word(outcome, i), i % 40 < 32 ? 0x80000002 : 0x42) << i;
  EXPECT_EQ(outcome.open[0][0], 0U);
  EXPECT_EQ(outcome.open[0][32], 1U << 20);
}

TEST(Launch, ReportsTheLastWriterAndTheControlSteps) {
  const Program program{"s_barrier\ns_cbranch_execz 0\nglobal_store_dword v1, v0, s[0:1]",
                        96,
                        32,
                        2,
                        {.watch = Program::address + 35 * 4}};
  const Outcome outcome = program.run();
  EXPECT_EQ(outcome.control_steps, 6U);
  ASSERT_TRUE(outcome.watched_writer);
  EXPECT_EQ(outcome.watched_writer->group, 1U);
  EXPECT_EQ(outcome.watched_writer->wave, 1U);
  EXPECT_EQ(outcome.watched_writer->lane, 3U);
  EXPECT_EQ(outcome.watched_writer->instruction, 3U);
}

}  // namespace
}  // namespace lockstep::interp
