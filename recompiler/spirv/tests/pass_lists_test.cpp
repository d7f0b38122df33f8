#include "recompiler/spirv/pass_lists.hpp"

#include <gmock/gmock.h>

#include "recompiler/spirv/tools.hpp"

namespace lockstep::spirv {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::SizeIs;

// Keeps an array in a local variable across a branch. Nothing uses the input in its interface.
Words module_with(std::uint32_t elements, std::string_view capabilities = "", std::string_view types = "") {
  const Result<Words> module = assemble(fmt::format(R"(
    OpCapability Shader
    {}
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %index
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %index BuiltIn LocalInvocationIndex
    OpDecorate %array ArrayStride 4
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    {}
    %zero = OpConstant %uint 0
    %length = OpConstant %uint {}
    %array = OpTypeArray %uint %length
    %local_array = OpTypePointer Function %array
    %local_uint = OpTypePointer Function %uint
    %block = OpTypeStruct %array
    %shared_block = OpTypePointer StorageBuffer %block
    %shared_array = OpTypePointer StorageBuffer %array
    %input_uint = OpTypePointer Input %uint
    %buffer = OpVariable %shared_block StorageBuffer
    %index = OpVariable %input_uint Input
    %main = OpFunction %void None %signature
    %entry = OpLabel
    %local = OpVariable %local_array Function
    %first = OpInBoundsAccessChain %local_uint %local %zero
    %shared = OpAccessChain %shared_array %buffer %zero
    %before = OpLoad %array %shared
    OpStore %local %before
    OpStore %first %length
    OpBranch %next
    %next = OpLabel
    %after = OpLoad %array %local
    OpStore %shared %after
    OpReturn
    OpFunctionEnd)",
                                                    capabilities, types, elements));
  EXPECT_TRUE(module && validate(*module));
  return *module;
}

// Main calls a function twice. Either may use the private %count and the output %out.
Words module_with_callee(std::string_view in_main, std::string_view in_callee,
                         std::string_view decorations = "OpDecorate %out Location 0") {
  return *assemble(fmt::format(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint Vertex %main "main" %out
    {}
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %uint = OpTypeInt 32 0
    %one = OpConstant %uint 1
    %output_uint = OpTypePointer Output %uint
    %private_uint = OpTypePointer Private %uint
    %out = OpVariable %output_uint Output
    %count = OpVariable %private_uint Private %one
    %callee = OpFunction %void None %signature
    %start = OpLabel
    {}
    OpReturn
    OpFunctionEnd
    %main = OpFunction %void None %signature
    %entry = OpLabel
    %first = OpFunctionCall %void %callee
    %second = OpFunctionCall %void %callee
    {}
    OpReturn
    OpFunctionEnd)",
                               decorations, in_callee, in_main));
}

PassList passes_run(const Words& module, OptLevel level, const Switches& switches = {}) {
  OptimizerLog log;
  const Result<Words> optimized = optimize(module, level, switches, &log);
  EXPECT_TRUE(optimized && validate(*optimized));
  EXPECT_THAT(log.runs, SizeIs(1));
  return log.runs.at(0);
}

TEST(PassLists, NoneIsEmptyAndOnlyFullInlines) {
  const Words module = module_with(4);
  EXPECT_THAT(passes_run(module, OptLevel::None), IsEmpty());
  EXPECT_THAT(passes_run(module, OptLevel::Default), AllOf(SizeIs(22), Not(Contains(HasSubstr("inline")))));
  EXPECT_THAT(passes_run(module, OptLevel::Full), Contains("inline-entry-points-exhaustive"));
}

TEST(PassLists, KeepAnUnusedInputInTheInterface) {
  for (const OptLevel level : {OptLevel::Default, OptLevel::Full}) {
    EXPECT_THAT(*disassemble(*optimize(module_with(4), level)), HasSubstr("BuiltIn LocalInvocationIndex"));
  }
}

TEST(PassLists, TheCapSparesOnlyLargerAggregates) {
  const auto changed_by_the_cap = [](std::uint32_t elements) {
    const Words module = module_with(elements);
    return *optimize(module, OptLevel::Default) !=
           *optimize(module, OptLevel::Default, {.cap_scalar_replacement = false});
  };
  EXPECT_FALSE(changed_by_the_cap(64));
  EXPECT_TRUE(changed_by_the_cap(65));
}

TEST(PassLists, NothingFoldsInAModuleWithTypesForStorageOnly) {
  struct Narrow {
    std::string storage, arithmetic, type;
  };
  const std::string storage_8 = R"(OpCapability StorageBuffer8BitAccess OpExtension "SPV_KHR_8bit_storage")";
  const std::string storage_16 = "OpCapability StorageBuffer16BitAccess";
  for (const Narrow& narrow : {Narrow{storage_8, "OpCapability Int8 ", "%narrow = OpTypeInt 8 0"},
                               Narrow{storage_16, "OpCapability Int16 ", "%narrow = OpTypeInt 16 1"},
                               Narrow{storage_16, "OpCapability Float16 ", "%narrow = OpTypeFloat 16"}}) {
    for (const OptLevel level : {OptLevel::Default, OptLevel::Full}) {
      EXPECT_THAT(
          passes_run(module_with(4, narrow.storage, narrow.type), level),
          AllOf(Not(Contains("ccp")), Not(Contains("simplify-instructions")), Contains("scalar-replacement=64")));
      EXPECT_THAT(passes_run(module_with(4, narrow.arithmetic + narrow.storage, narrow.type), level),
                  AllOf(Contains("ccp"), Contains("simplify-instructions")));
    }
  }
}

TEST(PassLists, AModuleWithAGroupDecorationMayHaveDeadBlocks) {
  const auto full_passes = [](std::string_view decorations) {
    return passes_run(module_with_callee("OpReturn %dead = OpLabel", "", decorations), OptLevel::Full);
  };
  EXPECT_THAT(full_passes("OpDecorate %group Location 0 %group = OpDecorationGroup OpGroupDecorate %group %out"),
              Not(Contains("merge-return")));
  EXPECT_THAT(full_passes("OpDecorate %out Location 0"), Contains("merge-return"));
}

TEST(PassLists, APassIsLeftOutOnlyWhereItWouldGoWrong) {
  const auto default_passes = [](std::string_view in_main, std::string_view in_callee) {
    return passes_run(module_with_callee(in_main, in_callee), OptLevel::Default);
  };
  const std::string counts =
      "%old = OpLoad %uint %count %new = OpIAdd %uint %old %one OpStore %count %new OpStore %out %new";
  EXPECT_THAT(default_passes(counts, ""), AllOf(Contains("private-to-local"), Contains("merge-blocks")));
  EXPECT_THAT(default_passes("", counts), Not(Contains("private-to-local")));
  EXPECT_THAT(default_passes(R"(OpBranch %loop
      %loop = OpLabel OpLoopMerge %after %again None OpBranch %body
      %body = OpLabel OpStore %out %one OpBranch %after
      %again = OpLabel OpBranch %loop
      %after = OpLabel)",
                             ""),
              Not(Contains("merge-blocks")));
}

TEST(PassLists, AnInsertionIntoANullAggregateSurvives) {
  for (const char* type : {"OpTypeArray %uint %two", "OpTypeStruct %uint %uint"}) {
    const Words module = *assemble(fmt::format(R"(
      OpCapability Shader
      OpMemoryModel Logical GLSL450
      OpEntryPoint Vertex %main "main" %out
      OpDecorate %out Location 0
      %void = OpTypeVoid
      %signature = OpTypeFunction %void
      %uint = OpTypeInt 32 0
      %two = OpConstant %uint 2
      %pair = {}
      %pointer = OpTypePointer Output %pair
      %out = OpVariable %pointer Output
      %null = OpConstantNull %pair
      %main = OpFunction %void None %signature
      %entry = OpLabel
      %changed = OpCompositeInsert %pair %two %null 1
      OpStore %out %changed
      OpReturn
      OpFunctionEnd)",
                                               type));
    for (const OptLevel level : {OptLevel::Default, OptLevel::Full}) {
      EXPECT_THAT(*disassemble(*optimize(module, level)), HasSubstr("OpCompositeInsert"));
    }
  }
}

// spirv-opt --ccp 2023.1 makes 4294963200 of both.
TEST(PassLists, SignedOperationsOnUnsignedConstantsAreNotFolded) {
  for (const std::string operation : {"%type = OpTypePointer Output %uint|OpExtInst %uint %glsl SMax %nine %negative",
                                      "%type = OpTypePointer Output %float|OpConvertSToF %float %negative"}) {
    const std::size_t bar = operation.find('|');
    const Words module = *assemble(fmt::format(R"(
      OpCapability Shader
      %glsl = OpExtInstImport "GLSL.std.450"
      OpMemoryModel Logical GLSL450
      OpEntryPoint Vertex %main "main" %out
      OpDecorate %out Location 0
      %void = OpTypeVoid
      %signature = OpTypeFunction %void
      %uint = OpTypeInt 32 0
      %float = OpTypeFloat 32
      {}
      %nine = OpConstant %uint 9
      %negative = OpConstant %uint 4294963200
      %out = OpVariable %type Output
      %main = OpFunction %void None %signature
      %entry = OpLabel
      %result = {}
      OpStore %out %result
      OpReturn
      OpFunctionEnd)",
                                               operation.substr(0, bar), operation.substr(bar + 1)));
    for (const OptLevel level : {OptLevel::Default, OptLevel::Full}) {
      EXPECT_THAT(*disassemble(*optimize(module, level)), HasSubstr(operation.substr(bar + 1, 9)));
    }
  }
}

}  // namespace
}  // namespace lockstep::spirv
