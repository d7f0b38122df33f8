#include <gtest/gtest.h>

#include "fuzz/program_generator.hpp"
#include "fuzz/reduce/read_frame.hpp"
#include "lab/export/probe_search.hpp"
#include "lab/export/rules.hpp"
#include "recompiler/rdna/assembly.hpp"

namespace lockstep::exporting {
namespace {

namespace shrink = fuzz::shrink;

// Three lines of a generated program, in a frame, if they run there.
std::optional<std::pair<ProgramCase, Words>> framed_part(std::uint64_t index, shrink::FrameStyle style) {
  fuzz::Choices choices = fuzz::Choices::for_case(1, index);
  ProgramCase whole = fuzz::generate_program(choices);
  const shrink::Listing code = shrink::list_code(whole.shader.code);
  whole.shader.code.clear();
  const std::size_t line = choices.below(static_cast<std::uint32_t>(code.size() - 3));
  const auto part = shrink::cut({whole, code}, {line}, line + 3, style, {});
  const auto built = part && !part->frame->outputs.empty() ? shrink::build(*part) : std::nullopt;
  if (!built) return std::nullopt;
  const Shader& shader = built->program.shader;
  const interp::Outcome outcome =
      interp::run(shader, initial_memory(shader, built->program.inputs.front()), {.fuel = 5000});
  if (outcome.ending != interp::Ending::Finished) return std::nullopt;
  return std::pair{built->program, *shrink::assemble(part->body)};
}

TEST(Export, FramedCodeMovesIntoTheWrapperAndKeepsToIt) {
  for (const shrink::FrameStyle style : {shrink::FrameStyle::Standard, shrink::FrameStyle::Modest}) {
    std::size_t parts = 0;
    std::size_t moved = 0;
    for (std::uint64_t index = 0; index < 60; ++index) {
      const auto part = framed_part(index, style);
      if (!part) continue;
      ++parts;
      const auto& [program, body] = *part;
      EXPECT_EQ(own_code(program, {}), body) << index;
      const auto probe = find_probe(program, [](const HardwareProbe&, const Results&) { return Trial{true}; }, {});
      if (!probe) continue;
      ++moved;
      const unsigned wave_size = probe->settings.wave_size;
      EXPECT_TRUE(keeps_to_wrapper(*rdna::assemble(probe->body, wave_size), wave_size)) << probe->body;
    }
    EXPECT_GE(parts, 40U);
    EXPECT_GE(10 * moved, 9 * parts);
  }
}

TEST(Export, AResultThatHoldsAnAddressIsUnsettled) {
  const HardwareProbe probe{
      .body = "v_mov_b32 v10, v4\nv_mov_b32 v11, s4\nv_mov_b32 v12, v40", .rows = {Row{7}}, .outs = 3};
  const Result<ProbeTruth> truth = run_on_interpreter(probe, {});
  ASSERT_TRUE(truth) << truth.error().message;
  EXPECT_EQ(truth->results[0][0], 7U);
  EXPECT_EQ(truth->unsettled, (std::vector{false, true, true}));
}

TEST(Export, AProbeThatBreaksTheWrappersRulesGetsOtherRegisters) {
  const auto program =
      probe_from_rows("s_mov_b32 s4, 5\ns_mov_b32 s90, 2\nv_add3_u32 v10, v4, s4, s90", std::vector{Row{7}}, {});
  Results expected;
  const auto keep = [&](const HardwareProbe&, const Results& results) { return Trial{!(expected = results).empty()}; };
  const auto probe = find_probe(*program, keep, {});
  ASSERT_TRUE(probe) << probe.error().message;
  EXPECT_TRUE(keeps_to_wrapper(*rdna::assemble(probe->body, 32), 32)) << probe->body;
  EXPECT_EQ(expected[0].back(), 14U);
}

TEST(Export, RulesFollowOpcodeAndValues) {
  const auto topics = [](rdna::Opcode opcode, const Words& values) {
    std::string text;
    for (const Rule& rule : rules_for(std::vector<rdna::Instruction>{{.opcode = opcode}}, values)) {
      text += std::string(rule.topic) + ";";
    }
    return text;
  };
  using enum rdna::Opcode;
  EXPECT_EQ(topics(v_add_f32, {0x3f800000, 0}), "");
  EXPECT_EQ(topics(v_add_f32, {0x7f800001}), "Which NaN;NaN quieting;");
  EXPECT_EQ(topics(v_mul_f32, {1}), "Denormal mode;");
  EXPECT_EQ(topics(v_min_f32, {0x80000000}), "Zero sign;");
  EXPECT_EQ(topics(v_add_nc_u32, {1, 0x7f800001}), "");
  EXPECT_EQ(topics(v_lshlrev_b32, {}), "Shift masking;");
  EXPECT_EQ(evidence_for(v_fma_f32), "hardware rows, MPFR, compiled kernels");
  EXPECT_EQ(evidence_for(v_sad_u8), manual_alone);
}

}  // namespace
}  // namespace lockstep::exporting
