#include "fuzz/module_generator.hpp"
#include "lab/cli/tests/program.hpp"
#include "lab/spirv_file.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* shader = R"(
  OpCapability Shader
  OpMemoryModel Logical GLSL450
  OpEntryPoint GLCompute %main "main"
  %file = OpString "a.comp"
  OpName %90 "dead"
  OpDecorate %80 BuiltIn WorkgroupSize
  OpDecorate %flag SpecId 3
  OpDecorate %Push Block
  OpMemberDecorate %Push 0 Offset 0
  OpDecorate %group RelaxedPrecision
  %group = OpDecorationGroup
  OpGroupDecorate %group %left_copy %right_copy %a %flag %one
  %void = OpTypeVoid
  %signature = OpTypeFunction %void
  %bool = OpTypeBool
  %uint = OpTypeInt 32 0
  %uvec3 = OpTypeVector %uint 3
  %Push = OpTypeStruct %uint
  %to_push = OpTypePointer PushConstant %Push
  %push = OpVariable %to_push PushConstant
  %flag = OpSpecConstantTrue %bool
  %one = OpConstant %uint 1
  %80 = OpConstantComposite %uvec3 %one %one %one
  %81 = OpConstant %uint 81
  %82 = OpConstantComposite %uvec3 %81 %81 %81
  %main = OpFunction %void None %signature
  %entry = OpLabel
  OpLine %file 1 0
  %a = OpNot %uint %one
  OpNop
  OpSelectionMerge %merge None
  OpBranchConditional %flag %left %right
  %left = OpLabel
  OpLine %file 2 0
  %left_copy = OpNot %uint %one
  OpLine %file 3 0
  %loaded = OpLoad %Push %push Volatile
  OpBranch %merge
  %right = OpLabel
  OpLine %file 4 0
  %right_copy = OpNot %uint %one
  OpBranch %merge
  %merge = OpLabel
  OpReturn
  OpFunctionEnd
  %90 = OpFunction %void None %signature
  %91 = OpLabel
  OpReturn
  OpFunctionEnd
)";

class Opt : public ProgramTest {
 protected:
  void write_words(const std::string& name, const Words& words) const {
    ASSERT_TRUE(write_file(path(name), to_bytes(words)));
  }
  [[nodiscard]] std::string listing(const std::string& name) const {
    return *spirv::disassemble(lab::load_spirv_file(path(name))->serialize());
  }

  // Gives whether the pass changed the module. `lockstep opt` validates what it writes.
  [[nodiscard]] bool expect_bytes_of_spirv_opt(const std::string& name) const {
    const Finished ours = shell(fmt::format("lockstep opt {} -o ours.spv --pass redundancy", name));
    EXPECT_EQ(ours.status, 0) << ours.err;
    if (has_2023_) {
      EXPECT_EQ(shell(fmt::format("spirv-opt --redundancy-elimination {} -o - | cmp - ours.spv", name)).status, 0);
    }
    return read(name) != read("ours.spv");
  }

  void find_spirv_opt() {
    has_2023_ = shell("spirv-opt --version 2>&1").out.find("v2023.1") != std::string::npos;
    if (!has_2023_) fmt::print("spirv-opt 2023.1 is not installed, so this checks validity only\n");
  }

  Words words_ = *spirv::assemble(shader);
  bool has_2023_ = false;
};

TEST_F(Opt, GivesTheBytesOfSpirvOptOnGeneratedModules) {
  find_spirv_opt();
  int changed = 0;
  for (std::uint64_t index = 0; index < 20; ++index) {
    SCOPED_TRACE(index);
    fuzz::Choices choices = fuzz::Choices::for_case(1, index);
    write_words("in.spv", fuzz::generate_module(choices).module);
    changed += expect_bytes_of_spirv_opt("in.spv") ? 1 : 0;
  }
  EXPECT_GE(changed, 10);
}

TEST_F(Opt, GivesTheBytesOfSpirvOptWithLinesAndGroups) {
  find_spirv_opt();
  write_words("in.spv", words_);
  EXPECT_TRUE(expect_bytes_of_spirv_opt("in.spv"));
}

TEST_F(Opt, GivesTheBytesOfSpirvOptWithDebugInformation) {
  find_spirv_opt();
  write("a.comp", R"(#version 450
    layout(binding = 0) buffer B { uint v[]; };
    uint twice(uint x) { return x * 2 + x * 2; }
    void main() {
      uint i = gl_LocalInvocationIndex;
      for (uint k = 0; k < i + 1; ++k) {
        if (v[k] > i + 1) v[i + 1] = twice(i + 1);
      }
    })");
  for (const char* debug : {"-g", "-gV"}) {
    SCOPED_TRACE(debug);
    // glslang 12 writes a line 0, which later validators reject.
    const Finished made =
        shell(fmt::format("glslangValidator -V {} a.comp -o g.spv && spirv-opt --ssa-rewrite g.spv -o ssa.spv && "
                          "spirv-dis ssa.spv | grep -v 'DebugLine %[^ ]* %uint_0 ' | "
                          "spirv-as --target-env spv1.0 -o in.spv -",
                          debug));
    if (made.status != 0) GTEST_SKIP() << "glslangValidator and SPIRV-Tools could not make the module: " << made.err;
    EXPECT_TRUE(expect_bytes_of_spirv_opt("in.spv"));
  }
}

TEST_F(Opt, RemovesDeadItemsInPlaceAndKeepsTheWorkgroupSize) {
  write_words("in.spv", words_);
  ASSERT_EQ(shell("lockstep opt in.spv -o in.spv --pass unreachable-helpers unreferenced-constants").status, 0);
  EXPECT_THAT(listing("in.spv"), HasSubstr("%80 = "));
  for (const char* gone : {"%81", "%82", "%90"}) EXPECT_THAT(listing("in.spv"), Not(HasSubstr(gone)));
}

TEST_F(Opt, SpecializesAndReportsTheInterface) {
  write_words("in.spv", words_);
  const std::string command = "lockstep opt in.spv -o out.spv --pass specialize --constant ";
  expect_refusal(command + "3=false", 0, "descriptor interface changed");
  EXPECT_EQ(shell(command + "3=true").err, "");
  expect_refusal(command + "3=7", 2, "true or false");
  expect_refusal(command + "4=1", 2, "SpecId 4");
}

TEST_F(Opt, ReadsTextAndEitherByteOrder) {
  write("a", shader);
  write_words("b", words_);
  for (std::uint32_t& word : words_) word = __builtin_bswap32(word);
  write_words("c", words_);
  const Finished run =
      shell("for f in a b c; do lockstep opt $f -o $f --pass redundancy || exit; done; cmp a b && cmp a c");
  EXPECT_EQ(run.status, 0) << run.err;
}

TEST_F(Opt, RefusesAMalformedModuleAndLosesNothing) {
  const std::string command = "lockstep opt in.spv -o in.spv --pass redundancy --skip-validation";
  words_.erase(words_.end() - 2);
  write_words("in.spv", words_);
  const std::string before = read("in.spv");
  expect_refusal(command, 2, fmt::format("in.spv: word {}: OpFunctionEnd is inside a block", words_.size() - 1));
  EXPECT_EQ(read("in.spv"), before);
  write("in.spv", before.substr(0, 41));
  expect_refusal(command, 2, "word 10");
  write("in.spv", "no module");
  expect_refusal(command, 2, "word 0");
  expect_refusal(command + " --pass nothing", 2, "unknown pass 'nothing'");
}

TEST_F(Opt, CheckTakesABareModule) {
  write_words("in.spv", words_);
  expect_refusal("lockstep check in.spv --on machine", 0, "constant-removal (not run)");
  expect_refusal("lockstep check in.spv --on machine --subject fault:constants-one-round", 1, "dead-constant-left");
  expect_refusal("lockstep check lockstep-findings --on machine", 0, "PASSED");
}

}  // namespace
}  // namespace lockstep::cli
