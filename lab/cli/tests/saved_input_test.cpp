// Files as editors, shells and web pages leave them must give what the clean file gives.
#include <algorithm>
#include <vector>

#include <nlohmann/json.hpp>

#include "lab/campaign/known.hpp"
#include "lab/cli/tests/program.hpp"

namespace lockstep::cli {
namespace {

using testing::HasSubstr;

std::string replaced(std::string_view text, char letter, std::string_view by) {
  std::string result;
  for (const char& each : text) result += each == letter ? by : std::string_view{&each, 1};
  return result;
}

std::string as_utf16(std::string_view ascii, bool big_endian) {
  std::string bytes = big_endian ? "\xfe\xff" : "\xff\xfe";
  for (const char letter : ascii) bytes += big_endian ? std::string{'\0', letter} : std::string{letter, '\0'};
  return bytes;
}

std::vector<std::string> saved_forms(const std::string& clean) {
  const std::string windows = replaced(clean, '\n', "\r\n");
  return {windows,
          replaced(clean, '\n', "\r"),
          "\xef\xbb\xbf" + windows,
          as_utf16(windows, false),
          as_utf16(windows, true),
          "\n\t\n" + replaced(clean, '\n', " \t\n\n\t"),
          replaced(clean, '\n', "\xc2\xa0\n\xc2\xa0\xe2\x80\x8b"),
          clean.substr(0, clean.find_last_not_of('\n') + 1)};
}

constexpr const char* doubling_case = R"(format = 1
kind = "program"
[launch]
threads = 1
user_sgprs = "00010000 00000000"
[[region]]
name = "data"
address = "0x10000"
size = 4
[[input]]
[[input.memory]]
region = "data"
words = "3f800000"
[[input.expect]]
region = "data"
words = "40000000"
[code]
assembly = '''
global_load_dword v1, v0, s[0:1]
s_waitcnt vmcnt(0)
v_add_f32 v1, v1, v1
global_store_dword v0, v1, s[0:1]
s_endpgm
'''
)";

class SavedInput : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    write("case.toml", doubling_case);
    write("body.s", "v_add_nc_u32 v10, v4, v5\nv_mov_b32 v11, v7\n");
    write("rows.txt", "1 2 3 4\n0xa 0xb 0 0xf\n");
  }

  // `command` reads the file `name`.
  void expect_output(const std::string& command, const std::string& name, const std::vector<std::string>& forms,
                     const std::string& expected) const {
    for (const std::string& form : forms) {
      write(name, form);
      const Finished run = shell(command);
      EXPECT_EQ(run.status, 0) << testing::PrintToString(form) << run.err;
      EXPECT_EQ(run.out, expected) << testing::PrintToString(form);
    }
  }

  const std::string rows_ = "lockstep rows body.s rows.txt --outs 2";
  const std::string sums_ = "00000003 00000004\n00000015 0000000f\n";
};

TEST_F(SavedInput, Rows) {
  expect_output(rows_, "rows.txt", saved_forms(read("rows.txt")), sums_);
  expect_output(rows_, "rows.txt",
                {"# a b c d\n1\t2\t3\t4 ; one\n// 5 6 7 8\n/* 5 6\n7 8 */ 0XA 0XB 0 0XF#two",
                 "1\xc2\xa0 2 3 4\n\xef\xbb\xbf 10 11 0 15"},
                sums_);
  write("rows.txt", as_utf16("/*\r\n*/\r\n1 2 3 4; 5 6 7 8", true));
  expect_refusal(rows_, 2, "rows.txt: line 3: '4;'");
  write("rows.txt", std::string{"1 2 3 4\n1\0 2 3 4", 16});
  expect_refusal(rows_, 2, "rows.txt: line 2: not text");
}

TEST_F(SavedInput, Assembly) {
  const std::string permutations =
      "ds_swizzle_b32 v11, v7 offset:swizzle(QUAD_PERM,0,1,2,3)\ns_waitcnt lgkmcnt(0)\n"
      "V_ADD_NC_U32_DPP V10, V4, V5 QUAD_PERM:[0,1,2,3]";
  expect_output(rows_, "body.s", saved_forms(read("body.s")), sums_);
  expect_output(
      rows_, "body.s",
      {"V_ADD_NC_U32_E64 V10, V4, V[5] CLAMP\nS_WAITCNT VMCNT(0)\nV_MOV_B32_SDWA V11, V7 SRC0_SEL:BYTE_0",
       "# 7 \"sum\"\nv_add_nc_u32 v10, v4, v5 # it's #1\n/* # */ v_mov_b32 v11, v7 // \"\n; s_endpgm",
       ".set OFFSET, '#' - 35\n.set offset, 1\nv_add3_u32 v10, v4, v5, OFFSET\nV1: v_mov_b32 v11, v7", permutations,
       ".if 0\n.space 0x7fffffff\n.endif\nv_add_nc_u32 v10, v4, v5\n.rept 3\nv_mov_b32 v11, v7\n.endr"},
      sums_);
  write("body.s", "/* one\r\ntwo */\r\nV_MOV_B32 V10 # three\r\n");
  expect_refusal(rows_, 2, "body.s: line 3: too few operands");
}

TEST_F(SavedInput, Cases) {
  const std::string convert = "lockstep convert case.toml --to case -o /dev/stdout";
  const std::string clean = shell(convert).out;
  EXPECT_THAT(clean, HasSubstr("v_add_f32_e32 v1, v1, v1"));
  expect_output(convert, "case.toml", saved_forms(doubling_case), clean);
  std::string shouting = doubling_case;
  shouting.replace(shouting.find("program"), 7, "PROGRAM");
  expect_output(convert, "case.toml", {shouting}, clean);
  write("case.toml", std::string{"name = \"a\xc2\xa0z\"\n"} + doubling_case);
  EXPECT_THAT(shell(convert).out, HasSubstr("name = \"a\xc2\xa0z\""));
}

TEST_F(SavedInput, Requests) {
  ASSERT_EQ(shell("lockstep convert case.toml -o CLEAN.REQ && fold -w 60 CLEAN.REQ >wrapped").status, 0);
  expect_output("cat saved | lockstep convert /dev/stdin --to request -o /dev/stdout", "saved",
                saved_forms(read("wrapped")), read("CLEAN.REQ"));
}

TEST_F(SavedInput, ModulesInEveryCommandThatTakesOne) {
  ASSERT_EQ(
      shell("lockstep compile case.toml -o m.spv && lockstep inspect m.spv | sed -n '/^; SPIR-V/,$p' >text").status, 0);
  std::string swapped = read("m.spv");
  for (auto word = swapped.begin(); word != swapped.end(); word += 4) std::reverse(word, word + 4);
  const std::string instructions = "cat saved | lockstep inspect /dev/stdin | grep Op";
  const std::string clean = shell("grep Op text").out;
  EXPECT_THAT(clean, HasSubstr("OpEntryPoint"));
  expect_output(instructions, "saved", saved_forms(read("text")), clean);
  expect_output(instructions, "saved", {swapped}, clean);

  const std::string named = replaced(replaced(read("text"), '%', "%name_"), '\n', "\r\n");
  for (const std::string& form : {swapped, as_utf16(named, false)}) {
    write("saved", form);
    expect_refusal("lockstep check saved --on machine --jobs 1", 0, "PASSED");
    expect_refusal("lockstep opt saved -o out.spv --pass redundancy && lockstep equiv saved out.spv", 0, "equivalent");
    expect_refusal(
        "lockstep compare --runs 0 --base 'cp {in} {out}' --head \"cp $PWD/saved {out}\" --head-env X={in} m.spv", 0,
        "1 equivalent");
  }
  write("saved", "; a note\r\nOpCapability Shader\r\nOpMemoryModel Logical glsl450\r\n");
  expect_refusal("lockstep check saved", 2, "saved: bad SPIR-V assembly: line 3");
}

TEST_F(SavedInput, Deviations) {
  const std::string check =
      "lockstep check --opcodes v_mad_f32 --subject fault:mad-fused --on machine --jobs 1 --cases 8 "
      "--no-reduce --deviations known.txt";
  write("known.txt", "format = 1\n; rounding\n// rounding\n/* and\nrounding */\n");
  expect_refusal(check, 1, "MISMATCH");
  write("known.txt", as_utf16("// Ours\r\nFORMAT\t=\t1 ; first\r\nOPCODE V_MUL_F32 /* or */ V_MAD_F32 // fused", true));
  EXPECT_THAT(shell(check).out, testing::AllOf(HasSubstr("subject"), testing::Not(HasSubstr("MISMATCH"))));
  write("known.txt", "format = 1\nrounding; v_add_f32\n");
  expect_refusal(check, 2, "known.txt:2: 'rounding;'");
}

TEST_F(SavedInput, KnownFindings) {
  std::vector<std::string> forms = saved_forms("format = 1\nwrong-result: v_mad_f32\ncrash: a // b\n");
  forms.emplace_back(
      "; Ours\nFORMAT\t=\t1 # first\n// hang\nWRONG-RESULT:\t V_MAD_F32  # fused\n/* x */\ncrash: a // b");
  for (const std::string& form : forms) {
    write("known.txt", form);
    const auto patterns = lab::read_known_findings(path("known.txt"));
    ASSERT_TRUE(patterns) << patterns.error().message;
    lab::Campaign campaign{.findings = {{"wrong-result: v_mad_f32"}, {"crash: a // b"}, {"crash: a"}, {"hang"}}};
    lab::mark_known(campaign, *patterns);
    std::vector<bool> known;
    for (const lab::CampaignFinding& finding : campaign.findings) known.push_back(finding.known);
    EXPECT_THAT(known, testing::ElementsAre(true, true, false, false)) << form;
    EXPECT_THAT(campaign.stale, testing::IsEmpty()) << form;
  }
}

TEST_F(SavedInput, OddPathsSurviveInSubjectsReportsAndReplayCommands) {
  const std::string folder = "Zo\xc3\xab's \"new\" $dir";
  const std::string quoted = lab::shell_quoted(folder);
  ASSERT_EQ(shell(fmt::format("mkdir {0} && ln -s $(command -v lockstep-adapter) {0}/tool", quoted)).status, 0);
  const std::string subject = lab::shell_quoted("adapter:" + quoted + "/tool --fault mad-fused");
  const Finished run =
      shell(fmt::format("lockstep check --opcodes v_mad_f32 --cases 8 --on machine --jobs 1 --no-reduce --subject {0} "
                        "--out {1}/out --json {1}/out/r.json",
                        subject, quoted));
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  const nlohmann::json finding = nlohmann::json::parse(read(folder + "/out/r.json"))["findings"].at(0);
  EXPECT_THAT(finding["case"].get<std::string>(), testing::StartsWith(folder + "/out/"));
  EXPECT_THAT(run.out, HasSubstr(finding["replay"].get<std::string>()));
  expect_refusal(finding["replay"], 1, "MISMATCH wrong-result");
}

TEST_F(SavedInput, FoldersAndPipes) {
  ASSERT_EQ(shell("mkdir cases && cp case.toml cases/A.TOML").status, 0);
  write("cases/._A.TOML", std::string{"\0\5\26\7\0\2\0\0Mac OS X", 16});
  expect_refusal("lockstep check cases --on machine --jobs 1", 0, "PASSED");
  expect_refusal("cat case.toml | lockstep check /dev/stdin --on machine --jobs 1", 0, "PASSED");
  expect_refusal("cat case.toml | lockstep redgreen --base builtin --head builtin /dev/stdin", 2, "was read already");
  expect_refusal("lockstep generate --kind case --out=-o", 0, "to ./-o");
}

TEST_F(SavedInput, AnOutputThatCannotBeIsRefusedBeforeTheWork) {
  expect_refusal("lockstep compile case.toml -o ./case.toml", 2, "would overwrite the input");
  expect_refusal("lockstep check case.toml --json case.toml", 2, "would overwrite the input");
  expect_refusal("lockstep fuzz --out night --known rows.txt --json rows.txt", 2, "would overwrite the input");
  EXPECT_EQ(read("case.toml"), doubling_case);
  expect_refusal("lockstep fuzz --out night --time 8h --json no/r.json", 2, "there is no folder no");
  expect_refusal("lockstep controls --json .", 2, "it is a folder");
  expect_refusal("lockstep check --out case.toml", 2, "a file has that name");
  expect_refusal("lockstep compare --base a --head b --json r --markdown ./r", 2, "writes it too");
  expect_refusal("lockstep rows . rows.txt", 2, "it is a folder");
}

}  // namespace
}  // namespace lockstep::cli
