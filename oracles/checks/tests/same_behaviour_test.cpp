#include "oracles/checks/same_behaviour.hpp"

#include <gtest/gtest.h>

#include "oracles/machine/machine.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep {
namespace {

// Stores `value` in binding 0. Binding 1, which gets its set through a group, is used by %helper alone.
Words storing_module(int value, bool calls_helper) {
  return *spirv::assemble(fmt::format(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %out DescriptorSet 0
    OpDecorate %out Binding 0
    OpDecorate %extra Binding 1
    OpDecorate %group DescriptorSet 2
    %group = OpDecorationGroup
    OpGroupDecorate %group %extra
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %word = OpTypeInt 32 0
    %zero = OpConstant %word 0
    %value = OpConstant %word {}
    %block = OpTypeStruct %word
    %to_storage = OpTypePointer StorageBuffer %block
    %to_uniform = OpTypePointer Uniform %block
    %to_word = OpTypePointer StorageBuffer %word
    %out = OpVariable %to_storage StorageBuffer
    %extra = OpVariable %to_uniform Uniform
    %helper = OpFunction %void None %signature
    %helper_entry = OpLabel
    %loaded = OpLoad %block %extra
    OpReturn
    OpFunctionEnd
    %main = OpFunction %void None %signature
    %entry = OpLabel
    {}
    %place = OpAccessChain %to_word %out %zero
    OpStore %place %value
    OpReturn
    OpFunctionEnd)",
                                      value, calls_helper ? "%call = OpFunctionCall %void %helper" : ""));
}

Verdict judged(const Words& original, const Words& changed) {
  const spirv::Binding extra{.set = 2, .binding = 1, .kind = spirv::BindingKind::UniformBuffer, .buffer = 1, .size = 4};
  const ModuleCase test{.module = original,
                        .interface = {.bindings = {{.size = 4}, extra}},
                        .buffer_sizes = {4, 4},
                        .inputs = {std::vector<Contents>(2)}};
  return check_same_behaviour(test, changed, **machine::open_machine({}));
}

TEST(SameBehaviour, OtherResultsAndMalformedModulesAreMismatches) {
  EXPECT_EQ(judged(storing_module(1, false), storing_module(2, false)).signature, "modules-differ");
  EXPECT_EQ(judged(storing_module(1, false), {1, 2, 3}).signature, "invalid-module");
}

TEST(SameBehaviour, ALostDescriptorIsReportedAndANewOneIsAMismatch) {
  EXPECT_EQ(judged(storing_module(1, true), storing_module(1, true)).explanation, "");
  const Verdict lost = judged(storing_module(1, true), storing_module(1, false));
  EXPECT_TRUE(lost.agrees());
  EXPECT_EQ(lost.explanation, "interface set 2 binding 1 (uniform buffer): still declared, no longer used");
  EXPECT_EQ(judged(storing_module(1, false), storing_module(1, true)).signature, "interface-widened");
}

}  // namespace
}  // namespace lockstep
