// Control flow, memory layout, and what the loader refuses. Expected values are model-labelled.
#include <functional>

#include <gtest/gtest.h>

#include "oracles/machine/machine.hpp"
#include "recompiler/spirv/tools.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::machine {
namespace {

constexpr std::uint32_t invocations = 80;

// The body starts with the invocation's index in %i, and ends with its answer in %answer.
struct Source {
  std::string body;
  std::string declarations;
  std::string functions;
  std::string decorations;
};

Words module_of(const Source& source) {
  std::string numbers;
  for (int n = 0; n <= 10; ++n) numbers += fmt::format("%c{0} = OpConstant %u32 {0}\n", n);
  const Result<Words> words = spirv::assemble(R"(
    OpCapability Shader
    OpCapability Int64
    OpCapability GroupNonUniformArithmetic
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %index
    OpExecutionMode %main LocalSize 80 1 1
    OpDecorate %index BuiltIn LocalInvocationIndex
    OpDecorate %words ArrayStride 4
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %out DescriptorSet 0
    OpDecorate %out Binding 0
    )" + source.decorations + R"(
    %void = OpTypeVoid
    %bool = OpTypeBool
    %u32 = OpTypeInt 32 0
    %u64 = OpTypeInt 64 0
    %f32 = OpTypeFloat 32
    %words = OpTypeRuntimeArray %u32
    %block = OpTypeStruct %words
    %to_block = OpTypePointer StorageBuffer %block
    %to_word = OpTypePointer StorageBuffer %u32
    %to_input = OpTypePointer Input %u32
    %to_local = OpTypePointer Function %u32
    %action = OpTypeFunction %void
    %out = OpVariable %to_block StorageBuffer
    %index = OpVariable %to_input Input
    )" + numbers + source.declarations + R"(
    %main = OpFunction %void None %action
    %entry = OpLabel
    %local = OpVariable %to_local Function %c0
    %i = OpLoad %u32 %index
    )" + source.body + R"(
    %place = OpAccessChain %to_word %out %c0 %i
    OpStore %place %answer
    OpReturn
    OpFunctionEnd
    )" + source.functions);
  EXPECT_TRUE(words) << words.error().message;
  return words ? *words : Words{};
}

std::unique_ptr<Host> small_machine() { return *open_machine({.subgroup_size = 8, .fuel = 200'000}); }

// Binding 1 holds the words 0, 1, 2 and so on.
RunResult run(Host& host, const Words& module) {
  Words counting(invocations);
  for (std::uint32_t i = 0; i < invocations; ++i) counting[i] = i;
  const std::uint64_t size = sizeof(std::uint32_t) * invocations;
  const spirv::Interface interface{.bindings = {{.size = size}, {.binding = 1, .buffer = 1, .size = size}}};
  return host.run(module, interface, {{Bytes(size), to_bytes(counting)}});
}

void expect_answers(const Source& source, const std::function<std::uint32_t(std::uint32_t)>& answer) {
  const Words module = module_of(source);
  const Status valid = spirv::validate(module);
  ASSERT_TRUE(valid) << valid.error().message;
  const RunResult result = run(*small_machine(), module);
  ASSERT_EQ(result.status, RunStatus::Finished) << result.reason;
  Words expected;
  for (std::uint32_t i = 0; i < invocations; ++i) expected.push_back(answer(i));
  EXPECT_EQ(to_words(result.outputs[0][0]), expected);
}

void expect_stop(const Source& source, RunStatus status, const std::string& cause) {
  const RunResult result = run(*small_machine(), module_of(source));
  EXPECT_EQ(result.status, status) << result.reason;
  EXPECT_NE(result.reason.find(cause), std::string::npos) << result.reason;
}

// Lane i leaves after i turns, with two phis that swap and a value that was made inside the loop.
Source swapping_loop() {
  return {R"(
    OpBranch %head
    %head = OpLabel
    %n = OpPhi %u32 %c0 %entry %next %again
    %a = OpPhi %u32 %c3 %entry %b %again
    %b = OpPhi %u32 %c7 %entry %a %again
    %voters = OpGroupNonUniformIAdd %u32 %c3 Reduce %c1
    %tens = OpIMul %u32 %a %c10
    %made = OpIAdd %u32 %tens %voters
    %more = OpULessThan %bool %n %i
    OpLoopMerge %done %again None
    OpBranchConditional %more %again %done
    %again = OpLabel
    %next = OpIAdd %u32 %n %c1
    OpBranch %head
    %done = OpLabel
    %all = OpGroupNonUniformIAdd %u32 %c3 Reduce %c10
    %answer = OpIAdd %u32 %made %all)"};
}

Source falling_switch() {
  return {R"(
    %low = OpUMod %u32 %i %c4
    %long = OpUConvert %u64 %low
    %selector = OpShiftLeftLogical %u64 %long %c32
    OpSelectionMerge %done None
    OpSwitch %selector %done 0 %first 12884901888 %first 4294967296 %second 2 %second
    %first = OpLabel
    OpStore %local %c1
    OpBranch %second
    %second = OpLabel
    %before = OpLoad %u32 %local
    %after = OpIAdd %u32 %before %c4
    OpStore %local %after
    OpBranch %done
    %done = OpLabel
    %answer = OpLoad %u32 %local)",
          "%c32 = OpConstant %u32 32"};
}

Source two_calls() {
  return {R"(
    %one = OpFunctionCall %u32 %bump %local %i
    %two = OpFunctionCall %u32 %bump %local %c1
    %count = OpLoad %u32 %local
    %sum = OpIAdd %u32 %one %two
    %answer = OpIAdd %u32 %sum %count)",
          "%bumper = OpTypeFunction %u32 %to_local %u32", R"(
    %bump = OpFunction %u32 None %bumper
    %counter = OpFunctionParameter %to_local
    %x = OpFunctionParameter %u32
    %start = OpLabel
    %large = OpUGreaterThan %bool %x %c5
    OpSelectionMerge %small None
    OpBranchConditional %large %early %small
    %early = OpLabel
    OpReturnValue %x
    %small = OpLabel
    %old = OpLoad %u32 %counter
    %new = OpIAdd %u32 %old %c1
    OpStore %counter %new
    OpReturnValue %c10
    OpFunctionEnd)"};
}

Source row_major_matrix() {
  return {R"(
    %column = OpUMod %u32 %i %c2
    %to_it = OpAccessChain %to_column %in %c0 %column
    %vector = OpLoad %v3 %to_it
    %row = OpUMod %u32 %i %c3
    %element = OpVectorExtractDynamic %f32 %vector %row
    %answer = OpBitcast %u32 %element)",
          R"(
    %v3 = OpTypeVector %f32 3
    %matrix = OpTypeMatrix %v3 2
    %holder = OpTypeStruct %matrix
    %to_holder = OpTypePointer StorageBuffer %holder
    %to_column = OpTypePointer StorageBuffer %v3
    %in = OpVariable %to_holder StorageBuffer)",
          "", R"(
    OpDecorate %holder Block
    OpMemberDecorate %holder 0 Offset 16
    OpMemberDecorate %holder 0 RowMajor
    OpMemberDecorate %holder 0 MatrixStride 32
    OpDecorate %in DescriptorSet 0
    OpDecorate %in Binding 1)"};
}

TEST(MachineFlow, LanesKeepTheValuesWithWhichTheyLeftALoop) {
  expect_answers(swapping_loop(), [](std::uint32_t i) { return (i % 2 == 0 ? 30 : 70) + (8 - i % 8) + 80; });
}

TEST(MachineFlow, WideSwitchFallsThrough) {
  expect_answers(falling_switch(), [](std::uint32_t i) { return std::array{5U, 4U, 0U, 5U}[i % 4]; });
}

TEST(MachineFlow, CallsReturnEarlyAndWriteThroughPointers) {
  expect_answers(two_calls(), [](std::uint32_t i) { return i > 5 ? i + 11 : 22; });
}

TEST(MachineFlow, EndlessLoopRunsOutOfFuel) {
  expect_stop({R"(
    %answer = OpCopyObject %u32 %i
    OpBranch %head
    %head = OpLabel
    OpLoopMerge %done %head None
    OpBranch %head
    %done = OpLabel)"},
              RunStatus::TimedOut, "fuel");
}

TEST(MachineLoader, FollowsRowMajorLayouts) {
  expect_answers(row_major_matrix(), [](std::uint32_t i) { return 4 + 8 * (i % 3) + i % 2; });
}

TEST(MachineLoader, RejectsWrongTypes) {
  expect_stop({"%answer = OpConvertUToF %f32 %i"}, RunStatus::Rejected, "OpStore");
  expect_stop({"%answer = OpIAdd %u32 %i %out"}, RunStatus::Rejected, "OpIAdd");
  expect_stop({"%answer = OpSelect %u32 %i %c1 %c2"}, RunStatus::Rejected, "not Boolean");
  expect_stop({"%answer = OpLoad %u32 %i"}, RunStatus::Rejected, "not a pointer");
  expect_stop({"%answer = OpCompositeExtract %u32 %i 0"}, RunStatus::Rejected, "no component 0");
}

TEST(MachineLoader, RejectsBrokenControlFlow) {
  const std::string test = "%odd = OpULessThan %bool %i %c3\n";
  const std::string merge = "OpSelectionMerge %done None\n";
  const std::string arms = "OpBranchConditional %odd %then %done\n%then = OpLabel\n%x = OpIAdd %u32 %i %i\n";
  const std::string join = "OpBranch %done\n%done = OpLabel\n";
  const std::string phi = "%answer = OpPhi %u32 %x %then";
  expect_answers({test + merge + arms + join + phi + " %i %entry"}, [](std::uint32_t i) { return i < 3 ? 2 * i : i; });
  expect_stop({test + merge + arms + join + "%answer = OpCopyObject %u32 %x"}, RunStatus::Rejected, "dominate");
  expect_stop({test + merge + arms + join + phi + " %x %entry"}, RunStatus::Rejected, "dominate");
  expect_stop({test + merge + arms + join + phi}, RunStatus::Rejected, "each predecessor");
  expect_stop({test + arms + join + phi + " %i %entry"}, RunStatus::Rejected, "without a merge");
  expect_stop({test + merge + arms + "OpBranch %then\n%done = OpLabel\n%answer = OpCopyObject %u32 %i"},
              RunStatus::Rejected, "branches back");
  expect_stop({"%again = OpFunctionCall %void %main\n%answer = OpCopyObject %u32 %i"}, RunStatus::Rejected,
              "recursive");
}

TEST(MachineLoader, NamesWhatItLacks) {
  expect_stop({"%answer = OpReadClockKHR %u32 %c3"}, RunStatus::Unsupported, "OpReadClockKHR");
  expect_stop({"%p = OpAccessChain %to_private %huge %i\n%answer = OpLoad %u32 %p", R"(
    %billion = OpConstant %u32 1000000000
    %array = OpTypeArray %u32 %billion
    %to_array = OpTypePointer Private %array
    %to_private = OpTypePointer Private %u32
    %huge = OpVariable %to_array Private)"},
              RunStatus::Unsupported, "MiB");
}

// One machine takes them all, so a stopped run must also leave nothing behind.
TEST(MachineLoader, SurvivesDamagedModules) {
  const std::unique_ptr<Host> host = small_machine();
  Random random(1);
  for (const Source& source : {swapping_loop(), falling_switch(), two_calls(), row_major_matrix()}) {
    const Words intact = module_of(source);
    const RunResult before = run(*host, intact);
    int rejected = 0;
    for (int round = 0; round < 5000; ++round) {
      Words damaged = intact;
      std::uint32_t& word = damaged[5 + random.next() % (damaged.size() - 5)];
      word = static_cast<std::uint32_t>(word > 0xffff ? (word & 0xffff0000) | random.next() % 400
                                                      : random.next() % intact[3]);
      const RunResult result = run(*host, damaged);
      EXPECT_EQ(result.reason.empty(), result.status == RunStatus::Finished);
      rejected += result.status == RunStatus::Rejected ? 1 : 0;
    }
    EXPECT_GT(rejected, 2500);
    EXPECT_EQ(run(*host, intact).outputs, before.outputs);
  }
}

}  // namespace
}  // namespace lockstep::machine
