#include "fuzz/program_generator.hpp"

#include <algorithm>
#include <set>

#include <gtest/gtest.h>

#include "fuzz/probing/features.hpp"
#include "fuzz/programs/code_writer.hpp"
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

void expect_defined_result(const ProgramCase& program) {
  ASSERT_TRUE(validate(program.shader));
  for (const InputSet& input : program.inputs) {
    const interp::Outcome outcome = interp::run(program.shader, initial_memory(program.shader, input));
    ASSERT_EQ(outcome.ending, interp::Ending::Finished) << outcome.reason;
    EXPECT_GE(outcome.stored_words, program.shader.regions[1].size / 4);
    for (std::size_t region = 0; region < outcome.open.size(); ++region) {
      const Words& open = outcome.open[region];
      ASSERT_TRUE(program.shader.regions[region].scratch || std::ranges::count(open, 0U) == std::ssize(open));
    }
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

TEST(ProgramGenerator, SoDoProgramsWithAnyHalfOfTheFeatures) {
  for (std::uint64_t index = 0; index < 200; ++index) {
    SCOPED_TRACE(index);
    Choices choices = Choices::for_case(3, index);
    Repertoire allowed{.most_threads = 128};
    for (const auto features : {frame_features(), body_features()}) {
      for (const Feature& feature : features) allowed.*feature.flag = choices.one_in(2);
    }
    allowed.global_frame = allowed.global_frame || !allowed.buffer_frame;
    for (const rdna::OpcodeInfo& row : rdna::all_opcodes()) {
      if (choices.one_in(4)) allowed.refused.insert(row.opcode);
    }
    expect_defined_result(generate_program(choices, allowed));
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

// A campaign only counts refusals, so it would stay green if our recompiler began to refuse what it now takes.
TEST(ProgramGenerator, OurRecompilerRefusesNone) {
  for (std::uint64_t index = 0; index < 1000; ++index) {
    const auto compiled = compile(program_number(index).shader, {});
    ASSERT_TRUE(compiled) << index << ": " << compiled.error().message;
  }
}

// LLVM's assembler knows rules that the encoder does not, such as the limit on scalar sources.
TEST(ProgramGenerator, LlvmAcceptsEveryInstruction) {
  for (std::uint64_t index = 0; index < 100; ++index) {
    const Shader shader = program_number(index).shader;
    Words code;
    for (rdna::Instruction instruction : rdna::instructions_in(shader.code)) {
      // LLVM's text cannot give a literal that has an inline form, nor every swizzle pattern.
      instruction.literal = 0x1234;
      if (instruction.opcode == rdna::Opcode::ds_swizzle_b32) instruction.memory.offset = 0x8000;
      // For gfx10 it also lacks some forms that the hardware has: DPP on these, and op_sel on some 16-bit integers.
      const rdna::OpcodeInfo& row = rdna::info(instruction.opcode);
      if (is_named(row, "v_cmp* v_mac_legacy_f32") && instruction.extension >= rdna::Extension::Dpp16) continue;
      if (is_named(row, "v_*rev_*16 v_min_*16 v_max_*16 v_mul_lo_u16") && row.format == rdna::Format::Vop3)
        instruction.op_sel = 0;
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
  constexpr std::uint64_t count = 1000;
  std::uint64_t instruction_count = 0;
  std::uint64_t lane_inputs = 0;
  std::uint32_t most_threads = 0;
  std::set<rdna::Opcode> seen;
  std::set<rdna::Extension> extensions;
  for (std::uint64_t index = 0; index < count; ++index) {
    const ProgramCase program = program_number(index);
    const Launch& launch = program.shader.launch;
    lane_inputs += std::uint64_t{launch.threads_per_group()} * launch.groups[0] * program.inputs.size();
    most_threads = std::max(most_threads, launch.threads_per_group());
    for (const rdna::Instruction& instruction : rdna::instructions_in(program.shader.code)) {
      seen.insert(instruction.opcode);
      extensions.insert(instruction.extension);
      if (instruction.opcode != rdna::Opcode::s_endpgm) ++instruction_count;  // which pads far branches
    }
  }
  EXPECT_GE(instruction_count / count, 60U);
  EXPECT_GE(lane_inputs / count, 256U);
  EXPECT_EQ(most_threads, 1024U);
  EXPECT_EQ(extensions.size(), 4U);
  EXPECT_GE(seen.size(), 800U);
  for (const OpcodeFamily& family : opcode_families()) {
    EXPECT_TRUE(std::ranges::any_of(family.opcodes, [&](rdna::Opcode opcode) { return seen.contains(opcode); }))
        << rdna::info(family.opcodes.front()).mnemonic;
  }
  using enum rdna::Opcode;
  for (const rdna::Opcode opcode : {s_barrier, s_swappc_b64, s_denorm_mode, s_cbranch_execnz, s_cbranch_vccz}) {
    EXPECT_TRUE(seen.contains(opcode)) << rdna::info(opcode).mnemonic;
  }
}

// A feature that no ordinary program has would leave a part of the subject untested, with nothing to show for it.
TEST(ProgramGenerator, EveryFeatureShapesSomeProgram) {
  constexpr std::uint64_t count = 2000;
  for (const Feature& feature : body_features()) {
    Repertoire without;
    without.*feature.flag = false;
    std::uint64_t index = 0;
    for (; index < count; ++index) {
      Choices choices = Choices::for_case(1, index);
      if (generate_program(choices, without).shader != program_number(index).shader) break;
    }
    EXPECT_LT(index, count) << feature.name;
  }
}

TEST(ProgramGenerator, KeepsToARepertoire) {
  const auto refused = opcodes_named("ds_* flat_* scratch_* *_f16 *_f64 s_call_b64 s_swappc_b64 v_*lane_b32");
  ASSERT_TRUE(refused);
  Repertoire allowed{.wave_size = 64, .most_threads = 64, .float_modes = false, .sdwa = false, .dpp = false};
  allowed.refused.insert(refused->begin(), refused->end());
  for (std::uint64_t index = 0; index < 200; ++index) {
    Choices choices = Choices::for_case(2, index);
    const Shader shader = generate_program(choices, allowed).shader;
    EXPECT_EQ(shader.launch.wave_size, 64U);
    EXPECT_LE(shader.launch.threads_per_group(), 64U);
    EXPECT_EQ(shader.launch.mode, FloatMode{});
    for (const rdna::Instruction& instruction : rdna::instructions_in(shader.code)) {
      ASSERT_TRUE(allowed.has(instruction.opcode)) << rdna::info(instruction.opcode).mnemonic;
      ASSERT_EQ(instruction.extension, rdna::Extension::None);
    }
  }
}

}  // namespace
}  // namespace lockstep::fuzz
