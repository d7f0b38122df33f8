#include <algorithm>
#include <map>

#include <gtest/gtest.h>

#include "fuzz/ray_programs.hpp"
#include "oracles/checks/execution.hpp"
#include "oracles/machine/machine.hpp"
#include "recompiler/compile.hpp"
#include "recompiler/rdna/assembly.hpp"
#include "recompiler/spirv/module.hpp"

namespace lockstep::fuzz {
namespace {

TEST(RayFunction, AgreesWithTheInterpreterOnRaysThatHitAndMiss) {
  const auto machine = *machine::open_machine({});
  std::map<std::pair<bool, bool>, unsigned> seen;  // by whether the node is a triangle, and whether the ray hit
  for (std::uint64_t index = 0; index < 12; ++index) {
    Choices choices = Choices::for_case(1, index);
    const ProgramCase program = generate_ray_program(choices);
    const Verdict verdict = check_execution(program, *machine);
    EXPECT_TRUE(verdict.agrees()) << index << ": " << verdict.explanation;

    const Words& rays = program.inputs[0].contents[0].words;
    const Words results = to_words(run_truth(program).outcomes[0].memory.back());
    for (std::size_t at = 0; at < rays.size(); at += 16) {
      const std::uint32_t type = rays[at] & 7;
      const bool hit = type < 4 ? results[at] != 0x7f80'0000 : std::min(results[at], results[at + 1]) != ~0U;
      if (type < 6) ++seen[{type < 4, hit}];
    }
  }
  EXPECT_EQ(seen.size(), 4U);
  for (const auto& [kind, count] : seen) EXPECT_GE(count, 60U) << kind.first << kind.second;
}

TEST(RayFunction, HasOneFunctionForEachVariantAndOneCallForEachInstruction) {
  for (const std::uint32_t wave_size : {32U, 64U}) {
    Shader shader{.launch = {.wave_size = wave_size}, .regions = {{"all", 0, 256}}};
    shader.code = *rdna::assemble(R"(
      .rept 2
        image_bvh_intersect_ray v[0:3], v[0:10], s[0:3]
        image_bvh_intersect_ray v[0:3], v[0:7], s[0:3] a16
        image_bvh64_intersect_ray v[0:3], v[0:11], s[0:3]
        image_bvh64_intersect_ray v[0:3], v[0:8], s[0:3] a16
      .endr
      global_store_dwordx4 v[4:5], v[0:3], off
      s_endpgm)",
                                  wave_size);
    const Words shared = compile(shader, {})->module;
    const auto module = spirv::Module::parse(shared);
    std::map<spirv::Id, unsigned> calls;
    std::vector<spirv::Id> functions;
    for (const spirv::Instruction& each : *module) {
      if (each.opcode == spv::Op::OpFunctionCall) ++calls[each.operands[0]];
      if (each.opcode == spv::Op::OpFunction &&
          spv::FunctionControlMask{each.operands[0]} == spv::FunctionControlMask::DontInline) {
        functions.push_back(each.result);
      }
    }
    EXPECT_EQ(functions.size(), 4U);
    for (const spirv::Id function : functions) EXPECT_EQ(calls[function], 2U);
    EXPECT_LT(shared.size(), compile(shader, {.switches = {.share_ray_intersections = false}})->module.size());
  }
}

}  // namespace
}  // namespace lockstep::fuzz
