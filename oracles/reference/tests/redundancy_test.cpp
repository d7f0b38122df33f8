#include "oracles/reference/redundancy.hpp"

#include <gmock/gmock.h>
#include <spirv-tools/optimizer.hpp>

#include "recompiler/faults.hpp"
#include "recompiler/spirv/module.hpp"
#include "recompiler/spirv/tools.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep {
namespace {

using testing::ElementsAre;

// `body` follows the entry block's label. Ids from 100 to 199 are the test's own.
Words module_with(const std::string& annotations, const std::string& body) {
  const auto words = spirv::assemble(R"(
    OpCapability Shader
    %glsl = OpExtInstImport "GLSL.std.450"
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" %index
    OpExecutionMode %main LocalSize 1 1 1
  )" + annotations + R"(
    OpDecorate %index BuiltIn LocalInvocationIndex
    OpDecorate %Uniforms Block
    OpDecorate %Storage BufferBlock
    OpMemberDecorate %Uniforms 0 Offset 0
    OpMemberDecorate %Storage 0 Offset 0
    OpDecorate %frozen NonWritable
    OpDecorate %uniforms DescriptorSet 0
    OpDecorate %storage DescriptorSet 0
    OpDecorate %frozen DescriptorSet 0
    OpDecorate %uniforms Binding 0
    OpDecorate %storage Binding 1
    OpDecorate %frozen Binding 2
    %void = OpTypeVoid
    %signature = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %one_again = OpConstant %uint 1
    %Uniforms = OpTypeStruct %uint
    %Storage = OpTypeStruct %uint
    %to_input = OpTypePointer Input %uint
    %to_word = OpTypePointer Uniform %uint
    %to_uniforms = OpTypePointer Uniform %Uniforms
    %to_storage = OpTypePointer Uniform %Storage
    %index = OpVariable %to_input Input
    %uniforms = OpVariable %to_uniforms Uniform
    %storage = OpVariable %to_storage Uniform
    %frozen = OpVariable %to_storage Uniform
    %main = OpFunction %void None %signature
    %entry = OpLabel
    %x = OpLoad %uint %index
    %test = OpIEqual %bool %x %one
  )" + body + "\nOpReturn\nOpFunctionEnd");
  EXPECT_TRUE(words) << words.error().message;
  return *words;
}

Words run(decltype(Algorithms::eliminate_redundancy) pass, const Words& words, Fault fault = Fault::None) {
  spirv::Module module = *spirv::Module::parse(words);
  pass(module, fault);
  return module.serialize();
}

Words run_both(const Words& words) {
  const Words result = run(spirv::eliminate_redundancy, words);
  EXPECT_EQ(result, run(reference::eliminate_redundancy, words));
  return result;
}

std::vector<spirv::Id> own_ids_in(const Words& words) {
  const spirv::Module module = *spirv::Module::parse(words);
  std::vector<spirv::Id> ids;
  for (const spirv::Instruction instruction : module) {
    if (instruction.result >= 100 && instruction.result < 200) ids.push_back(instruction.result);
  }
  return ids;
}

std::vector<spirv::Id> survivors(const std::string& body, const std::string& annotations = "") {
  const Words result = run_both(module_with(annotations, body));
  const Status valid = spirv::validate(result);
  EXPECT_TRUE(valid) << valid.error().message;
  return own_ids_in(result);
}

constexpr const char* diamond = R"(
  OpSelectionMerge %merge None
  OpBranchConditional %test %left %right
  %left = OpLabel
  %100 = OpIAdd %uint %x %one
  OpBranch %merge
  %right = OpLabel
  %101 = OpIAdd %uint %x %one
  OpBranch %merge
  %merge = OpLabel
  %102 = OpPhi %uint %100 %left %101 %right
  %103 = OpIAdd %uint %x %one
  %use = OpNot %uint %103)";

TEST(Redundancy, MatchesByValueAndInOperandOrder) {
  EXPECT_THAT(survivors(R"(%100 = OpIAdd %uint %x %one
                           %101 = OpIAdd %uint %x %one_again
                           %102 = OpIAdd %uint %one %x
                           %103 = OpExtInst %uint %glsl UMin %100 %x
                           %104 = OpExtInst %uint %glsl UMin %101 %x
                           %105 = OpExtInst %uint %glsl UMax %101 %x)"),
              ElementsAre(100, 102, 103, 105));
}

TEST(Redundancy, KeepsOnlyTheFirstCopyOfAConstant) {
  EXPECT_THAT(survivors("%100 = OpCopyObject %uint %one\n%101 = OpCopyObject %uint %one\n%102 = OpCopyObject %uint %x"),
              ElementsAre(100));
}

TEST(Redundancy, MergesLoadsOnlyFromReadOnlyMemory) {
  const auto load_twice = [](const char* variable) {
    return survivors(
        fmt::format("%p = OpAccessChain %to_word {} %zero\n%100 = OpLoad %uint %p\n%101 = OpLoad %uint %p", variable));
  };
  EXPECT_THAT(load_twice("%uniforms"), ElementsAre(100));
  EXPECT_THAT(load_twice("%frozen"), ElementsAre(100));
  EXPECT_THAT(load_twice("%storage"), ElementsAre(100, 101));
}

TEST(Redundancy, ComparesDecorationsButNotNames) {
  EXPECT_THAT(survivors("%100 = OpNot %uint %x\n%101 = OpNot %uint %x\n%102 = OpNot %uint %x\n%103 = OpNot %uint %x",
                        R"(OpName %103 "named"
                           OpDecorate %101 RelaxedPrecision
                           OpDecorate %group RelaxedPrecision
                           %group = OpDecorationGroup
                           OpGroupDecorate %group %102 %x)"),
              ElementsAre(100, 101));
}

TEST(Redundancy, SparesSiblingsAndReusesTheirPhi) { EXPECT_THAT(survivors(diamond), ElementsAre(100, 101, 102)); }

TEST(Redundancy, WithoutRollbackTheModuleIsInvalid) {
  const Words words = module_with("", diamond);
  EXPECT_FALSE(spirv::validate(run(spirv::eliminate_redundancy, words, Fault::RedundancyNoRollback)));
  EXPECT_EQ(run(reference::eliminate_redundancy, words, Fault::RedundancyNoRollback), run_both(words));
}

TEST(Redundancy, LeavesUnreachableBlocks) {
  EXPECT_THAT(survivors("OpReturn\n%dead = OpLabel\n%100 = OpNot %uint %x\n%101 = OpNot %uint %x"),
              ElementsAre(100, 101));
}

TEST(Redundancy, KeepsAResultThatAnUnknownInstructionMayUse) {
  const Words words =
      module_with("", "%100 = OpNot %uint %x\n%101 = OpNot %uint %x\n%102 = OpNot %uint %x\nOpNop\n!0x0002fff0 !101");
  EXPECT_THAT(own_ids_in(run_both(words)), ElementsAre(100, 101));
}

TEST(Redundancy, DoesNotRecurseOnDepth) {
  std::string body = "%100 = OpNot %uint %x\n";
  for (int block = 0; block < 50'000; ++block) body += fmt::format("OpBranch %b{0}\n%b{0} = OpLabel\n", block);
  const spirv::Module result = *spirv::Module::parse(run_both(module_with("", body + "%101 = OpNot %uint %x")));
  EXPECT_EQ(result.definition(100).opcode, spv::Op::OpNot);
  EXPECT_EQ(result.definition(101).handle, spirv::no_instruction);
}

// Nested branches and loops over few enough values that many computations repeat.
class RandomBody {
 public:
  explicit RandomBody(std::uint64_t seed) : random_(seed) { add_statements({"%x", "%one", "%one_again"}, 0); }
  [[nodiscard]] Words module() const { return module_with(annotations_, text_); }

 private:
  using Values = std::vector<std::string>;

  std::string new_name() { return fmt::format("%n{}", names_++); }
  const std::string& any_of(const Values& values) { return values[random_.next() % values.size()]; }

  void start_block(const std::string& label) {
    text_ += label + " = OpLabel\n";
    block_ = label;
  }

  std::string add_value(const Values& values) {
    const std::string name = new_name();
    const std::string& first = any_of(values);
    const std::string& second = any_of(values);
    const Values forms = {"OpCopyObject %uint " + first, "OpNot %uint " + first, "OpLoad %uint %index", "OpUndef %uint",
                          "OpIAdd %uint " + first + " " + second};
    text_ += name + " = " + any_of(forms) + "\n";
    if (random_.next() % 8 == 0) annotations_ += "OpDecorate " + name + " RelaxedPrecision\n";
    return name;
  }

  std::string add_branch(const Values& values, int depth) {
    const Values labels = {new_name(), new_name(), new_name()};
    text_ +=
        fmt::format("OpSelectionMerge {} None\nOpBranchConditional %test {} {}\n", labels[2], labels[0], labels[1]);
    std::string inputs;
    for (int arm = 0; arm < 2; ++arm) {
      start_block(labels[arm]);
      inputs += " " + add_statements(values, depth + 1);
      inputs += " " + block_;
      text_ += "OpBranch " + labels[2] + "\n";
    }
    start_block(labels[2]);
    text_ += labels[2] + "_phi = OpPhi %uint" + inputs + "\n";
    return labels[2] + "_phi";
  }

  std::string add_loop(Values values, int depth) {
    const std::string loop = new_name();
    text_ += fmt::format(
        "OpBranch {0}\n{0} = OpLabel\n{0}_phi = OpPhi %uint {1} {2} {0}_next {0}_latch\n"
        "OpLoopMerge {0}_exit {0}_latch None\nOpBranchConditional %test {0}_body {0}_exit\n",
        loop, any_of(values), block_);
    values.push_back(loop + "_phi");
    start_block(loop + "_body");
    const std::string last = add_statements(values, depth + 1);
    text_ += fmt::format("OpBranch {0}_latch\n{0}_latch = OpLabel\n{0}_next = OpCopyObject %uint {1}\nOpBranch {0}\n",
                         loop, last);
    start_block(loop + "_exit");
    return loop + "_phi";
  }

  std::string add_statements(Values values, int depth) {
    for (std::uint64_t left = 1 + random_.next() % 6; left > 0; --left) {
      const std::uint64_t kind = depth < 3 ? random_.next() % 4 : 2;
      values.push_back(kind == 0 ? add_branch(values, depth) : kind == 1 ? add_loop(values, depth) : add_value(values));
    }
    return values.back();
  }

  Random random_;
  std::string annotations_;
  std::string text_;
  std::string block_ = "%entry";
  int names_ = 0;
};

TEST(Redundancy, BothFormsAgreeOnRandomModules) {
  int changed = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const Words words = RandomBody(seed).module();
    const Words result = run_both(words);
    EXPECT_TRUE(spirv::validate(result)) << seed;
    changed += result != words ? 1 : 0;
  }
  EXPECT_GT(changed, 100);
}

TEST(Redundancy, GivesTheBytesOfSpirvOpt2023) {
  if (spirv::tools_version() != "v2023.1")
    GTEST_SKIP() << "SPIRV-Tools " << spirv::tools_version() << " has other rules";
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const Words words = RandomBody(seed).module();
    spvtools::Optimizer optimizer(SPV_ENV_VULKAN_1_1);
    optimizer.RegisterPass(spvtools::CreateRedundancyEliminationPass());
    Words theirs;
    ASSERT_TRUE(optimizer.Run(words.data(), words.size(), &theirs)) << seed;
    EXPECT_EQ(run(spirv::eliminate_redundancy, words), theirs) << seed;
  }
}

}  // namespace
}  // namespace lockstep
