#include "fuzz/program_generator.hpp"

#include <algorithm>
#include <set>

#include <gtest/gtest.h>

#include "fuzz/programs/opcode_families.hpp"
#include "oracles/case/case_file.hpp"
#include "oracles/interpreter/interpreter.hpp"
#include "recompiler/compile.hpp"
#include "recompiler/rdna/assembly.hpp"
#include "recompiler/rdna/codec.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::fuzz {
namespace {

ProgramCase program_number(std::uint64_t index) {
  Choices choices = Choices::for_case(1, index);
  return generate_program(choices);
}

std::vector<rdna::Instruction> instructions_of(const Words& code) {
  std::vector<rdna::Instruction> instructions;
  for (std::size_t at = 0; at < code.size(); at += instructions.back().words) {
    instructions.push_back(*rdna::decode(code, at));
  }
  return instructions;
}

void expect_defined_result(const ProgramCase& program) {
  ASSERT_TRUE(validate(program.shader));
  for (const InputSet& input : program.inputs) {
    const interp::Outcome outcome = interp::run(program.shader, initial_memory(program.shader, input));
    ASSERT_EQ(outcome.ending, interp::Ending::Finished) << outcome.reason;
    EXPECT_EQ(outcome.stored_words, program.shader.regions.back().size / 4);
    for (const Words& open : outcome.open) ASSERT_EQ(std::ranges::count(open, 0U), std::ssize(open));
  }
}

TEST(ProgramGenerator, GivesOneCaseForOneSeed) {
  EXPECT_TRUE(program_number(7) == program_number(7));
  EXPECT_NE(program_number(7).shader.code, program_number(8).shader.code);
}

TEST(ProgramGenerator, ProgramsFinishAndLeaveNothingOpen) {
  for (std::uint64_t index = 0; index < 300; ++index) {
    SCOPED_TRACE(index);
    expect_defined_result(program_number(index));
  }
}

TEST(ProgramGenerator, AnyBytesMakeSuchAProgram) {
  for (const std::size_t size : {0, 1, 40, 200, 4000}) {
    for (const std::uint8_t step : {0, 1, 37, 255}) {
      Bytes bytes(size);
      for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<std::uint8_t>(255 + i * step);
      Choices choices{bytes};
      expect_defined_result(generate_program(choices));
    }
  }
}

TEST(ProgramGenerator, ProgramsCompileToValidModules) {
  for (std::uint64_t index = 0; index < 40; ++index) {
    const auto compiled = compile(program_number(index).shader, {});
    ASSERT_TRUE(compiled) << index << ": " << compiled.error().message;
    const Status valid = spirv::validate(compiled->module);
    EXPECT_TRUE(valid) << index << ": " << valid.error().message;
  }
}

// LLVM's assembler knows rules that the encoder does not, such as the limit on scalar sources.
TEST(ProgramGenerator, LlvmAcceptsEveryInstruction) {
  for (std::uint64_t index = 0; index < 100; ++index) {
    const Shader shader = program_number(index).shader;
    Words code;
    for (rdna::Instruction instruction : instructions_of(shader.code)) {
      // LLVM's text cannot give a literal that has an inline form, nor every swizzle pattern.
      instruction.literal = 0x1234;
      if (instruction.opcode == rdna::Opcode::ds_swizzle_b32) instruction.memory.offset = 0x8000;
      ASSERT_TRUE(rdna::encode(instruction, code));
    }
    const auto lines = rdna::disassemble(code, shader.launch.wave_size);
    ASSERT_TRUE(lines) << lines.error().message;
    for (const rdna::AssemblyLine& line : *lines) EXPECT_FALSE(line.text.starts_with(".long")) << index << line.text;
  }
}

TEST(ProgramGenerator, CasesSurviveBeingWrittenAndRead) {
  for (std::uint64_t index = 0; index < 10; ++index) {
    const ProgramCase program = program_number(index);
    const auto again = parse_program_case(to_toml(program));
    ASSERT_TRUE(again) << again.error().message;
    EXPECT_TRUE(*again == program) << index;
  }
}

TEST(ProgramGenerator, ProgramsAreLargeAndUseEveryFamily) {
  constexpr std::uint64_t count = 2000;
  std::uint64_t instruction_count = 0;
  std::uint64_t lane_inputs = 0;
  std::set<rdna::Opcode> seen;
  for (std::uint64_t index = 0; index < count; ++index) {
    const ProgramCase program = program_number(index);
    lane_inputs += program.shader.launch.threads_per_group() * program.inputs.size();
    for (const rdna::Instruction& instruction : instructions_of(program.shader.code)) {
      seen.insert(instruction.opcode);
      ++instruction_count;
    }
  }
  EXPECT_GE(instruction_count / count, 60U);
  EXPECT_GE(lane_inputs / count, 256U);
  for (const OpcodeFamily& family : opcode_families()) {
    for (const rdna::Opcode opcode : family.opcodes) EXPECT_TRUE(seen.contains(opcode)) << rdna::info(opcode).mnemonic;
  }
  using enum rdna::Opcode;
  for (const rdna::Opcode opcode : {s_barrier, v_readlane_b32, ds_bpermute_b32, s_cbranch_execnz, s_cbranch_vccz}) {
    EXPECT_TRUE(seen.contains(opcode)) << rdna::info(opcode).mnemonic;
  }
}

}  // namespace
}  // namespace lockstep::fuzz
