#include "fuzz/packs/pack.hpp"

#include <algorithm>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "oracles/case/probe.hpp"
#include "oracles/checks/truth.hpp"
#include "oracles/subjects/hardware_code.hpp"
#include "oracles/subjects/runner_fit.hpp"
#include "recompiler/rdna/assembly.hpp"
#include "recompiler/rdna/elf.hpp"

namespace lockstep::fuzz {
namespace {

Pack numbered_pack(const PackRound& round, std::uint64_t index) {
  const PackNumber number{1, index};
  ProbeSetting setting{.launch = choose_pack_launch(round, number)};
  setting.launch.threads[0] = 64;
  return generate_pack(round, number, setting, true);
}

Bytes output_of(const ProgramCase& program) { return run_truth(program).outcomes.at(0).memory[probe_output_region]; }

TEST(Packs, HoldEveryOpcodeKeepToTheWrapperAndLeaveNothingOpen) {
  const PackRound round = *plan_pack_round("*");
  for (std::uint64_t index = 0; index < 3 * round.size(); ++index) {
    const Pack pack = numbered_pack(round, index);
    const ProgramCase program = pack_program(pack, pack.probes);
    const Memory memory = initial_memory(program.shader, program.inputs.front());
    const Result<RunnerCall> call = fit_to_runner(program.shader, memory, 0);
    EXPECT_TRUE(call) << index << ": " << call.error().message;
    if (!call) continue;
    EXPECT_FALSE(call->outcome.raced) << index;
    EXPECT_TRUE(call->outcome.memory[probe_input_region] == memory[probe_input_region]) << index;
    for (const rdna::Opcode opcode : round[index % round.size()]) {
      EXPECT_GT(std::ranges::count(pack.probes, std::optional{opcode}, &PackedProbe::opcode), 0)
          << rdna::info(opcode).mnemonic;
    }
    if (index >= round.size()) continue;
    for (const PackedProbe& probe : pack.probes) {
      if (!probe.opcode) continue;
      const Words open = run_truth(pack_program(pack, {&probe, 1})).outcomes.at(0).open[probe_output_region];
      EXPECT_EQ(std::ranges::count(open, 0U), std::ssize(open)) << rdna::info(*probe.opcode).mnemonic;
    }
  }
}

TEST(CodeForHardware, GivesTheSameResults) {
  const PackRound round = *plan_pack_round("s_cbranch_* v_cmpx_*_u32 v_permlane* ds_add_u32 global_store_* s_load_*");
  for (std::uint64_t index = 0; index < 20; ++index) {
    const Pack pack = numbered_pack(round, index);
    const ProgramCase program = pack_program(pack, pack.probes);
    ProgramCase guarded = program;
    guarded.shader.code = *code_for_hardware(program.shader.code, {});
    EXPECT_GT(guarded.shader.code.size(), program.shader.code.size());
    EXPECT_TRUE(output_of(guarded) == output_of(program)) << index;
  }
}

TEST(CodeForHardware, GuardsEachHazard) {
  const auto guarded = [](std::string_view text) { return *code_for_hardware(*rdna::assemble(text, 32), {}); };
  constexpr std::string_view wanted = R"(
      s_waitcnt_depctr 0xfffe
      v_cmpx_eq_u32 v1, v2
      v_mov_b32 v4, v4
      v_permlane16_b32 v3, v4, 0, 0
      ds_read_b32 v1, v2
      s_waitcnt 0
      s_waitcnt_vscnt null, 0)";
  EXPECT_EQ(guarded("v_cmpx_eq_u32 v1, v2\n v_permlane16_b32 v3, v4, 0, 0\n ds_read_b32 v1, v2"),
            *rdna::assemble(wanted, 32));
  Words far(0x41, 0xbf800000);
  far.front() = 0xbf82003f;  // s_branch 0x3f
  EXPECT_EQ(code_for_hardware(far, {})->front(), 0xbf820040);
}

TEST(CodeForHardware, RefusesWhatCouldHarmTheChip) {
  const Words mad = *rdna::assemble("v_mad_f32 v1, v2, v3, v4", 32);
  EXPECT_TRUE(code_for_hardware(mad, {}));
  EXPECT_FALSE(code_for_hardware(mad, *rdna::find_processor("gfx1030")));
  EXPECT_FALSE(code_for_hardware(*rdna::assemble("s_sethalt 1", 32), {}));
}

// The descriptor's words are those that clang 19 gives.
TEST(ProbeCodeObject, HoldsTheCodeAndItsLaunch) {
  const Row row{};
  const FloatMode odd{1, 2, 3, 0, true, false, true};
  for (const RowSettings& settings : {RowSettings{}, RowSettings{.wave_size = 64}, RowSettings{32, 65536, odd}}) {
    const Shader shader = probe_from_body({0xbf800000}, {&row, 1}, settings)->shader;
    const Bytes file = rdna::write_probe_code_object(shader.code, shader.launch);
    const auto read = probe_from_code_object(file, settings.wave_size, Bytes(1024));
    ASSERT_TRUE(read) << read.error().message;
    EXPECT_EQ(read->shader.code, shader.code);
    EXPECT_EQ(read->shader.launch, shader.launch);
    if (settings.mode == odd) continue;
    const rdna::Elf elf = *rdna::read_elf(file);
    const Words descriptor = to_words(elf.sections[elf.find_symbol("probe.kd")->section].bytes);
    const Words by_clang = settings.wave_size == 32 ? Words{0x602c000f, 0x84, 0x408} : Words{0x602c001f, 0x84, 0x8};
    EXPECT_EQ(Words(descriptor.begin() + 12, descriptor.begin() + 15), by_clang);
  }
}

}  // namespace
}  // namespace lockstep::fuzz
