// Workgroups of several waves: the interpreter against our recompiler on lavapipe, whose subgroups hold no wave.
#include <gtest/gtest.h>

#include "gpu_exec/vulkan_host.hpp"
#include "oracles/checks/execution.hpp"
#include "recompiler/rdna/assembly.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep {
namespace {

struct Shape {
  std::uint32_t wave_size = 32;
  std::uint32_t threads = 128;
  std::uint32_t groups = 1;
  std::uint32_t lds_bytes = 2048;
};

// Around each body. v1 is loaded and stored, v2 is 4 * thread, v3 is v2 of a lane in the next wave, s4 is the wave's
// index and s7 counts barriers. `exchange` is free of races wherever it stands: it writes the half of LDS that
// belongs to this barrier phase, and reads the other.
constexpr std::string_view frame = R"(
  .macro stir value
    v_mul_lo_u32 v1, v1, 0x9e3779b1
    v_xor_b32 v1, \value, v1
    v_alignbit_b32 v1, v1, v1, 13
  .endm
  .macro read_lanes
    v_readlane_b32 s8, v1, 5
    v_mov_b32_dpp v4, v1 row_ror:3 row_mask:0xf bank_mask:0xf bound_ctrl:1
    v_cmp_gt_i32 {vcc}, 0, v1
    s_bcnt1_i32_b{wave} s9, {vcc}
    v_add3_u32 v4, v4, s8, s9
    v_add_nc_u32 v4, vcc_lo, v4
    stir v4
  .endm
  .macro exchange
    s_and_b32 s8, s7, 1
    s_mul_i32 s8, s8, {half}
    s_sub_u32 s9, {half}, s8
    v_add_nc_u32 v4, s8, v2
    v_add_nc_u32 v5, s9, v3
    ds_write_b32 v4, v1
    ds_read_b32 v5, v5
    s_waitcnt lgkmcnt(0)
    stir v5
  .endm
  .macro barrier
    s_waitcnt lgkmcnt(0)
    s_barrier
    s_add_u32 s7, s7, 1
  .endm
  .macro fill_lds
    v_add_nc_u32 v4, {half}, v2
    ds_write_b32 v2, v0
    ds_write_b32 v4, v1
    barrier
  .endm

  v_readfirstlane_b32 s4, v0
  s_lshr_b32 s4, s4, {wave_shift}
  s_mov_b32 s7, 1
  v_lshlrev_b32 v2, 2, v0
  v_add_nc_u32 v3, {neighbour}, v2
  v_subrev_nc_u32 v4, {row}, v3
  v_min_u32 v3, v3, v4
  s_mul_i32 s3, s2, {row}
  v_add_nc_u32 v6, s3, v2
  global_load_dword v1, v6, s[0:1]
  s_waitcnt vmcnt(0)
  {body}
done:
  global_store_dword v6, v1, s[0:1]
  s_endpgm
)";

std::string in_frame(std::string_view body, const Shape& shape) {
  const bool wide = shape.wave_size == 64;
  return fmt::format(fmt::runtime(frame), fmt::arg("body", body), fmt::arg("vcc", wide ? "vcc" : "vcc_lo"),
                     fmt::arg("wave", shape.wave_size), fmt::arg("wave_shift", wide ? 6 : 5),
                     fmt::arg("half", shape.lds_bytes / 2), fmt::arg("row", 4 * shape.threads),
                     fmt::arg("neighbour", 4 * ((shape.wave_size + 1) % shape.threads)));
}

class Waves : public testing::TestWithParam<std::uint32_t> {
 protected:
  static void SetUpTestSuite() {
    auto opened = gpu::open_vulkan({});
    ASSERT_TRUE(opened) << opened.error().message;
    host = std::move(*opened);
  }
  static void TearDownTestSuite() { host.reset(); }

  static Shape four_waves() { return {.wave_size = GetParam(), .threads = 4 * GetParam()}; }
  static Shape partial_last_wave() { return {.wave_size = GetParam(), .threads = 3 * GetParam() + 11, .groups = 3}; }

  static void expect_agreement(std::string_view body, const Shape& shape) {
    ASSERT_NE(host, nullptr);
    const Result<Words> code = rdna::assemble(in_frame(body, shape), shape.wave_size);
    ASSERT_TRUE(code) << code.error().message;
    ProgramCase program{.name = "waves"};
    program.shader.code = *code;
    program.shader.launch = {.wave_size = shape.wave_size,
                             .threads = {shape.threads, 1, 1},
                             .groups = {shape.groups, 1, 1},
                             .user_sgprs = {0x1000, 2},
                             .group_id = {true, false, false},
                             .lds_bytes = shape.lds_bytes};
    program.shader.regions = {{"data", 0x2'0000'1000, 4ULL * shape.threads * shape.groups}};
    for (std::uint64_t seed = 1; seed <= 4; ++seed) program.inputs.push_back({.contents = {{.seed = seed}}});
    const Verdict verdict = check_execution(program, *host);
    EXPECT_TRUE(verdict.agrees()) << verdict.explanation << "\n" << body;
  }

  static inline std::unique_ptr<Host> host;
};

constexpr std::string_view different_trip_counts = R"(
  fill_lds
  s_mul_i32 s5, s4, 3
again:
  read_lanes
  s_sub_u32 s5, s5, 1
  s_cbranch_scc0 again
  exchange
  barrier
  exchange
)";

// Wave n ends after 2n + 1 turns, and the others go on meeting without it.
constexpr std::string_view barrier_in_uneven_loop = R"(
  fill_lds
  s_mul_i32 s5, s4, 2
again:
  read_lanes
  exchange
  barrier
  s_sub_u32 s5, s5, 1
  s_cbranch_scc0 again
)";

TEST_P(Waves, DifferentTripCountsBeforeABarrier) { expect_agreement(different_trip_counts, four_waves()); }
TEST_P(Waves, DifferentTripCountsAroundABarrier) { expect_agreement(barrier_in_uneven_loop, four_waves()); }

TEST_P(Waves, PartialLastWaveInSeveralGroups) {
  expect_agreement(different_trip_counts, partial_last_wave());
  expect_agreement(barrier_in_uneven_loop, partial_last_wave());
}

TEST_P(Waves, OneWave) { expect_agreement(barrier_in_uneven_loop, {.wave_size = GetParam(), .threads = 20}); }

TEST_P(Waves, LargestGroupWithAllOfLds) {
  expect_agreement(barrier_in_uneven_loop, {.wave_size = GetParam(), .threads = 1024, .groups = 2, .lds_bytes = 65536});
}

TEST_P(Waves, WavesThatShareNothing) {
  expect_agreement(R"(
    s_add_u32 s5, s4, s2
  again:
    read_lanes
    s_sub_u32 s5, s5, 1
    s_cbranch_scc0 again
  )",
                   partial_last_wave());
}

TEST_P(Waves, BarrierInALoopThatAllWavesShare) {
  expect_agreement(R"(
    fill_lds
    s_add_u32 s5, s2, 2
  again:
    exchange
    read_lanes
    barrier
    s_sub_u32 s5, s5, 1
    s_cbranch_scc0 again
  )",
                   partial_last_wave());
}

TEST_P(Waves, DifferentBarrierInstructionsAndAnEarlyEnd) {
  expect_agreement(R"(
    fill_lds
    s_cmp_eq_u32 s4, 2
    s_cbranch_scc1 done
    s_bitcmp1_b32 s4, 0
    s_cbranch_scc1 odd
    exchange
    barrier
    read_lanes
    s_branch joined
  odd:
    read_lanes
    exchange
    barrier
    exchange
    barrier
  joined:
    exchange
  )",
                   four_waves());
}

TEST_P(Waves, IrreducibleLoop) {
  expect_agreement(R"(
    fill_lds
    s_add_u32 s5, s4, 2
    s_bitcmp1_b32 s4, 0
    s_cbranch_scc1 second
  first:
    exchange
    barrier
    s_sub_u32 s5, s5, 1
    s_cbranch_scc1 done
  second:
    read_lanes
    s_sub_u32 s5, s5, 1
    s_cbranch_scc0 first
  )",
                   four_waves());
}

// Each block may branch to any other, on the wave's own data. Backward branches spend the fuel in s5.
std::string random_flow(Random& random, bool with_barriers) {
  constexpr std::array work{"read_lanes", "exchange", "stir s5", "barrier", "exchange\n barrier"};
  constexpr std::uint64_t blocks = 6;
  std::string body = "fill_lds\n s_mov_b32 s5, 12\n";
  for (std::uint64_t block = 0; block < blocks; ++block) {
    body += fmt::format("block{}:\n {}\n", block, work[random.next() % (with_barriers ? 5 : 3)]);
    body += "v_readfirstlane_b32 s8, v1\n s_bfe_u32 s8, s8, 0x10009\n";
    const std::uint64_t target = random.next() % (blocks + 1);
    if (target <= block) body += "s_min_u32 s8, s8, s5\n s_sub_u32 s5, s5, s8\n";
    body += fmt::format("s_cmp_eq_u32 s8, 1\n s_cbranch_scc1 block{}\n", target);
  }
  return body + fmt::format("block{}:\n", blocks);
}

TEST_P(Waves, RandomFlow) {
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    Random random(seed * 100 + GetParam());
    expect_agreement(random_flow(random, seed % 3 != 0), partial_last_wave());
  }
}

INSTANTIATE_TEST_SUITE_P(Size, Waves, testing::Values(32, 64), testing::PrintToStringParamName());

}  // namespace
}  // namespace lockstep
