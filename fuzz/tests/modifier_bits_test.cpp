// Programs have only the modifiers that an assembler would write. Mutants have any, but reach a given one too seldom.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fuzz/mutators/listing.hpp"
#include "fuzz/programs/opcode_families.hpp"
#include "fuzz/sweeps/sweep.hpp"
#include "oracles/checks/execution.hpp"
#include "oracles/interpreter/interpreter.hpp"
#include "oracles/machine/machine.hpp"
#include "recompiler/compile.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Instruction;
using testing::HasSubstr;

struct Bit {
  const char* name;
  std::uint8_t Instruction::* field;
  unsigned index;
};

std::vector<Bit> modifier_bits() {
  std::vector<Bit> bits{{"op_sel", &Instruction::op_sel, 3}, {"omod", &Instruction::omod, 0}};
  for (const unsigned source : {0, 1, 2}) {
    bits.insert(bits.end(), {{"abs", &Instruction::abs, source},
                             {"neg", &Instruction::neg, source},
                             {"neg_hi", &Instruction::neg_hi, source},
                             {"op_sel", &Instruction::op_sel, source},
                             {"op_sel_hi", &Instruction::op_sel_hi, source}});
  }
  return bits;
}

// A sweep with one bit of its instruction flipped; nothing if the long encoding has no such bit.
std::optional<ProgramCase> sweep_with(rdna::Opcode opcode, const Bit& bit) {
  const Repertoire plain{.wave_size = 32, .most_threads = 32, .modifiers = false, .sdwa = false, .dpp = false};
  Sweep sweep = numbered_sweep(opcode, 1, 0, plain);
  Listing listing{sweep.program.shader.code};
  std::size_t line = 0;
  for (std::size_t word = 0; word < sweep.instruction; ++line) word += listing[line].words.size();
  Instruction changed = listing[line].instruction.value_or(Instruction{});
  if (changed.encoding != rdna::Format::Vop3p) changed.encoding = rdna::Format::Vop3;
  changed.*bit.field ^= 1U << bit.index;
  if (!listing.replace(line, changed)) return std::nullopt;
  sweep.program.shader.code = listing.code();
  return std::move(sweep.program);
}

TEST(ModifierBits, EachIsRefusedOrMeansTheSameToBothSides) {
  const std::unique_ptr<Host> machine = *machine::open_machine({});
  const std::vector<rdna::Opcode> opcodes = *swept_opcodes("v_*");
  unsigned compared = 0;
  for (const rdna::Opcode opcode : opcodes) {
    for (const Bit& bit : modifier_bits()) {
      const std::optional<ProgramCase> program = sweep_with(opcode, bit);
      if (!program) continue;
      const Verdict verdict = check_execution(*program, *machine);
      EXPECT_FALSE(verdict.is_mismatch()) << rdna::info(opcode).mnemonic << " " << bit.name << "[" << bit.index << "]";
      compared += verdict.agrees() ? 1 : 0;
    }
  }
  EXPECT_GT(compared, opcodes.size());
}

TEST(ModifierBits, BothSidesRefuseThemOnAnAccumulator) {
  const std::vector<rdna::Opcode> opcodes = *opcodes_named("v_mac_f32 v_mac_legacy_f32 v_fmac_f32 v_fmac_f16");
  for (const rdna::Opcode opcode : opcodes) {
    for (const Bit& bit : {Bit{"abs", &Instruction::abs, 2}, Bit{"neg", &Instruction::neg, 2}}) {
      SCOPED_TRACE(fmt::format("{} {}", rdna::info(opcode).mnemonic, bit.name));
      const ProgramCase program = sweep_with(opcode, bit).value_or(ProgramCase{});
      ASSERT_FALSE(program.inputs.empty());
      const auto compiled = compile(program.shader, {});
      ASSERT_FALSE(compiled);
      EXPECT_THAT(compiled.error().message, HasSubstr("accumulator"));
      const interp::Outcome outcome = interp::run(program.shader, initial_memory(program.shader, program.inputs[0]));
      EXPECT_THAT(outcome.reason, HasSubstr("accumulator"));
    }
  }
}

}  // namespace
}  // namespace lockstep::fuzz
