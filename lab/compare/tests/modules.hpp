#pragma once

#include <string>

#include "recompiler/spirv/tools.hpp"

namespace lockstep::compare {

// A compute module that replaces the word %x of a buffer by %y, which `body` defines.
inline Words module_with(const std::string& body, int binding = 0) {
  return *spirv::assemble(fmt::format(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpName %buffer "canary_name"
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding {}
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %two = OpConstant %uint 2
    %canary = OpConstant %uint 3405691582
    %block = OpTypeStruct %uint
    %block_pointer = OpTypePointer StorageBuffer %block
    %uint_pointer = OpTypePointer StorageBuffer %uint
    %buffer = OpVariable %block_pointer StorageBuffer
    %main = OpFunction %void None %signature
    %entry = OpLabel
    %place = OpAccessChain %uint_pointer %buffer %zero
    %x = OpLoad %uint %place
    {}
    OpStore %place %y
    OpReturn
    OpFunctionEnd)",
                                      binding, body));
}

inline Words adding() { return module_with("%y = OpIAdd %uint %x %x"); }
inline Words doubling() { return module_with("%y = OpIMul %uint %x %two"); }
inline Words storing_canary() { return module_with("%y = OpCopyObject %uint %canary"); }
inline Words ill_typed() { return module_with("%y = OpFAdd %uint %x %canary"); }

}  // namespace lockstep::compare
