#include "oracles/reference/specializer.hpp"

#include <gtest/gtest.h>

#include "recompiler/spirv/tools.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::spirv {
namespace {

using spv::Op;

// %n is 5 unless it is given a value, and %x, %p and %v are unknown.
Words module_with(const std::string& body, const std::string& decorations = "", const std::string& globals = "") {
  const Result<Words> words = assemble(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %n SpecId 3 )" + decorations +
                                       R"(
    %void = OpTypeVoid %signature = OpTypeFunction %void %bool = OpTypeBool
    %uint = OpTypeInt 32 0 %float = OpTypeFloat 32 %pair = OpTypeVector %uint 2
    %pointer = OpTypePointer Workgroup %uint %out = OpVariable %pointer Workgroup
    %0u = OpConstant %uint 0 %1u = OpConstant %uint 1 %32u = OpConstant %uint 32 %yes = OpConstantTrue %bool
    %n = OpSpecConstant %uint 5 )" + globals +
                                       R"(
    %main = OpFunction %void None %signature %entry = OpLabel
    %x = OpLoad %uint %out %p = OpIEqual %bool %x %0u %v = OpCompositeConstruct %pair %x %n
    )" + body + " OpReturn OpFunctionEnd");
  if (!words) throw std::runtime_error(words.error().message);
  return *words;
}

Words run(decltype(Algorithms::specialize) form, const Words& words, const Specialization& how) {
  Module module = *Module::parse(words);
  EXPECT_TRUE(form(module, how, Fault{}));
  return module.serialize();
}

// Also holds the result to all that is true of every valid module.
Module specialized(const Words& words, const std::vector<SpecConstant>& values = {}) {
  const Words result = run(&specialize, words, {values});
  for (const Words* module : {&words, &result}) {
    const Status valid = validate(*module);
    EXPECT_TRUE(valid) << valid.error().message;
  }
  EXPECT_EQ(run(&reference::specialize, words, {values}), result);
  EXPECT_EQ(run(&specialize, result, {values}), result);
  return *Module::parse(result);
}

int count(const Module& module, Op opcode) {
  int found = 0;
  for (const Instruction instruction : module) found += instruction.opcode == opcode ? 1 : 0;
  return found;
}

std::optional<std::uint32_t> stored_constant(const Module& module) {
  for (const Instruction instruction : module) {
    if (instruction.opcode != Op::OpStore) continue;
    const Instruction value = module.definition(instruction.operands[1]);
    if (value.opcode == Op::OpConstant) return value.operands[0];
  }
  return std::nullopt;
}

TEST(Specializer, FoldsOnlyWhatIsDefined) {
  const std::pair<std::string, std::optional<std::uint32_t>> rows[] = {
      {"OpISub %uint %1u %n", 0xfffffffc},   {"OpShiftLeftLogical %uint %n %n", 160},
      {"OpNot %uint %n", 0xfffffffa},        {"OpBitFieldUExtract %uint %n %0u %32u", 5},
      {"OpUDiv %uint %32u %n", 6},           {"OpBitFieldUExtract %uint %n %32u %0u", 0},
      {"OpSelect %uint %p %n %n", 5},        {"OpBitFieldUExtract %uint %n %1u %32u", std::nullopt},
      {"OpUMod %uint %n %0u", std::nullopt}, {"OpShiftRightLogical %uint %n %32u", std::nullopt},
  };
  for (const auto& [operation, want] : rows) {
    EXPECT_EQ(stored_constant(specialized(module_with("%r = " + operation + " OpStore %out %r"))), want) << operation;
  }
}

TEST(Specializer, TakesOneValueForAConstant) {
  const Words words = module_with("OpStore %out %twice", "", "%twice = OpSpecConstantOp %uint IAdd %n %n");
  EXPECT_EQ(stored_constant(specialized(words)), 10);
  EXPECT_EQ(stored_constant(specialized(words, {{.id = 3, .bits = 21}})), 42);
  Module module = *Module::parse(words);
  const SpecConstant twice[] = {{.id = 3}, {.id = 3}};
  EXPECT_FALSE(specialize(module, {twice}, Fault{}));
}

TEST(Specializer, TurnsExtractsIntoAShuffle) {
  const Module module = specialized(module_with(R"(
    %a = OpVectorExtractDynamic %uint %v %1u %b = OpCompositeExtract %uint %v 0
    %swapped = OpCompositeConstruct %pair %a %b %r = OpVectorExtractDynamic %uint %swapped %x OpStore %out %r)"));
  EXPECT_EQ(count(module, Op::OpVectorShuffle), 1);
  EXPECT_EQ(count(module, Op::OpCompositeExtract), 0);
}

const std::string early_exit = R"(
    OpSelectionMerge %merge None OpBranchConditional %yes %then %merge
    %then = OpLabel %y = OpIAdd %uint %x %n OpBranchConditional %p %merge %rest
    %rest = OpLabel OpStore %out %n OpBranch %merge
    %merge = OpLabel %r = OpPhi %uint %x %entry %y %then %y %rest OpStore %out %r)";

TEST(Specializer, KeepsASelectionThatIsLeftEarly) {
  const Module module = specialized(module_with(early_exit));
  EXPECT_EQ(count(module, Op::OpSelectionMerge), 1);
  EXPECT_EQ(count(module, Op::OpPhi), 0);
}

const std::string loop_that_always_breaks = R"(
    OpBranch %head
    %head = OpLabel %i = OpPhi %uint %0u %entry %next %latch OpLoopMerge %exit %latch None OpBranch %body
    %body = OpLabel OpSelectionMerge %stay None OpSwitch %n %stay 5 %leave
    %leave = OpLabel OpBranch %exit
    %stay = OpLabel OpBranch %latch
    %latch = OpLabel %next = OpIAdd %uint %i %1u OpBranch %head
    %exit = OpLabel OpStore %out %i)";

TEST(Specializer, KeepsTheBackEdgeOfALiveLoop) {
  const Module module = specialized(module_with(loop_that_always_breaks));
  EXPECT_EQ(count(module, Op::OpLoopMerge), 1);
  EXPECT_EQ(count(module, Op::OpIAdd), 0);
}

TEST(Specializer, ReusesOnlyBareCastsOfOneBlock) {
  const std::string sum = " %sum = OpFAdd %float %a %b %r = OpBitcast %uint %sum OpStore %out %r";
  const auto casts = [&](const std::string& between, const std::string& decorations) {
    const std::string body = "%a = OpBitcast %float %x " + between + " %b = OpBitcast %float %x" + sum;
    return count(specialized(module_with(body, decorations)), Op::OpBitcast);
  };
  EXPECT_EQ(casts("", ""), 2);
  EXPECT_EQ(casts("OpBranch %next %next = OpLabel", ""), 3);
  for (const std::string target : {"%a", "%b"}) {
    EXPECT_EQ(casts("", "OpDecorate " + target + " RelaxedPrecision"), 3);
    EXPECT_EQ(casts("", "OpDecorate %g RelaxedPrecision %g = OpDecorationGroup OpGroupDecorate %g " + target), 3);
  }
}

TEST(Specializer, LeavesWhatAnUnknownInstructionMayUse) {
  Module module = *Module::parse(module_with("%100 = OpIAdd %uint %n %n"));
  ASSERT_TRUE(module.insert_before(module.next(module.definition(100).handle), static_cast<Op>(0xfff0), Words{100}));
  for (const auto form : {&specialize, &reference::specialize}) {
    EXPECT_EQ(count(*Module::parse(run(form, module.serialize(), {})), Op::OpIAdd), 1);
  }
}

TEST(Specializer, SurvivesWellFormedButInvalidModules) {
  int tried = 0;
  for (std::uint64_t seed = 0; seed < 6000; ++seed) {
    Words words = module_with(seed % 2 == 0 ? early_exit : loop_that_always_breaks);
    for (std::uint64_t edit = 0; edit <= seed % 3; ++edit) {
      const std::uint64_t random = mix(4 * seed + edit);
      words[5 + random % (words.size() - 5)] = 1 + static_cast<std::uint32_t>(random >> 32) % (words[3] - 1);
    }
    if (!Module::parse(words)) continue;
    ++tried;
    for (const auto form : {&specialize, &reference::specialize}) EXPECT_FALSE(run(form, words, {}).empty());
  }
  EXPECT_GT(tried, 500);
}

}  // namespace
}  // namespace lockstep::spirv
