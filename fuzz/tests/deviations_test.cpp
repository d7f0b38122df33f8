// The stand-in for a subject is the interpreter itself, with the arithmetic of some opcodes bent.
#include <gtest/gtest.h>

#include "fuzz/program_generator.hpp"
#include "fuzz/sweeps/sweep.hpp"
#include "oracles/case/probe.hpp"
#include "oracles/checks/difference.hpp"
#include "oracles/interpreter/approximation.hpp"
#include "oracles/interpreter/buffer_format.hpp"
#include "oracles/interpreter/close_calls.hpp"
#include "oracles/interpreter/observer.hpp"
#include "oracles/interpreter/result_modifiers.hpp"

namespace lockstep::fuzz {
namespace {

using interp::Function;
using interp::Lane;
using interp::u64;

u64 due(Lane& l) { return interp::semantics_of(l.step->opcode).function(l); }
bool is_ordinary(const Lane& l, u64 x) { return l.out.magnitude(x) > 64 && l.out.magnitude(x) < l.out.infinity - 64; }
bool coin(const Lane& l) { return mix(l.a + l.index + l.step->index) % 2 == 0; }

// At the bound, and `Excess` steps past it.
template <u64 Excess>
u64 approximate(Lane& l) {
  const u64 x = due(l);
  const auto bound = interp::approximation_ulps(l.step->opcode);
  if (!bound || !is_ordinary(l, x) || l.out.exponent_field(x) == 0) return x;
  const u64 steps = static_cast<u64>(*bound) + Excess;
  return coin(l) && is_ordinary(l, x + steps) ? x + steps : x - steps;
}

u64 other_nans(Lane& l) {
  const u64 x = due(l);
  return l.out.is_nan(x) ? (coin(l) ? l.out.sign : 0) | l.out.infinity | (mix(l.index) % 2 != 0 ? 1 : l.out.quiet_bit())
                         : x;
}

u64 other_zeros(Lane& l) {
  const u64 x = due(l);
  return l.out.is_zero(x) && coin(l) ? x ^ l.out.sign : x;
}

u64 flushing(Lane& l) {
  Lane flushed = l;
  flushed.in = l.in.with_denormals(false, false);
  flushed.out = l.out.with_denormals(false, false);
  const u64 x = due(flushed);
  l.flag = flushed.flag;
  return x;
}

u64 other_last_bit(Lane& l) {
  const u64 x = due(l);
  return !l.step->semantics->has(interp::Rounds) || !is_ordinary(l, x) ? x : coin(l) ? x + 1 : x - 1;
}

class Bender final : public interp::Observer {
 public:
  explicit Bender(Function bent) : bent_(bent) {}

  void execute(interp::Dispatch& dispatch, interp::Wave& wave, const interp::Step& step) override {
    interp::Semantics semantics = *step.semantics;
    if (interp::is_float(step.info->result) && semantics.spread != interp::Spread::Halves) semantics.function = bent_;
    interp::Step changed = step;
    changed.semantics = &semantics;
    semantics.handler(dispatch, wave, changed);
  }
  void restart() override {}

 private:
  Function bent_;
};

Truth truth_with(const ProgramCase& program, unsigned kinds) {
  Truth truth = run_truth(program);
  truth.deviations.allow_everywhere(kinds);
  return truth;
}

// Of input sets.
struct Score {
  unsigned wrong = 0;
  unsigned allowed = 0;
  unsigned unexplained = 0;

  void add(const ProgramCase& program, Function bent, unsigned kinds) {
    const Truth truth = truth_with(program, kinds);
    for (std::size_t i = 0; i < program.inputs.size(); ++i) {
      if (truth.outcomes[i].ending != interp::Ending::Finished) continue;
      Bender bender(bent);
      const auto run = interp::observe(program.shader, initial_memory(program.shader, program.inputs[i]), {}, bender);
      const Comparison found = compare_result(program, truth, i, run.memory);
      ++(found.wrong ? wrong : !found.unexplained.empty() ? unexplained : found.deviates ? allowed : exact_);
    }
  }

 private:
  unsigned exact_ = 0;
};

Score score_sweeps(std::string_view patterns, unsigned rounds, Function bent, unsigned kinds) {
  Score score;
  const auto opcodes = swept_opcodes(patterns);
  for (const rdna::Opcode opcode : *opcodes) {
    for (unsigned round = 0; round < rounds; ++round) score.add(numbered_sweep(opcode, 1, round).program, bent, kinds);
  }
  return score;
}

struct Bend {
  Function function;
  unsigned kind;
};
constexpr std::array<Bend, 5> bends{{{approximate<0>, interp::Unpinned},
                                     {other_nans, interp::NanPayload},
                                     {other_zeros, interp::ZeroSign},
                                     {flushing, interp::Denormals},
                                     {other_last_bit, interp::LastBit}}};

TEST(Deviations, ApproximationsAreHeldToTheirBound) {
  for (const rdna::OpcodeInfo& row : rdna::all_opcodes()) {
    const auto bound = interp::approximation_ulps(row.opcode);
    if (!bound) continue;
    const Score within = score_sweeps(row.mnemonic, 4, approximate<0>, interp::Unpinned);
    EXPECT_EQ(within.wrong, 0U) << row.mnemonic;
    EXPECT_GE(within.allowed, *bound < 1 ? 0 : 3 * within.unexplained + 1) << row.mnemonic;
    EXPECT_GT(score_sweeps(row.mnemonic, 4, approximate<1>, interp::Unpinned).wrong, 0U) << row.mnemonic;
  }
}

TEST(Deviations, EachKindAllowsItselfAndNoOther) {
  constexpr std::string_view opcodes = "v_mul_f* v_pk_add_f16 v_rcp_f32 v_cvt_f16_f32";
  for (const Bend& bend : bends) {
    for (const Bend& allowed : bends) {
      const Score score = score_sweeps(opcodes, 3, bend.function, allowed.kind);
      EXPECT_EQ(score.wrong == 0, bend.kind == allowed.kind) << bend.kind << " under " << allowed.kind;
    }
  }
}

TEST(Deviations, NothingComputedFromThemIsAFalseAlarm) {
  for (const Bend& bend : bends) {
    Score score;
    for (std::uint64_t n = 0; n < 150; ++n) {
      Choices choices = Choices::for_case(bend.kind, n);
      score.add(generate_program(choices), bend.function, bend.kind);
      ASSERT_EQ(score.wrong, 0U) << "program " << n << " under " << bend.kind;
    }
    EXPECT_GT(score.allowed + score.unexplained, 0U) << bend.kind;
  }
}

// Compares the truth with itself, after the first outputs of lane 0 are replaced.
Comparison with_outputs(std::string_view body, Row row, unsigned kinds, const Words& outputs) {
  const ProgramCase program = *probe_from_rows(body, {&row, 1}, {});
  const Truth truth = truth_with(program, kinds);
  Memory memory = truth.outcomes[0].memory;
  for (std::size_t i = 0; i < outputs.size(); ++i) store(memory[probe_output_region], 4 * i, outputs[i]);
  return compare_result(program, truth, 0, memory);
}

TEST(Deviations, ANanMustStayOneAndANumberToo) {
  const auto sum = [](std::uint32_t a, std::uint32_t result) {
    return with_outputs("v_add_f32 v10, v4, v5", {a, 0x3f800000}, interp::NanPayload, {result});
  };
  EXPECT_TRUE(sum(0x7fc00001, 0xff800002).deviates);
  EXPECT_TRUE(sum(0x7fc00001, 0x7f800000).wrong);
  EXPECT_TRUE(sum(0x3f800000, 0x7fc00000).wrong);
  EXPECT_TRUE(with_outputs("v_mov_b32 v10, v4", {0x7fc00001}, interp::NanPayload, {0x7fc00000}).wrong);
}

TEST(Deviations, FollowAResultThroughMemoryAndArithmetic) {
  constexpr std::string_view body =
      "v_rcp_f32 v30, v4\nv_lshlrev_b32 v31, 2, v0\nds_write_b32 v31, v30\nds_read_b32 v10, v31\ns_waitcnt lgkmcnt(0)\n"
      "v_add_f32 v11, v10, v10\nv_mov_b32 v12, 7";
  const auto run = [&](const Words& outputs) { return with_outputs(body, {0x3f800000}, interp::Unpinned, outputs); };
  const Comparison within = run({0x3f7fffff, 0x3fffffff});
  EXPECT_TRUE(within.deviates && !within.wrong && within.unexplained.empty());
  EXPECT_TRUE(run({0x3f7ffffe}).wrong);
  EXPECT_TRUE(run({0x3f800000, 0x40000002}).wrong);
  EXPECT_EQ(run({0x3f7fffff, 0x3fffffff, 6}).wrong.value_or(WordDifference{}).offset, 8U);
}

TEST(Deviations, ZerosAndInfinitiesOfApproximationsAreExact) {
  EXPECT_TRUE(with_outputs("v_rcp_f32 v10, v4", {0}, interp::Unpinned, {0x7f7fffff}).wrong);
  EXPECT_TRUE(with_outputs("v_sqrt_f32 v10, v4", {0}, interp::Unpinned, {1}).wrong);
  EXPECT_TRUE(with_outputs("v_sqrt_f32 v10, v4", {0xbf800000}, interp::Unpinned, {0x7fc00000}).wrong);
}

TEST(Deviations, HalvesMayRoundTheOtherWayOnlyNearATie) {
  // 1 / 0x3bff lies 0.0002 steps above the middle between 0x3c00 and 0x3c01; 1 / 3 is a sixth of a step off a middle.
  EXPECT_TRUE(with_outputs("v_rcp_f16 v10, v4", {0x3bff}, interp::Unpinned, {0x3c00}).deviates);
  EXPECT_TRUE(with_outputs("v_rcp_f16 v10, v4", {0x4200}, interp::Unpinned, {0x3556}).wrong);
}

TEST(Deviations, OnlyABranchThatTheyCouldTurnLeavesARunUndecided) {
  constexpr std::string_view body =
      "v_rcp_f32 v30, v4\nv_cmp_gt_f32 vcc_lo, v5, v30\ns_cbranch_vccz 1\nv_mov_b32 v10, 1";
  EXPECT_TRUE(with_outputs(body, {0x3f800000, 0x40000000}, interp::Unpinned, {0}).wrong);
  const Comparison close = with_outputs(body, {0x3f800000, 0x3f800000}, interp::Unpinned, {1});
  EXPECT_TRUE(!close.wrong && !close.unexplained.empty());
}

TEST(Deviations, ADenormalMayBeComparedAsZeroAndStillPassedOn) {
  EXPECT_TRUE(with_outputs("v_cubesc_f32 v10, v4, v5, v6", {0x80400000}, interp::Unpinned, {0x80400000}).deviates);
  EXPECT_TRUE(with_outputs("v_min_f32 v10, v4, v5", {1, 2}, interp::Denormals, {2}).deviates);
  EXPECT_TRUE(with_outputs("v_min_f32 v10, v4, v5", {1, 2}, interp::Unpinned, {2}).wrong);
  EXPECT_TRUE(with_outputs("v_min_f32 v10, v4, v5", {1, 0xbf800000}, interp::Denormals, {1}).wrong);
  EXPECT_TRUE(with_outputs("v_trunc_f32 v10, v4", {1}, interp::Denormals, {1}).wrong);
}

TEST(Deviations, AMisalignedAccessMayLoseItsLowAddressBits) {
  const auto is_wrong = [](std::string_view access, unsigned kinds, const Words& outputs) {
    const std::string body =
        fmt::format("v_lshlrev_b32 v31, 4, v0\nds_write_b128 v31, v[4:7]\n{}\ns_waitcnt lgkmcnt(0)", access);
    return with_outputs(body, {0x04030201, 0x08070605, 9}, kinds, outputs).wrong.has_value();
  };
  constexpr std::string_view load = "ds_read_b32 v10, v31 offset:1";
  EXPECT_FALSE(is_wrong(load, interp::Unpinned, {0x04030201}));
  EXPECT_TRUE(is_wrong(load, interp::Unpinned, {0x08070605}));
  EXPECT_TRUE(is_wrong(load, interp::NanPayload, {0x04030201}));
  EXPECT_TRUE(is_wrong("ds_read_b32 v10, v31 offset:4", interp::Unpinned, {0x04030201}));
  constexpr std::string_view store = "ds_write_b32 v31, v6 offset:3\nds_read_b96 v[10:12], v31";
  EXPECT_FALSE(is_wrong(store, interp::Unpinned, {9, 0x08070605}));
  EXPECT_TRUE(is_wrong(store, interp::Unpinned, {9, 0x09070605}));
  EXPECT_TRUE(is_wrong(store, interp::NanPayload, {9, 0x08070605}));
}

TEST(Deviations, ReachFloatAtomics) {
  constexpr std::string_view body =
      "v_lshlrev_b32 v31, 2, v0\nds_write_b32 v31, v4\nds_add_f32 v31, v5\nds_read_b32 v10, v31\ns_waitcnt lgkmcnt(0)";
  EXPECT_TRUE(with_outputs(body, {0x7fc00001, 0}, interp::NanPayload, {0xffc00000}).deviates);
  EXPECT_TRUE(with_outputs(body, {0x7fc00001, 0}, interp::ZeroSign, {0xffc00000}).wrong);
  EXPECT_TRUE(with_outputs(body, {0x100, 0x100}, interp::Denormals, {0x200}).deviates);
  EXPECT_TRUE(with_outputs(body, {0x100, 0x100}, interp::Denormals, {0x201}).wrong);
}

TEST(Deviations, AFormattedStoreMayRoundEitherWayUnlessItIsExact) {
  const interp::Channel unorm{8, interp::NumberType::Unorm};
  EXPECT_EQ(interp::leeway_in_encoding(interp::Unpinned, unorm, 0x3e800000, 32), 63U ^ 64U);
  EXPECT_EQ(interp::leeway_in_encoding(interp::Unpinned, unorm, 0x3f800000, 32), 0U);
  EXPECT_EQ(interp::leeway_in_encoding(interp::NanPayload, unorm, 0x3e800000, 32), 0U);
}

TEST(Deviations, OnlyARayThatGrazesIsACloseCall) {
  constexpr u64 one = 0x3f800000;
  constexpr u64 two = 0x40000000;
  constexpr u64 four = 0x40800000;
  constexpr u64 eight = 0x41000000;
  const auto along_z = [&](u64 x) { return interp::bvh::Ray{eight, {x, one, 0}, {0, 0, one}, {eight, eight, one}}; };
  const std::array<interp::bvh::Vector, 3> triangle{{{0, 0, one}, {four, 0, one}, {0, four, one}}};
  EXPECT_FALSE(is_close_call(along_z(one), triangle));
  EXPECT_FALSE(is_close_call(along_z(eight), triangle));
  EXPECT_TRUE(is_close_call(along_z(0x40400000), triangle));

  const interp::bvh::Box box{0, {0, 0, one}, {four, four, two}};
  const std::array boxes{box, box, box, box};
  interp::bvh::Ray ray = along_z(one);
  EXPECT_FALSE(is_close_call(ray, boxes, 0, false));
  EXPECT_TRUE(is_close_call(ray, boxes, 0, true));
  ray.extent = one;
  EXPECT_TRUE(is_close_call(ray, boxes, 0, false));
}

}  // namespace
}  // namespace lockstep::fuzz
