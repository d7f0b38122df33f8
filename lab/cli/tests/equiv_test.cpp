#include "lab/cli/tests/program.hpp"

namespace lockstep::cli {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class EquivCommand : public ProgramTest {
 protected:
  void write_shader(const std::string& name, std::string_view value, std::string_view decoration = "") const {
    write(name, fmt::format(R"(OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint Vertex %main "main" %in %out
OpDecorate %in Location 0
OpDecorate %out Location 0
{}
%void = OpTypeVoid
%float = OpTypeFloat 32
%action = OpTypeFunction %void
%p_in = OpTypePointer Input %float
%p_out = OpTypePointer Output %float
%two = OpConstant %float 2
%in = OpVariable %p_in Input
%out = OpVariable %p_out Output
%main = OpFunction %void None %action
%entry = OpLabel
%x = OpLoad %float %in
%r = {}
OpStore %out %r
OpReturn
OpFunctionEnd
)",
                            decoration, value));
  }
};

TEST_F(EquivCommand, ExitsByItsVerdictAndPrintsACommandThatReplays) {
  write_shader("sum.spvasm", "OpFAdd %float %x %x");
  write_shader("twice.spvasm", "OpFMul %float %x %two");
  write_shader("the square.spvasm", "OpFMul %float %x %x");
  write_shader("invariant.spvasm", "OpFAdd %float %x %x", "OpDecorate %out Invariant");
  const Finished same = shell("lockstep equiv sum.spvasm twice.spvasm --seed 5");
  EXPECT_EQ(same.status, 0) << same.err;
  EXPECT_THAT(same.out, StartsWith("equivalent: by testing"));
  EXPECT_EQ(shell("lockstep equiv sum.spvasm invariant.spvasm").status, 3);

  const Finished found = shell("lockstep equiv sum.spvasm 'the square.spvasm'");
  EXPECT_EQ(found.status, 1);
  const std::size_t replay = found.out.find("  replay: ");
  ASSERT_NE(replay, std::string::npos) << found.out;
  const Finished again = shell(found.out.substr(replay + 10));
  EXPECT_EQ(again.status, 1) << again.err;
  EXPECT_EQ(again.out, found.out.substr(0, replay));
}

TEST_F(EquivCommand, RefusesBadInputAndKeepsAVerdictThatItCannotStore) {
  write_shader("a.spvasm", "OpFAdd %float %x %x");
  write_shader("b.spvasm", "OpFMul %float %x %x");
  write("junk", "junk");
  expect_refusal("lockstep equiv a.spvasm missing.spv", 2, "missing.spv");
  expect_refusal("lockstep equiv junk a.spvasm", 2, "junk");
  expect_refusal("lockstep equiv a.spvasm b.spvasm --float loose", 2, "'loose'");
  expect_refusal("lockstep equiv a.spvasm b.spvasm --subgroup 12", 2, "--subgroup");
  expect_refusal("lockstep equiv a.spvasm b.spvasm --replay junk", 2, "junk: not an input");
  const Finished run = shell("lockstep equiv a.spvasm b.spvasm --out junk/folder");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.err, HasSubstr("not stored"));
}

}  // namespace
}  // namespace lockstep::cli
