#include <nlohmann/json.hpp>

#include "fuzz/glsl/glslang.hpp"
#include "lab/cli/tests/program.hpp"
#include "oracles/case/case_file.hpp"
#include "oracles/case/module_case.hpp"
#include "oracles/case/probe.hpp"

namespace lockstep::cli {
namespace {

using nlohmann::json;
using testing::HasSubstr;

std::string case_text(std::string_view body, const Words& expected = {}) {
  const std::vector<Row> rows{{0x3f800001, 0x3f800001, 0xbf800002, 0}};
  ProgramCase program = *probe_from_rows(body, rows, {});
  if (!expected.empty()) program.inputs[0].expected.push_back({.region = probe_output_region, .words = expected});
  return to_toml(program);
}

using Check = ProgramTest;

TEST_F(Check, WhatCampaignsFoundStaysMended) {
  const Finished run = shell("lockstep check \"$SOURCE/corpora/campaigns\" --on machine");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(run.out, HasSubstr("pair: pass-lists"));
}

TEST_F(Check, TheCorpusAgrees) {
  const Finished run = shell("lockstep check \"$SOURCE/corpora/cases\" --json report.json");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  const json report = json::parse(read("report.json"));
  EXPECT_GE(report["programs"], 31);
  EXPECT_EQ(report["counts"]["inconclusive"], 0) << run.out;
  EXPECT_EQ(report["counts"]["unsupported"], 0) << run.out;
}

TEST_F(Check, TheReportIsTheSameForAnyJobCount) {
  const Finished one = shell("lockstep check --cases 6 --seed 5 --jobs 1 --json report.json");
  const Finished three = shell("lockstep check --cases 6 --seed 5 --jobs 3");
  EXPECT_EQ(one.status, 0) << one.out << one.err;
  EXPECT_EQ(one.out, three.out);

  const json report = json::parse(read("report.json"));
  EXPECT_EQ(report["format"], 1);
  EXPECT_EQ(report["seed"], 5);
  EXPECT_EQ(report["programs"], 6);
  EXPECT_GT(report["cpu_seconds"], 0);
  EXPECT_EQ(report["findings"], json::array());
  EXPECT_FALSE(std::filesystem::exists(path("lockstep-findings")));
}

TEST_F(Check, AFusedMadIsExplainedAndItsReplayFailsToo) {
  write("a mad.toml", case_text("v_mad_f32 v10, v4, v5, v6"));
  EXPECT_EQ(shell("lockstep check 'a mad.toml'").status, 0);

  const Finished run =
      shell("lockstep check 'a mad.toml' --subject fault:mad-fused --no-reduce --out 'out dir' --json report.json");
  EXPECT_EQ(run.status, 1);
  // (1 + 2^-23)^2 - (1 + 2^-22) is 2^-46, which a product rounded first has lost.
  for (const char* words :
       {"lane      0 of wave 0", "expected  0x00000000  0", "actual    0x28800000  1.42", "v_mad_f32"}) {
    EXPECT_THAT(run.out, HasSubstr(words));
  }
  const json finding = json::parse(read("report.json"))["findings"][0];
  EXPECT_EQ(finding["signature"], "wrong-result");
  EXPECT_EQ(shell(finding["replay"]).status, 1);
  EXPECT_EQ(shell("lockstep check " + lab::shell_quoted(finding["case"].get<std::string>())).status, 0);
}

TEST_F(Check, TheMachineAgreesWithTheDriver) {
  if (const auto version = fuzz::glslang_version(); !version) GTEST_SKIP() << version.error().message;
  for (const auto& [arguments, verdicts] : {std::pair{"--only glsl", 9}, {"--only hosts --on machine", 3}}) {
    const Finished run = shell(fmt::format("lockstep check {} --cases 3 --json report.json", arguments));
    EXPECT_EQ(run.status, 0) << run.out << run.err;
    EXPECT_EQ(json::parse(read("report.json"))["counts"]["agree"], verdicts) << run.out;
  }
}

// No two hosts approximate a sine alike, which makes a real difference to report.
TEST_F(Check, AModuleOnWhichTheHostsDifferIsStoredAndReplays) {
  if (const auto version = fuzz::glslang_version(); !version) GTEST_SKIP() << version.error().message;
  const Words module = *fuzz::compile_glsl(R"(#version 450
    layout(local_size_x = 64) in;
    layout(binding = 0) buffer Data { float data[]; };
    void main() { data[gl_LocalInvocationIndex] = sin(gl_LocalInvocationIndex * 100.1); })");
  write("sine.toml", to_toml(ModuleCase{.module = module,
                                        .interface = {.bindings = {{.size = 256}}},
                                        .buffer_sizes = {256},
                                        .inputs = {{Contents{}}}}));
  expect_refusal("lockstep check sine.toml --json report.json", 1, "hosts-differ");
  expect_refusal(json::parse(read("report.json"))["findings"][0]["replay"], 1, "hosts-differ");
}

TEST_F(Check, AMissingRollbackGivesAnInvalidModule) {
  const Finished run = shell("lockstep check --cases 20 --subject fault:redundancy-no-rollback");
  EXPECT_EQ(run.status, 1);
  EXPECT_THAT(run.out, HasSubstr("invalid-module"));
  EXPECT_THAT(run.out, HasSubstr("dominate"));
}

TEST_F(Check, ExpectedMemoryIsHeldAgainstTheInterpreterToo) {
  write("wrong.toml", case_text("v_mov_b32 v10, 7", {8}));
  expect_refusal("lockstep check wrong.toml", 1, "truth-differs");
}

TEST_F(Check, ComparingNothingDoesNotPass) {
  write("endless.toml", case_text("again: s_branch again"));
  expect_refusal("lockstep check endless.toml", 3, "loops for ever");
  write("silent.toml", case_text("s_endpgm"));
  expect_refusal("lockstep check silent.toml", 3, "stores nothing");
  write("graphics.toml", case_text("v_interp_p1_f32 v10, v4, attr0.x"));
  expect_refusal("lockstep check graphics.toml", 3, "v_interp_p1_f32 at offset");
}

TEST_F(Check, BadFilesAreRefusedByName) {
  const std::string good = case_text("v_mov_b32 v10, v4");
  write("empty.toml", "");
  write("cut.toml", good.substr(0, good.find("v_mov_b32")));
  write("kind.toml", "format = 1\nkind = \"poem\"\n");
  write("binary.toml", std::string{"\x7f"
                                   "ELF\2\1\1\0\0\0",
                                   10});
  write("assembly.toml", std::string{good}.replace(good.find("v_mov_b32"), 9, "v_move_it"));
  for (const std::string name :
       {"empty.toml", "cut.toml", "kind.toml", "binary.toml", "assembly.toml", "absent.toml"}) {
    expect_refusal("lockstep check " + name, 2, name);
    expect_refusal("lockstep compile -o out.spv " + name, 2, name);
  }
  EXPECT_FALSE(std::filesystem::exists(path("out.spv")));
  expect_refusal("mkdir none && lockstep check none", 2, "holds no");
}

TEST_F(Check, BadUsageNamesTheMend) {
  expect_refusal("lockstep check --cases 0", 2, "--cases");
  expect_refusal("lockstep check --cases -3", 2, "--cases");
  expect_refusal("lockstep check --cases 1 --subject fault:none", 2, "mad-fused");
  expect_refusal("lockstep check --cases 1 --target vega", 2, "portable");
  expect_refusal("lockstep check --cases 1 --device 'no such card'", 2, "llvmpipe");
  expect_refusal("lockstep chekc", 2, "chekc");
  expect_refusal("lockstep", 2, "check");
}

using Compile = ProgramTest;

TEST_F(Compile, BothKindsOfAlgorithmWriteTheSameValidModule) {
  write("case.toml", case_text("v_add_f32 v10, v4, v5\nv_readfirstlane_b32 s8, v10\nv_mov_b32 v11, s8"));
  const Finished run = shell(
      "lockstep compile case.toml -o fast.spv && lockstep compile case.toml -o old.spv --algorithms reference && "
      "lockstep compile case.toml -o native.spv --target subgroup32 --opt full && "
      "spirv-val --target-env vulkan1.1 fast.spv && spirv-val --target-env vulkan1.1 native.spv");
  EXPECT_EQ(run.status, 0) << run.err;
  EXPECT_EQ(read("fast.spv"), read("old.spv"));
  EXPECT_NE(read("fast.spv"), read("native.spv"));
}

using Environment = ProgramTest;

TEST_F(Environment, DevicesAndDoctorDescribeLavapipe) {
  EXPECT_THAT(shell("lockstep devices").out, testing::ContainsRegex("llvmpipe.*lanes measured"));
  EXPECT_EQ(shell("lockstep doctor").status, 0);
}

TEST_F(Environment, AMissingGlslangIsNamed) {
  expect_refusal("PATH=${PATH%%:*} lockstep check --only glsl", 2, "glslang-tools");
}

TEST_F(Environment, AMissingDriverIsAnErrorThatNamesItsPackage) {
  const std::string hidden = "VK_ICD_FILENAMES=none.json VK_DRIVER_FILES=none.json ";
  expect_refusal(hidden + "lockstep check --cases 1", 2, "mesa-vulkan-drivers");
  expect_refusal(hidden + "lockstep check --only hosts --on machine", 2, "mesa-vulkan-drivers");
  expect_refusal(hidden + "lockstep doctor", 2, "mesa-vulkan-drivers");
}

}  // namespace
}  // namespace lockstep::cli
