// The stand-ins here only read the program, and say whether they would take it.
#include <algorithm>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fuzz/mutators/mutate.hpp"
#include "fuzz/probing/features.hpp"
#include "fuzz/probing/learn.hpp"
#include "fuzz/program_generator.hpp"
#include "fuzz/programs/code_writer.hpp"
#include "fuzz/programs/opcode_families.hpp"
#include "fuzz/sweeps/sweep.hpp"
#include "oracles/interpreter/interpreter.hpp"
#include "recompiler/rdna/codec.hpp"

namespace lockstep::fuzz {
namespace {

using enum rdna::Opcode;
using rdna::Instruction;

bool holds(const ProgramCase& program, const std::function<bool(const Instruction&)>& is_such) {
  return std::ranges::any_of(rdna::instructions_in(program.shader.code), is_such);
}

bool holds(const ProgramCase& program, rdna::Opcode opcode) {
  return holds(program, [&](const Instruction& each) { return each.opcode == opcode; });
}

bool is_beyond_portable(const Instruction& each) {
  static const std::vector<rdna::Opcode> lacking = *opcodes_named(
      "global_* flat_* scratch_* *_f64 *16 ds_*64 ds_*128 s_load_* s_set* s_call_b64 v_xad_u32 v_lshl_add_u32 "
      "v_cmpx_* s_cbranch_vccnz s_cmp_ge_*");
  const bool builds_descriptor = each.encoding == rdna::Format::Mubuf && each.memory.base >= 16;
  const bool is_logic_on_data = each.opcode == s_and_b64 && each.dst >= 16 && each.dst < 22;
  return std::ranges::count(lacking, each.opcode) > 0 || builds_descriptor || is_logic_on_data ||
         (each.clamp && each.opcode == v_add_nc_u32) ||
         (each.extension != rdna::Extension::None && each.opcode != v_mov_b32);
}

// About what a real recompiler takes.
Verdict portable(const ProgramCase& program, Depth) {
  const Launch& launch = program.shader.launch;
  const auto uses_buffer = [](const Instruction& each) { return each.encoding == rdna::Format::Mubuf; };
  const bool fits = launch.wave_size == 64 && launch.threads_per_group() <= 256 && launch.mode == FloatMode{} &&
                    std::ranges::count_if(rdna::instructions_in(program.shader.code), uses_buffer) <= 16;
  return fits && !holds(program, is_beyond_portable) ? Verdict::agree() : Verdict::unsupported("it");
}

const Learned& portable_learned() {
  static const Learned learned = learn_repertoire(portable);
  return learned;
}

TEST(Sift, FindsEachRefusalWithFewQuestions) {
  unsigned questions = 0;
  const auto answers = sift(1000, [&](std::size_t first, std::size_t end) {
    ++questions;
    if (first <= 700 && 700 < end) return Answer::Failed;
    return (first <= 333 && 333 < end) || end == 1000 ? Answer::Refused : Answer::Accepted;
  });
  EXPECT_EQ(std::ranges::count(answers, Answer::Accepted), 997);
  EXPECT_EQ(std::tuple(answers[333], answers[700], answers[999]),
            std::tuple(Answer::Refused, Answer::Failed, Answer::Refused));
  EXPECT_LT(questions, 160U);
}

TEST(Probing, ASubjectThatTakesEverythingGetsTheUsualCases) {
  const Learned learned = learn_repertoire([](const ProgramCase&, Depth) { return Verdict::agree(); });
  EXPECT_TRUE(learned.repertoire == Repertoire{});
  EXPECT_LT(learned.questions, 1500U);
}

TEST(Probing, EverySampleOfCallsHasACall) {
  const auto features = body_features();
  const Feature& calls = *std::ranges::find(features, &Repertoire::calls, &Feature::flag);
  const std::vector<ProgramCase> samples = samples_of(calls, {.calls = false}, 200);
  EXPECT_EQ(samples.size(), 200U);
  for (const ProgramCase& sample : samples) EXPECT_TRUE(holds(sample, s_setpc_b64));
}

TEST(Probing, LearnsOpcodesFormsFeaturesAndLimits) {
  const Repertoire& allowed = portable_learned().repertoire;
  EXPECT_TRUE(allowed.has(v_fma_f32) && allowed.has(ds_read_b32) && allowed.has(buffer_atomic_add));
  EXPECT_FALSE(allowed.has(v_add_f64) || allowed.has(global_load_dword) || allowed.has(v_xad_u32));
  EXPECT_TRUE(!allowed.has(s_and_b64) && allowed.may_occur(s_and_b64));
  EXPECT_FALSE(allowed.admits(Instruction{.opcode = v_add_nc_u32, .clamp = true}));
  EXPECT_TRUE(allowed.admits(Instruction{.opcode = v_sub_nc_u32, .clamp = true}));
  EXPECT_TRUE(allowed.divergent_loops && allowed.lds && allowed.scalars_by_descriptor && allowed.partial_waves);
  EXPECT_FALSE(allowed.built_descriptors || allowed.ieee_mode || allowed.calls || allowed.global_frame);
  EXPECT_EQ(std::tuple(allowed.wave_size, allowed.most_threads, allowed.most_memory_instructions),
            std::tuple(64U, 256U, 16U));
  EXPECT_TRUE(portable_learned().failures.empty());
}

TEST(Probing, MostCasesAreThenAcceptedAndAFewGoBeyond) {
  constexpr unsigned count = 300;
  unsigned programs = 0;
  unsigned mutants = 0;
  unsigned beyond = 0;
  for (std::uint64_t index = 0; index < count; ++index) {
    const Repertoire allowed = repertoire_for_case(portable_learned(), 1, index);
    Choices choices = Choices::for_case(1, index);
    const ProgramCase program = generate_program(choices, allowed);
    const bool accepted = portable(program, {}).agrees();
    programs += accepted ? 1 : 0;
    beyond += !accepted && allowed != portable_learned().repertoire ? 1 : 0;
    mutants += portable(mutate(program, choices, {}, allowed), {}).agrees() ? 1 : 0;
  }
  EXPECT_GE(programs, count * 88 / 100);
  EXPECT_GE(mutants, count * 80 / 100);
  EXPECT_GE(beyond, 3U);
}

TEST(Probing, SweepsOfAcceptedOpcodesAreAcceptedAndEnd) {
  const Repertoire& allowed = portable_learned().repertoire;
  for (const OpcodeFamily& family : opcode_families()) {
    for (const rdna::Opcode opcode : {family.opcodes.front(), family.opcodes.back()}) {
      if (!allowed.has(opcode)) continue;
      const ProgramCase sweep = numbered_sweep(opcode, 1, 0, allowed).program;
      EXPECT_TRUE(portable(sweep, {}).agrees() && holds(sweep, opcode)) << sweep.name;
      const interp::Outcome outcome = interp::run(sweep.shader, initial_memory(sweep.shader, sweep.inputs[0]));
      EXPECT_EQ(outcome.ending, interp::Ending::Finished) << sweep.name << outcome.reason;
    }
  }
}

TEST(Probing, WhatASubjectFailsOnIsKeptAsAFinding) {
  unsigned questions = 0;
  const Learned learned = learn_repertoire(
      [&](const ProgramCase& program, Depth depth) {
        if (holds(program, v_bfi_b32)) return Verdict::mismatch("crash", "");
        if (holds(program, v_sad_u8)) return Verdict::mismatch("compile-hang", "");
        if (depth == Depth::Run && program.shader.launch.group_size_word) return Verdict::mismatch("wrong-result", "");
        return ++questions == 1 ? Verdict::mismatch("flood", "only once") : Verdict::agree();
      },
      {v_mul_f32});
  std::vector<std::string> failures;
  for (const auto& [program, verdict] : learned.failures) failures.push_back(program.name + " " + verdict.signature);
  EXPECT_THAT(failures, testing::UnorderedElementsAre("probe-64-threads flood", "probe-group-size-word wrong-result",
                                                      "probe-v_bfi_b32 crash", "probe-v_sad_u8 compile-hang"));
  EXPECT_THAT(learned.repertoire.refused, testing::UnorderedElementsAre(v_bfi_b32, v_sad_u8, v_mul_f32));
  EXPECT_FALSE(learned.repertoire.group_size_word || learned.repertoire.wave_size);
  for (std::uint64_t index = 0; index < 200; ++index) {
    Choices choices = Choices::for_case(1, index);
    EXPECT_FALSE(holds(generate_program(choices, repertoire_for_case(learned, 1, index)), v_mul_f32)) << index;
  }
}

TEST(Probing, StopsAskingASubjectThatKeepsHanging) {
  for (const char* const patterns : {"*", "v_*_f32"}) {
    unsigned hangs = 0;
    const Learned learned = learn_repertoire([&](const ProgramCase& program, Depth) {
      if (!holds(program, [&](const Instruction& each) { return is_named(rdna::info(each.opcode), patterns); })) {
        return Verdict::agree();
      }
      ++hangs;
      return Verdict::mismatch("compile-hang", "");
    });
    EXPECT_LE(hangs, 4U);
    EXPECT_FALSE(learned.failures.empty());
    EXPECT_TRUE(learned.repertoire.has(v_cubeid_f32));
  }
}

}  // namespace
}  // namespace lockstep::fuzz
