#include "fuzz/reduce/reduce.hpp"

#include <algorithm>
#include <cstdlib>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fuzz/pairs/pair.hpp"
#include "fuzz/program_generator.hpp"
#include "fuzz/programs/code_writer.hpp"
#include "fuzz/reduce/frame.hpp"
#include "fuzz/reduce/lane_masks.hpp"
#include "fuzz/reduce/listing.hpp"
#include "fuzz/reduce/reduce_request.hpp"
#include "fuzz/reduce/signature.hpp"
#include "fuzz/sweeps/sweep.hpp"
#include "oracles/case/probe.hpp"
#include "oracles/checks/execution.hpp"
#include "oracles/machine/machine.hpp"
#include "recompiler/faults.hpp"

namespace lockstep::fuzz {
namespace {

using enum rdna::Opcode;
using testing::HasSubstr;

ProgramCase generated(std::uint64_t number) {
  Choices choices = Choices::for_case(1, number);
  return generate_program(choices);
}

bool contains(const Words& code, rdna::Opcode opcode) {
  return std::ranges::any_of(shrink::list_code(code), [&](const shrink::Line& line) { return line.is(opcode); });
}

ProgramCase generated_with(rdna::Opcode opcode) { return numbered_sweep(opcode, 1, 0).program; }

Verdict wrong_if(bool condition) { return condition ? Verdict::mismatch("wrong-result", "") : Verdict::agree(); }

// Inputs on which a fused v_mad_f32 gives another result, behind other work and under modifiers.
ProgramCase buried_mad(std::string_view mad) {
  const std::vector<Row> rows{{1, 2, 3, 4}, {0x3f800001, 0x3f800001, 0x3f800002, 7}, {5, 6, 7, 8}};
  return *probe_from_rows(fmt::format(R"(
      v_xor_b32 v30, v4, v7
      v_xor_b32 v30, v30, v7
      v_xor_b32 v31, 0x80000000, v6
      s_mov_b32 s20, 3
    again:
      {}
      v_add_nc_u32 v10, v10, v31
      s_sub_u32 s20, s20, 1
      s_cmp_lg_u32 s20, 0
      s_cbranch_scc1 again
      v_mul_lo_u32 v11, v10, v7)",
                                      mad),
                          rows, {});
}

class ReduceProgram : public testing::Test {
 protected:
  std::unique_ptr<Host> host_ = *machine::open_machine({});
  std::unique_ptr<Subject> faulty_ = *open_subject("fault:mad-fused");
  ProgramCheck check_ = [this](const ProgramCase& program) {
    return check_execution(program, run_truth(program), *faulty_, *host_);
  };
};

TEST_F(ReduceProgram, EndsInARowProbeOfOneInstruction) {
  const auto reduced = reduce_program(buried_mad("v_mad_f32 v31, v30, v5, -v6"), check_);
  ASSERT_TRUE(reduced) << reduced.error().message;
  EXPECT_EQ(reduced->signature, "wrong-result: v_mad_f32");
  EXPECT_EQ(reduced->instructions, 1);
  EXPECT_TRUE(reduced->finished);
  EXPECT_TRUE(check_(reduced->test).is_mismatch());
  EXPECT_TRUE(check_execution(reduced->test, *host_).agrees());

  const Words& code = reduced->test.shader.code;
  const auto body = std::span{code}.subspan(probe_body_start(), 2);
  EXPECT_EQ(probe_from_body({body.begin(), body.end()}, std::vector<Row>(1), {})->shader, reduced->test.shader);
}

TEST_F(ReduceProgram, SignatureSurvivesSpellingAndAnotherReduction) {
  const auto reduced = reduce_program(buried_mad("v_mac_f32 v31, v30, v5"), check_);
  ASSERT_TRUE(reduced) << reduced.error().message;
  EXPECT_EQ(reduced->signature, "wrong-result: v_mad_f32");
  EXPECT_EQ(reduce_program(reduced->test, check_)->signature, reduced->signature);
  EXPECT_EQ(reduce_program(buried_mad("v_mac_f32 v31, v30, v5"), check_, {.isolation = std::nullopt})->test,
            reduced->test);
}

TEST_F(ReduceProgram, RefusesACaseThatPasses) {
  const auto reduced = reduce_program(buried_mad("v_fma_f32 v31, v30, v5, -v6"), check_);
  ASSERT_FALSE(reduced);
  EXPECT_THAT(reduced.error().message, HasSubstr("does not fail"));
}

TEST_F(ReduceProgram, KeepsToItsBudget) {
  const auto reduced = reduce_program(buried_mad("v_mad_f32 v31, v30, v5, -v6"), check_, {.checks = 3});
  ASSERT_TRUE(reduced);
  EXPECT_LE(reduced->checks, 3);
  EXPECT_FALSE(reduced->finished);
  EXPECT_TRUE(check_(reduced->test).is_mismatch());
}

TEST_F(ReduceProgram, SurvivesACrashAndKeepsTheCaseDefined) {
  const auto reduced = reduce_program(generated_with(s_swappc_b64), [](const ProgramCase& program) {
    if (contains(program.shader.code, s_swappc_b64)) std::_Exit(3);
    return Verdict::agree();
  });
  ASSERT_TRUE(reduced);
  EXPECT_EQ(reduced->signature, "crash: call");
  EXPECT_LE(reduced->instructions, 5);
  EXPECT_EQ(run_truth(reduced->test).outcomes.at(0).ending, interp::Ending::Finished);
}

TEST_F(ReduceProgram, CountsEverythingWhenTheFrameIsToBlame) {
  const auto reduced = reduce_program(
      generated(0), [](const ProgramCase& program) { return wrong_if(contains(program.shader.code, s_endpgm)); });
  ASSERT_TRUE(reduced);
  EXPECT_EQ(reduced->test.shader.code, Words{0xbf810000});
  EXPECT_EQ(reduced->instructions, 1);
}

TEST_F(ReduceProgram, LeavesCodeAloneThatOnlyMissesItsExpectations) {
  ProgramCase program = buried_mad("v_nop");
  program.inputs[0].expected = {{.region = probe_output_region, .words = {0x12345678}}};
  const auto reduced = reduce_program(program, check_);
  ASSERT_TRUE(reduced);
  EXPECT_EQ(reduced->test, program);
}

// The stand-in has a second fault, which a frame that stores VCC as a number would find first.
TEST_F(ReduceProgram, KeepsToTheFaultOfASubjectThatRefusesTheStandardFrame) {
  const auto reduced = reduce_program(
      buried_mad("v_cmp_ne_u32 vcc_lo, 0, v4\n v_mad_f32 v31, v30, v5, -v6"), [&](const ProgramCase& program) {
        const Words& code = program.shader.code;
        if (contains(code, global_store_dword)) return Verdict::unsupported("stores through an address");
        const bool copies_vcc = std::ranges::any_of(shrink::list_code(code), [](const shrink::Line& line) {
          return line.is(v_mov_b32) && line.instruction->src[0] == rdna::operand::vcc_lo;
        });
        return copies_vcc ? wrong_if(true) : check_(program);
      });
  ASSERT_TRUE(reduced) << reduced.error().message;
  EXPECT_EQ(reduced->signature, "wrong-result: v_mad_f32");
  EXPECT_EQ(reduced->instructions, 1);
}

// Fails where a VGPR gets a mask's word, and by `also`. It refuses the standard frame.
ProgramCheck bad_with_masks(std::optional<rdna::Opcode> also = {}) {
  return [also](const ProgramCase& program) {
    const Words& code = program.shader.code;
    if (contains(code, global_store_dword)) return Verdict::unsupported("stores through an address");
    bool made = false;
    for (const shrink::Line& line : shrink::list_code(code)) {
      const rdna::Instruction& in = line.instruction.value();
      made = made || shrink::mask_made_by(in) == 20;
      if (made && in.opcode == v_mov_b32 && in.src[0] == 20) return wrong_if(true);
      if (also && contains(code, *also) && in.opcode == v_cndmask_b32) return wrong_if(true);
    }
    return Verdict::agree();
  };
}

TEST_F(ReduceProgram, TellsAWrongMaskFromAMaskThatIsReadWrongly) {
  const ProgramCase program = buried_mad("v_add_co_u32 v32, s20, v4, v5\n v_mov_b32 v31, s20\n s_mov_b32 s20, 1");
  EXPECT_EQ(reduce_program(program, bad_with_masks())->signature, "wrong-result: v_cmp_u32 v_mov_b32");
  EXPECT_EQ(reduce_program(program, bad_with_masks(v_add_co_u32))->signature,
            "wrong-result: v_add_co_u32 v_cndmask_b32");
}

TEST_F(ReduceProgram, DoesNotTradeAnIntegerFaultForOneOfFloats) {
  const auto reduced = reduce_program(buried_mad("v_and_b32 v31, v4, v5"), [](const ProgramCase& program) {
    const Words& code = program.shader.code;
    return wrong_if(contains(code, v_and_b32) || contains(code, v_add_f32) || contains(code, v_add_f16));
  });
  EXPECT_EQ(reduced->signature, "wrong-result: v_and_b32");
}

TEST_F(ReduceProgram, GivesOneSignatureToAFaultOfAllButTheShortestEncoding) {
  const auto check = [](const ProgramCase& program) {
    return wrong_if(std::ranges::any_of(shrink::list_code(program.shader.code), [](const shrink::Line& line) {
      const rdna::Instruction& in = line.instruction.value();
      return rdna::info(in.opcode).result == rdna::OperandType::F16 && in.encoding != rdna::Format::Vop2;
    }));
  };
  EXPECT_EQ(reduce_program(buried_mad("v_floor_f16 v31, v4"), check)->signature, "wrong-result: v_add_f16");
}

TEST(Signature, OfUndefinedBehaviourNamesItsCause) {
  const auto signature = [](const std::string& report) {
    return shrink::signature_of(Verdict::mismatch("undefined-behaviour", "machine (subgroup 32, ieee): " + report), {});
  };
  const std::string where = " at word 523, in invocation 1 (lane 1) of workgroup (0, 0, 0), ";
  EXPECT_EQ(
      signature(
          "undefined-value: OpStore" + where +
          "stores an undefined value, from OpBitFieldInsert %40 at word 280: a bit field that ends beyond the width"),
      "undefined-behaviour: a bit field that ends beyond the width");
  for (const std::string access : {"OpLoad", "OpStore", "OpAtomicAnd"}) {
    EXPECT_EQ(signature("race: " + access + where + "uses offset 8 of variable %67 with no barrier"),
              "undefined-behaviour: race in workgroup memory");
  }
  EXPECT_EQ(signature("race: OpLoad" + where + "reads offset 8 of set 0, binding 0, element 1 with no barrier"),
            "undefined-behaviour: race in a buffer");
}

TEST(ScalarUses, SeePastAWriteThatABranchSkips) {
  CodeWriter code;
  const std::size_t branch = code.branch_ahead(s_cbranch_scc0);
  code.add_compare(v_cmp_lt_u32, 20, {4, rdna::operand::vgpr(1)});
  code.land(branch);
  code.add(v_cndmask_b32, rdna::operand::vgpr(1), {Source::integer(0), Source::integer(1), 20});
  const shrink::ScalarUses uses = shrink::scalar_uses(shrink::list_code(code.take()), 32);
  EXPECT_EQ(uses.as_mask, shrink::Registers{20});
  EXPECT_EQ(uses.as_number, shrink::Registers{4});
}

// A cleared descriptor is unbound, and what a subject does with that is another matter.
TEST_F(ReduceProgram, LeavesDescriptorsAsTheyAre) {
  const auto reduced = reduce_program(
      buried_mad(R"(s_mov_b64 s[24:25], 0
      s_mov_b32 s26, 0
      s_mov_b32 s27, 0x31016fac
      buffer_load_dword v31, off, s[24:27], 0)"),
      [](const ProgramCase& program) { return wrong_if(contains(program.shader.code, buffer_load_dword)); });
  ASSERT_TRUE(reduced);
  EXPECT_THAT(reduced->test.inputs.at(0).contents.front().words, testing::Contains(0x31016fac));
}

TEST(ModestFrame, LoadsLaneMasksByComparesAndGivesTheSameResults) {
  CodeWriter code;
  code.add(v_mul_u32_u24, rdna::operand::vgpr(1), {Source::integer(0x9e3779), rdna::operand::vgpr(0)});
  code.add(v_bfe_u32, rdna::operand::vgpr(1), {rdna::operand::vgpr(1), Source::integer(16), Source::integer(3)});
  code.add_compare(v_cmp_lt_u32, 20, {Source::integer(3), rdna::operand::vgpr(1)});
  code.add_compare(v_cmp_ne_u32, rdna::operand::vcc_lo, {Source::integer(5), rdna::operand::vgpr(1)});
  code.add(s_mov_b64, rdna::operand::exec_lo, {rdna::operand::vcc_lo});
  code.add(s_not_b64, 22, {20});
  code.add(v_cndmask_b32, rdna::operand::vgpr(1), {Source::integer(8), Source::integer(9), 22});
  shrink::Candidate whole{.base = {.inputs = {{}}}, .body = shrink::list_code(code.take())};
  whole.launch() = {.wave_size = 64, .threads = {100, 1, 1}};
  const Words end{0xbf810000};
  whole.body.push_back(shrink::list_code(end).front());

  const auto framed = [&](shrink::FrameStyle style) {
    shrink::Candidate part = shrink::cut(whole, {.line = 5}, 7, style, {}).value();
    part.frame->outputs = {rdna::operand::vgpr(1)};
    return shrink::build(part).value().program;
  };
  const auto results = [](const ProgramCase& program) {
    const Words table = to_words(run_truth(program).outcomes.at(0).memory.back());
    Words first_column;
    for (std::size_t at = 0; at < table.size(); at += table.size() / 100) first_column.push_back(table[at]);
    return first_column;
  };
  const ProgramCase modest = framed(shrink::FrameStyle::Modest);
  EXPECT_EQ(results(modest), results(framed(shrink::FrameStyle::Standard)));
  EXPECT_THAT(results(modest), testing::IsSupersetOf({5, 8, 9}));
  EXPECT_TRUE(contains(modest.shader.code, v_cmp_ne_u32));
  EXPECT_FALSE(contains(modest.shader.code, global_load_dword));
}

TEST(Listing, AssemblesGeneratedProgramsToTheSameWords) {
  for (std::uint64_t number = 0; number < 200; ++number) {
    const Words code = generated(number).shader.code;
    EXPECT_EQ(assemble(shrink::list_code(code)), code) << number;
  }
}

TEST(Listing, BranchesAndAddressesFollowARemoval) {
  const auto code_with = [](unsigned fillers) {
    CodeWriter code;
    const std::size_t address = code.address_ahead(8);
    const std::size_t branch = code.branch_ahead(s_cbranch_scc0);
    for (unsigned i = 0; i < fillers; ++i) code.add(s_mov_b32, 1, {Source::literal(i)});
    code.land(branch);
    code.branch_back(s_cbranch_scc1, 0);
    code.land_address(address);
    code.add(s_endpgm);
    return code.take();
  };
  EXPECT_EQ(assemble(without(shrink::list_code(code_with(3)), 5, 7)), code_with(1));
}

TEST(ReduceRequest, KeepsOnlyWhatThePredicateNeeds) {
  const auto reduced = reduce_request(
      {.program = {.code = generated_with(v_bfe_i32).shader.code}},
      [](const request::Request& request) { return wrong_if(contains(request.program.code, v_bfe_i32)); });
  ASSERT_TRUE(reduced);
  EXPECT_EQ(reduced->instructions, 1);
  EXPECT_EQ(reduced->signature, "wrong-result: v_bfe_i32");
}

TEST(ReduceCase, ShrinksTheFindingsOfPairs) {
  const std::unique_ptr<Host> host = *machine::open_machine({});
  for (const auto& [name, fault, most] : {std::tuple{"dominators", Fault::DominatorsNoLastPass, 8},
                                          std::tuple{"replace-all-uses", Fault::UsesWrongOrder, 8},
                                          std::tuple{"constant-removal", Fault::ConstantsOneRound, 400}}) {
    const Pair& pair = **find_pair(name);
    const PairBench bench{*host, {.target = host->target(), .fault = fault}};
    std::optional<AnyCase> test;
    for (std::uint64_t number = 0;; ++number) {
      Choices choices = Choices::for_case(1, number);
      if (check_generated(pair, choices, bench, test).verdict.is_mismatch()) break;
    }
    const auto reduced =
        reduce_case(*test, [&](const AnyCase& each) { return pair.check(each, bench).verdict; }, {.checks = 200});
    ASSERT_TRUE(reduced) << name;
    EXPECT_LE(reduced->instructions, most) << name;
    EXPECT_LT(case_text(reduced->test).size(), case_text(*test).size()) << name;
    EXPECT_TRUE(pair.check(reduced->test, bench).verdict.is_mismatch()) << name;
  }
}

}  // namespace
}  // namespace lockstep::fuzz
