#include <cstdint>
#include <string>

#include <gtest/gtest.h>
#include <malloc.h>

#include "oracles/machine/machine.hpp"
#include "recompiler/spirv/tools.hpp"

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the sanitizer's name; null without it.
extern "C" [[gnu::weak]] std::size_t __sanitizer_get_current_allocated_bytes();

namespace lockstep::machine {
namespace {

std::int64_t allocated_bytes() {
  if (__sanitizer_get_current_allocated_bytes != nullptr) {
    return static_cast<std::int64_t>(__sanitizer_get_current_allocated_bytes());
  }
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<std::int64_t>(heap.uordblks + heap.hblkhd);
}

struct Sizes {
  std::uint32_t constants = 1;  // each takes a register
  std::uint32_t local_words = 1;
  std::uint32_t groups = 1;  // each writes memory of its own, which is watched for races
};

constexpr std::uint32_t lanes = 1024;

// Each invocation stores its index plus the numbers from 1 to `constants`.
Words module_of(const Sizes& sizes) {
  std::string constants;
  std::string sums;
  for (std::uint32_t i = 1; i <= sizes.constants; ++i) {
    constants += fmt::format("%c{0} = OpConstant %uint {0}\n", i);
    sums += fmt::format("%sum{0} = OpIAdd %uint %sum{1} %c{0}\n", i, i - 1);
  }
  const Result<Words> module = spirv::assemble(fmt::format(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %global_input
    OpExecutionMode %main LocalSize {} 1 1
    OpDecorate %global_input BuiltIn GlobalInvocationId
    OpDecorate %words ArrayStride 4
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0
    %void = OpTypeVoid
    %entry_type = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %uint3 = OpTypeVector %uint 3
    %zero = OpConstant %uint 0
    %length = OpConstant %uint {}
    {}
    %words = OpTypeRuntimeArray %uint
    %block = OpTypeStruct %words
    %array = OpTypeArray %uint %length
    %block_ptr = OpTypePointer StorageBuffer %block
    %buffer_ptr = OpTypePointer StorageBuffer %uint
    %array_ptr = OpTypePointer Function %array
    %local_ptr = OpTypePointer Function %uint
    %input_ptr = OpTypePointer Input %uint3
    %buffer = OpVariable %block_ptr StorageBuffer
    %global_input = OpVariable %input_ptr Input
    %main = OpFunction %void None %entry_type
    %entry = OpLabel
    %locals = OpVariable %array_ptr Function
    %global3 = OpLoad %uint3 %global_input
    %global = OpCompositeExtract %uint %global3 0
    %slot = OpUMod %uint %global %length
    %local = OpAccessChain %local_ptr %locals %slot
    OpStore %local %global
    %sum0 = OpLoad %uint %local
    {}
    %mine = OpAccessChain %buffer_ptr %buffer %zero %global
    OpStore %mine %sum{}
    OpReturn
    OpFunctionEnd)",
                                                           lanes, sizes.local_words, constants, sums, sizes.constants));
  EXPECT_TRUE(module) << module.error().message;
  return module ? *module : Words{};
}

void expect_right_sums(Host& machine, const Sizes& sizes) {
  Words sums(std::size_t{lanes} * sizes.groups);
  for (std::uint32_t i = 0; i < sums.size(); ++i) sums[i] = i + sizes.constants * (sizes.constants + 1) / 2;
  const Bytes expected = to_bytes(sums);
  const spirv::Interface interface{.bindings = {{.size = expected.size()}}, .groups = {sizes.groups, 1, 1}};
  const RunResult result = machine.run(module_of(sizes), interface, {{Bytes(expected.size())}});
  ASSERT_EQ(result.status, RunStatus::Finished) << result.reason;
  EXPECT_TRUE(result.outputs[0][0] == expected);
}

TEST(MachineStorage, WhatALargeProgramTookIsGivenBackAfterSmallOnes) {
  for (const Sizes& large : {Sizes{.constants = 2000}, Sizes{.local_words = 1000}, Sizes{.groups = 128}}) {
    SCOPED_TRACE(fmt::format("{} constants, {} words, {} groups", large.constants, large.local_words, large.groups));
    const std::unique_ptr<Host> machine = *open_machine({});
    expect_right_sums(*machine, {});
    const std::int64_t before = allocated_bytes();
    expect_right_sums(*machine, large);
    EXPECT_GT(allocated_bytes() - before, 4 << 20);
    expect_right_sums(*machine, {});
    expect_right_sums(*machine, {});
    EXPECT_LT(allocated_bytes() - before, 1 << 20);
    expect_right_sums(*machine, large);
  }
}

}  // namespace
}  // namespace lockstep::machine
