#include "corpora/piglit/shader_runner.hpp"

#include <gmock/gmock.h>

#include "corpora/piglit/scoreboard.hpp"
#include "corpora/piglit/shader_script.hpp"
#include "gpu_exec/process/scratch_directory.hpp"
#include "lab/hosts.hpp"

namespace lockstep::piglit {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using Kind = Outcome::Kind;

std::string script_with(const std::string& commands) {
  return "# A comment\n[require]\nGLSL >= 4.30\n[compute shader]\n#version 330\n"
         "#extension GL_ARB_compute_shader: enable\nvoid main() {}\n[test]\n" +
         commands;
}

TEST(ShaderScript, ReadsTheShaderAndTypedValues) {
  const auto script = parse_shader_script(script_with(
      "uniform mat2x3 m 1 2 3 4 5 0x40c00000\n\nuniform i64vec2 v -1 0x100000000 # why\ntolerance 0.5 0.5 0.5 0\n"
      "compute 3 2 1\nprobe rgb 7 8 0.25 0 1 1\nprobe atomic counter buffer 2 3 >= 9"));
  ASSERT_TRUE(script) << script.error().message;
  EXPECT_EQ(script->glsl, "#version 450\nvoid main() {}\n");
  ASSERT_EQ(script->commands.size(), 5U);
  const auto& matrix = std::get<SetUniform>(script->commands[0].action);
  EXPECT_EQ(std::pair(matrix.columns, matrix.rows), std::pair(2U, 3U));
  EXPECT_EQ(load<float>(matrix.values, 20), 6.0F);
  EXPECT_THAT(to_words(std::get<SetUniform>(script->commands[1].action).values), ElementsAre(~0U, ~0U, 0, 1));
  EXPECT_EQ(script->commands[1].line, 11U);
  EXPECT_THAT(std::get<Compute>(script->commands[2].action).groups, ElementsAre(3, 2, 1));
  const auto& pixel = std::get<ProbePixels>(script->commands[3].action);
  EXPECT_THAT((Words{pixel.x, pixel.y, pixel.channels}), ElementsAre(7, 8, 3));
  EXPECT_THAT(pixel.tolerance, ElementsAre(0.5, 0.5, 0.5, 0));
  const auto& counter = std::get<ProbeBuffer>(script->commands[4].action);
  EXPECT_EQ(counter.buffer, (BufferName{BufferKind::Counters, 2}));
  EXPECT_EQ(counter.offset, 12U);
}

TEST(ShaderScript, RefusesWhatItCannotPerform) {
  const auto expect_error = [](const std::string& commands, ErrorKind kind, const std::string& message) {
    const auto script = parse_shader_script(script_with(commands));
    ASSERT_FALSE(script) << commands;
    EXPECT_EQ(script.error().kind, kind) << commands;
    EXPECT_THAT(script.error().message, HasSubstr(message));
  };
  expect_error("compute 1 1 1", ErrorKind::Unsupported, "no probe");
  expect_error("probe all rgba 0 0 0 0\ncompute 1 1 1", ErrorKind::Unsupported, "no probe");
  expect_error("compute 1 1 1\nprobe all rgba 0 0 0 0\ndraw rect 0 0 1 1", ErrorKind::Unsupported, "'draw rect'");
  expect_error("probe depth 0 0 1", ErrorKind::Unsupported, "'depth'");
  expect_error("probe ssbo int 0 0 == 1 2", ErrorKind::Unsupported, "more words");
  expect_error("[vertex shader]", ErrorKind::Unsupported, "[vertex shader]");
  expect_error("[compute shader]", ErrorKind::Unsupported, "several shaders");
  expect_error("uniform vec2 v 1", ErrorKind::BadInput, "line 9: the command ends too soon");
  expect_error("compute 1 x 1", ErrorKind::BadInput, "'x' is not a number");
  expect_error("probe ssbo int 0 0 = 1", ErrorKind::BadInput, "not a relation");
}

// Every kind of resource, with a buffer and the counters both on OpenGL's binding zero.
constexpr std::string_view all_resources = R"([compute shader]
layout(local_size_x = 2) in;
writeonly uniform image2D picture;
uniform mat2x3 colors;
uniform int step;
layout(binding = 0) uniform atomic_uint runs;
layout(std430) buffer Totals { int totals[2]; };
void main() {
  uint x = gl_LocalInvocationIndex;
  imageStore(picture, ivec2(x, 0), vec4(colors[x], 1.0));
  totals[x] += step;
  atomicCounterIncrement(runs);
}
[test]
texture rgbw 3 (2, 2) GL_RGBA8
image texture 3 GL_RGBA8
fb tex 2d 3
ssbo 0 8
ssbo 0 subdata int 4 10
atomic counters 1
uniform int picture 3
uniform mat2x3 colors 0 0.5 1 1 0.25 0
uniform int step -3
compute 1 1 1
compute 1 1 1
probe rgb 0 0 0 0.5 1
probe rgba 1 0 1 0.25 0 1
probe rgba 0 1 0 0 1 1
probe ssbo int 0 0 < -5
probe ssbo int 0 4 == 4
probe atomic counter 0 == 4
clear color 0 1 0 1
clear
probe all rgba 0 1 0 1
)";

class ShaderRunner : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    auto opened = lab::open_host({.on = GetParam()});
    ASSERT_TRUE(opened) << opened.error().message;
    host_ = std::move(*opened);
  }

  void expect_with(std::string_view from, std::string_view to, Kind kind, const std::string& reason) {
    std::string text(all_resources);
    const Outcome outcome = run_shader_test(text.replace(text.find(from), from.size(), to), *host_, cache_.path());
    EXPECT_EQ(outcome.kind, kind) << to << ": " << outcome.reason;
    EXPECT_THAT(outcome.reason, HasSubstr(reason));
  }

 private:
  std::unique_ptr<Host> host_;
  process::ScratchDirectory cache_ = *process::ScratchDirectory::create();
};

TEST_P(ShaderRunner, PassesOnlyWhenEveryProbeHolds) {
  expect_with("", "", Kind::Passed, "");
  expect_with("colors 0 0.5", "colors 0 0.52", Kind::Failed, "pixel (0, 0) has g");
  expect_with("step -3", "step -4", Kind::Failed, "holds 2, expected == 4 (line 30)");
  expect_with("0 < -5", "0 < -6", Kind::Failed, "expected < -6");
  expect_with("counter 0 == 4", "counter 0 != 4", Kind::Failed, "holds 4");
  expect_with("clear\n", "", Kind::Failed, "pixel (0, 0)");
  expect_with("int step -3", "float step -3", Kind::Failed, "another type");
  expect_with("fb tex 2d 3", "", Kind::Skipped, "window");
  expect_with("+= step", "+= stride", Kind::Skipped, "'stride' : undeclared");
}

INSTANTIATE_TEST_SUITE_P(Hosts, ShaderRunner, testing::Values("vulkan", "machine"));

TEST(Scoreboard, ExcusesOnlyTheListedReportOfAListedTest) {
  auto board = Scoreboard::with_list("# A comment\nshift: race: two lanes store one word\n");
  ASSERT_TRUE(board);
  board->add("shift", {Kind::Excusable, "race: here"});
  board->add("other", {Kind::Skipped, "why"});
  board->add("other", {Kind::Passed});
  EXPECT_EQ(board->failed(), 0U);
  board->add("shift", {Kind::Excusable, "out of bounds: here"});
  board->add("shift", {Kind::Failed, "race: here"});
  board->add("other", {Kind::Excusable, "race: here"});
  EXPECT_EQ(board->summary(), "skipped    1: why\n1 passed, 3 failed, 1 listed, 1 skipped\n");
  EXPECT_FALSE(Scoreboard::with_list("shift: race\n"));
}

}  // namespace
}  // namespace lockstep::piglit
