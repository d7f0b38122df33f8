#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fuzz/program_generator.hpp"
#include "fuzz/reduce/signature.hpp"
#include "lab/campaign/leads.hpp"
#include "lab/campaign/sieve.hpp"
#include "lab/check/program_batches.hpp"
#include "lab/reduce/hasty_reduction.hpp"
#include "lab/reduce/noted_check.hpp"
#include "oracles/checks/sound_ir.hpp"
#include "oracles/machine/machine.hpp"
#include "recompiler/cfg/dominators.hpp"
#include "recompiler/rdna/assembly.hpp"

namespace lockstep::lab {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::Optional;
using Standing = Sifted::Standing;

// Stores v1 after the body.
ProgramCase program_of(const std::string& body) {
  ProgramCase program{.inputs = {{.contents = {{}}}}, .finding = FindingNote{"execution"}};
  program.shader.regions = {{"out", 0x1000, 4}};
  program.shader.launch.wave_size = 32;
  program.shader.launch.threads = {1, 1, 1};
  program.shader.code = *rdna::assemble("v_mov_b32 v1, 1\nv_mov_b32 v2, 0x1000\nv_mov_b32 v3, 0\n" + body +
                                            "\nglobal_store_dword v[2:3], v1, off\ns_endpgm",
                                        32);
  return program;
}

// The product loses a bit unless it is fused.
Sifted sift_fused_mad(const Suspects& suspects) {
  const auto workbench = *Workbench::open({.subject = "fault:mad-fused"}, nullptr);
  const ProgramCase program =
      program_of("v_mov_b32 v4, 0x3f800001\nv_xor_b32 v5, v4, v2\nv_mov_b32 v6, 0xbf800002\nv_mad_f32 v1, v4, v4, v6");
  Failure failure{{"generated: execution", workbench->judge(program, {})}};
  EXPECT_EQ(failure.judgement.verdict.signature, "wrong-result");
  failure.judgement.case_file = case_text(program);
  return sift(failure, suspects, *workbench);
}

TEST(Sieve, AFindingExplainsOnlyWhatPassesWithoutItsInstructions) {
  const Sifted guilty = sift_fused_mad({.alike = {"wrong-result: v_rcp_f32", "wrong-result: v_mad_f32"}});
  EXPECT_EQ(guilty.standing, Standing::Explained);
  EXPECT_EQ(guilty.suspect, "wrong-result: v_mad_f32");

  const Sifted innocent = sift_fused_mad({.alike = {"wrong-result: v_xor_b32"}});
  EXPECT_EQ(innocent.standing, Standing::Unexplained);
  EXPECT_THAT(innocent.case_file, HasSubstr("v_mad_f32"));
  EXPECT_THAT(innocent.case_file, Not(HasSubstr("v_xor_b32")));
}

TEST(Sieve, AFindingInTheFrameOrWithoutInstructionsExplainsNothing) {
  EXPECT_EQ(sift_fused_mad({.alike = {"wrong-result: global_store_dword"}, .common = {"global_store_dword"}}).standing,
            Standing::Doubtful);
  EXPECT_EQ(sift_fused_mad({.alike = {"wrong-result"}}).standing, Standing::Doubtful);
  EXPECT_EQ(sift_fused_mad({.alike = {"wrong-result: loop", "wrong-result: dpp"}}).standing, Standing::Unexplained);
}

TEST(Sieve, APlainOperationWithAModifierStandsForItsType) {
  const fuzz::shrink::Listing code = fuzz::shrink::list_code(
      *rdna::assemble("v_sqrt_f32 v0, v1 clamp\nv_sqrt_f32 v0, v1\nv_sub_nc_u32 v0, v1, v2 clamp", 32));
  const fuzz::shrink::Named named{code, Verdict::mismatch("wrong-result", "")};
  EXPECT_THAT(named.lines("wrong-result: v_add_f32 clamp"), Optional(ElementsAre(0)));
  EXPECT_THAT(named.lines("wrong-result: v_sqrt_f32"), Optional(ElementsAre(0, 1)));
  EXPECT_FALSE(named.lines("wrong-result: v_add_f32"));
  EXPECT_FALSE(named.lines("wrong-result: v_sqrt_f32 omod"));
}

// Every second brings leads of a fault with endless signatures and of one that is stored, and a few bring a rare one.
TEST(Leads, RareFaultsAreReducedAndTheSearchKeepsItsTime) {
  constexpr double reduction = 5;
  Leads leads{1};
  std::map<std::string, int> reduced;
  double now = 0;
  int searched = 0;
  while (now < 1200) {
    if (const std::optional<Lead> lead = leads.take(now, true)) {
      ++reduced[lead->family];
      leads.charge(*lead, reduction, lead->family != "stored");
      now += reduction;
      continue;
    }
    ++now;
    leads.add({.group = "sweeps", .family = "wide"});
    leads.add({.group = "programs", .family = "stored"});
    if (++searched % 20 == 0 && searched <= 600)
      leads.add({.group = "sweeps", .family = fmt::format("rare {}", searched)});
  }
  EXPECT_EQ(reduced.size(), 2 + 30);
  EXPECT_LE(reduced["stored"], 13);
  EXPECT_GT(searched, 600);
}

class Haste : public testing::Test {
 protected:
  std::unique_ptr<Subject> subject_ = builtin_subject();
  std::unique_ptr<Host> machine_ = *machine::open_machine({.subgroup_size = 8});
  Bench bench_{*subject_, *machine_};
};

TEST_F(Haste, RightModulesAreNotEvenSuspected) {
  Bench hasty = in_haste(bench_);
  for (std::uint64_t index = 0; index < 60; ++index) {
    fuzz::Choices choices = fuzz::Choices::for_case(3, index);
    ProgramCase program = fuzz::generate_program(choices);
    program.finding = FindingNote{"execution", "wrong-result"};
    EXPECT_FALSE(run_noted_check(program, hasty).is_mismatch()) << index;
  }
}

// Compiles a loop of so many turns, whatever it is given. The result is right for program_of("").
class Dawdler final : public Subject {
 public:
  explicit Dawdler(std::uint32_t turns)
      : program_(program_of(fmt::format("s_mov_b32 s4, {}\nagain: s_sub_u32 s4, s4, 1\ns_cbranch_scc0 again", turns))) {
  }

  [[nodiscard]] std::string name() const override { return "dawdler"; }
  Result<CompiledShader> compile(const Shader&, const Target& target) override {
    return lockstep::compile(program_.shader, {.target = target});
  }

 private:
  ProgramCase program_;
};

TEST_F(Haste, OnlyAHangThatTheWholeFuelConfirmsIsReduced) {
  const std::unique_ptr<Host> machine = *machine::open_machine({.fuel = 2'000'000});
  const AnyCase test = program_of("");
  const fuzz::ReduceOptions options{.checks = 0, .isolation = std::nullopt};

  Dawdler slow{10'000};
  Bench hasty = in_haste({slow, *machine});
  EXPECT_EQ(run_noted_check(test, hasty).signature, "hang");
  EXPECT_FALSE(reduce_hastily(test, run_noted_check, {slow, *machine}, options));

  Dawdler endless{~0U};
  const auto reduced = reduce_hastily(test, run_noted_check, {endless, *machine}, options);
  ASSERT_TRUE(reduced);
  EXPECT_EQ(reduced->verdict.signature, "hang");
}

TEST(Listings, FoldOnlyRunsOfClearedRegisters) {
  const std::string text =
      program_listing(program_of("v_mov_b32 v7, 0\nv_mov_b32 v9, 0\nv_not_b32 v1, 0\nv_mov_b32 v8, 0").shader);
  EXPECT_THAT(text, HasSubstr("0x000c  ; v_mov_b32 of 0 to each of v3 v7 v9\n0x0018  v_not_b32"));
  EXPECT_THAT(text, HasSubstr("v8, 0\n"));
}

// As if the blocks stood in a row, so that a value is reused in the other arm of a branch.
cfg::DominatorTree chained_dominators(const cfg::Graph& graph, Fault fault) {
  cfg::Graph chain{std::vector<std::vector<std::uint32_t>>(graph.size())};
  const std::vector<std::uint32_t> order = graph.reverse_post_order();
  for (std::size_t i = 1; i < order.size(); ++i) chain.successors[order[i - 1]] = {order[i]};
  return cfg::dominators(chain, fault);
}

TEST(SoundIr, AgreesOnOurRecompilerAndNamesAPassThatBreaksTheRules) {
  const Shader shader = program_of(
                            "v_readfirstlane_b32 s4, v0\ns_cmp_eq_u32 s4, 0\ns_cbranch_scc0 other\nv_mul_lo_u32 v1, "
                            "v0, v0\ns_branch join\n"
                            "other: v_mul_lo_u32 v1, v0, v0\njoin:")
                            .shader;
  CompileOptions options{.target = *find_target("portable")};
  EXPECT_TRUE(check_sound_ir(shader, options).agrees());
  options.algorithms.dominators = chained_dominators;
  const Verdict broken = check_sound_ir(shader, options);
  EXPECT_TRUE(broken.is_mismatch());
  EXPECT_THAT(broken.explanation, HasSubstr("after "));
}

TEST(Signatures, NameOnlyTheUnitOfAnAccessOutOfBounds) {
  using fuzz::shrink::Named;
  const auto code = [](const char* text) { return fuzz::shrink::list_code(*rdna::assemble(text, 32)); };
  const Verdict outside = Verdict::mismatch("undefined-behaviour", "machine: out-of-bounds: OpLoad reads variable %1");
  const std::string signature = fuzz::shrink::signature_of(outside, code("ds_read_b32 v0, v1"));
  EXPECT_EQ(signature, "undefined-behaviour: out-of-bounds ds");

  const fuzz::shrink::Listing other = code("v_not_b32 v0, v1\nds_write_b64 v0, v[2:3]");
  EXPECT_THAT(Named(other, outside).lines(signature), Optional(ElementsAre(1)));
  EXPECT_FALSE(Named(other, Verdict::mismatch("undefined-behaviour", "machine: race: OpLoad")).lines(signature));
}

TEST(Signatures, NameTheScaffoldingOfControlFlowOnlyAsMasks) {
  const auto signature = [](const std::string& body) {
    return fuzz::shrink::signature_of(Verdict::mismatch("wrong-result", ""),
                                      fuzz::shrink::list_code(*rdna::assemble(body, 32)));
  };
  EXPECT_EQ(signature("top: v_cmp_gt_i32 vcc_lo, v0, v1\ns_xor_b32 vcc_lo, vcc_lo, s0\ns_cbranch_vccz top"),
            "wrong-result: loop masks");
  EXPECT_EQ(signature("top: s_cmp_eq_i32 s0, 0\ns_cbranch_scc0 top"), "wrong-result: loop");
  EXPECT_EQ(signature("v_cmp_gt_i32 vcc_lo, v0, v1"), "wrong-result: v_cmp_i32");
}

}  // namespace
}  // namespace lockstep::lab
