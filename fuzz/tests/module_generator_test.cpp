#include "fuzz/module_generator.hpp"

#include <algorithm>
#include <map>

#include <gtest/gtest.h>

#include "fuzz/module_shapes.hpp"
#include "fuzz/pairs/pass_inputs.hpp"
#include "oracles/checks/same_behaviour.hpp"
#include "oracles/machine/machine.hpp"
#include "recompiler/spirv/descriptors.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep::fuzz {
namespace {

using spv::Op;

ModuleCase generated(std::uint64_t index) {
  Choices choices = Choices::for_case(1, index);
  return generate_module(choices);
}

void expect_sound(const ModuleCase& test) {
  const Verdict verdict = check_same_behaviour(test, test.module, **machine::open_machine({}));
  EXPECT_TRUE(verdict.agrees()) << verdict.explanation;
}

TEST(ModuleGenerator, ModulesAreValidDefinedAndLeaveResults) {
  for (std::uint64_t index = 0; index < 100; ++index) {
    SCOPED_TRACE(index);
    expect_sound(generated(index));
  }
}

TEST(ModuleGenerator, BytesThatRunOutStillGiveAModule) {
  for (const std::uint8_t byte : Bytes{0, 1, 0x77, 0xff}) {
    for (const std::size_t length : {0UL, 40UL, 4000UL}) {
      const Bytes bytes(length, byte);
      Choices choices{std::span{bytes}};
      expect_sound(generate_module(choices));
    }
  }
}

TEST(ModuleGenerator, EachFeatureIsCommon) {
  constexpr int modules = 200;
  std::map<Op, int> having;
  int with_idle_descriptor = 0;
  for (int index = 0; index < modules; ++index) {
    const auto module = *spirv::Module::parse(generated(static_cast<std::uint64_t>(index)).module);
    std::map<Op, int> seen;
    for (const spirv::Instruction& instruction : module) {
      if (seen[instruction.opcode]++ == 0) ++having[instruction.opcode];
    }
    const auto descriptors = descriptor_interface(module);
    with_idle_descriptor += std::ranges::all_of(descriptors, &spirv::Descriptor::used) ? 0 : 1;
  }
  for (const Op opcode : {Op::OpLoopMerge, Op::OpSwitch, Op::OpPhi, Op::OpUnreachable, Op::OpGroupDecorate, Op::OpName,
                          Op::OpLine, Op::OpFunctionCall, Op::OpSpecConstant, Op::OpSpecConstantTrue, Op::OpIsNan,
                          Op::OpFUnordNotEqual, Op::OpVectorExtractDynamic, Op::OpBitFieldUExtract, Op::OpFMul}) {
    EXPECT_GE(having[opcode], modules / 10) << spirv::opcode_name(opcode);
  }
  EXPECT_GE(with_idle_descriptor, modules / 10);
}

// A wrong pass is caught only if what a module computes reaches its results.
TEST(ModuleGenerator, AWrongOperationUsuallyShows) {
  const auto host = *machine::open_machine({});
  int changed = 0;
  int caught = 0;
  for (std::uint64_t index = 0; changed < 30; ++index) {
    const ModuleCase test = generated(index);
    spirv::Module module = *spirv::Module::parse(test.module);
    spirv::Instruction last;
    for (const spirv::Instruction& instruction : module) {
      if (instruction.opcode == Op::OpBitwiseXor) last = instruction;
    }
    if (last.handle == spirv::no_instruction) continue;
    const Words words{last.type, last.result, last.operands[0], last.operands[1]};
    ASSERT_TRUE(module.replace(last.handle, Op::OpBitwiseAnd, words));
    ++changed;
    caught += check_same_behaviour(test, module.serialize(), *host).is_mismatch() ? 1 : 0;
  }
  EXPECT_GE(caught, changed / 2);
}

TEST(PassInputs, BothSourcesRun) {
  for (std::uint64_t index = 0; index < 16; ++index) {
    Choices choices = Choices::for_case(1, index);
    const Result<AnyCase> test = generate_pass_input(choices);
    ASSERT_TRUE(test) << test.error().message;
    expect_sound(std::get<ModuleCase>(*test));
  }
}

TEST(ModuleShapes, RunAndHaveTheStatedSize) {
  for (const ModuleShape shape : {ModuleShape::Diamonds, ModuleShape::Block, ModuleShape::Deep}) {
    expect_sound(shaped_module(shape, 10));
    const std::size_t small = shaped_module(shape, 10).module.size();
    const std::size_t step = (shaped_module(shape, 20).module.size() - small) / 10;
    const std::size_t largest = small + step * (largest_size(shape) - 10);
    EXPECT_LE(largest, limits::spirv_words);
    EXPECT_GT(largest + step, limits::spirv_words);
  }
  EXPECT_NEAR(static_cast<double>(shaped_module(ModuleShape::Diamonds, 1000).module.size()), 536'000, 5'000);
}

}  // namespace
}  // namespace lockstep::fuzz
