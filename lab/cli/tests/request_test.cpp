#include "lab/cli/tests/program.hpp"

namespace lockstep::cli {
namespace {

using testing::HasSubstr;
using testing::Not;

class Requests : public ProgramTest {
 protected:
  std::string passing(const std::string& command) const {
    const Finished run = shell(command);
    EXPECT_EQ(run.status, 0) << command << '\n' << run.out << run.err;
    return run.out;
  }

  // As in a title's dump, the descriptors are behind a pointer and the buffers are missing.
  void write_dump() const {
    write("dump.toml", R"(format = 1
kind = "program"
[launch]
user_sgprs = "00005000 00000000"
[[region]]
name = "table"
address = "0x5000"
size = 32
[[input]]
[[input.memory]]
region = "table"
words = "00100000 00000007 00100000 31016fac 00900000 00000007 00100000 31016fac"
[code]
assembly = '''
  s_load_dwordx8 s[4:11], s[0:1], 0
  v_lshlrev_b32 v0, 2, v0
  s_waitcnt lgkmcnt(0)
  buffer_load_dword v1, v0, s[4:7], 0 offen
  s_waitcnt vmcnt(0)
  v_xor_b32 v2, v1, v0
  v_xor_b32 v3, v1, v0
  v_add_nc_u32 v1, v2, v3
  buffer_store_dword v1, v0, s[8:11], 0 offen
  s_endpgm
'''
)");
    passing("lockstep convert dump.toml -o dump.req");
  }
};

TEST_F(Requests, GeneratedOnesRunAndCompileAsTheirProgramsDo) {
  EXPECT_THAT(passing("lockstep generate --kind request --count 2 --out made && lockstep check made --on machine"),
              HasSubstr("2 distinct programs executed"));
  EXPECT_THAT(read("made/request-1-000000.req"), testing::StartsWith("NVNQQ"));
  passing("lockstep compile made/request-1-000001.req -o a.spv");
}

TEST_F(Requests, ADumpRunsOnMadeUpData) {
  write_dump();
  EXPECT_THAT(passing("lockstep check dump.req --on machine"), HasSubstr("1 distinct programs executed"));
  passing("lockstep convert dump.req --to program -o ran.toml");
  EXPECT_THAT(read("ran.toml"),
              testing::AllOf(HasSubstr("\"0x700100000\""), HasSubstr("\"0x700900000\""), HasSubstr("private = true")));
}

TEST_F(Requests, ADumpsOwnRaceOrUndefinedReadIsNoFinding) {
  write_dump();
  for (const auto& [edit, cause] :
       {std::pair{"v_mov_b32 v2, 0\\n  ds_write_b32 v2, v0", "data race"}, {"ds_read_b32 v1, v0", "reads LDS"}}) {
    passing(fmt::format("sed 's/^  buffer_store/  {}\\n&/; s/^user_sgprs/lds_bytes = 128\\n&/' dump.toml > odd.toml",
                        edit));
    expect_refusal("lockstep convert odd.toml -o odd.req && lockstep check odd.req --on machine", 3, cause);
  }
}

TEST_F(Requests, FindingsFromAUsersFilesArePrivateAndReplay) {
  write_dump();
  const Finished run = shell(
      "lockstep check dump.req --only requests --cases 3 --on machine --subject fault:helpers-calls-ignored --out "
      "found --json r.json");
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  EXPECT_THAT(run.out + read("r.json"), Not(HasSubstr("v_xor_b32")));
  EXPECT_THAT(read("r.json"), HasSubstr("\"private\": true"));
  EXPECT_EQ(passing("grep -L '^private = true' found/*; true"), "");
  expect_refusal("lockstep check found/mutant-* --on machine --subject fault:helpers-calls-ignored", 1, "MISMATCH");
  passing("lockstep check found --on machine");
}

TEST_F(Requests, ConvertGoesThroughLogsAndCasesByteForByte) {
  write_dump();
  passing("lockstep convert dump.toml --stage fragment --request-version 64 -o pixel.req");
  passing(
      "(echo RecompileRequest:; fold -w 80 dump.req; echo; echo Aborted; cat pixel.req) | sed 's/$/\\r/' > two.log");
  expect_refusal("lockstep convert two.log -o a.req", 2, "--index");
  for (const auto& [index, name] : {std::pair{1, "dump.req"}, {2, "pixel.req"}}) {
    passing(fmt::format("lockstep convert two.log --index {} -o a.toml && lockstep convert a.toml -o a.req", index));
    EXPECT_EQ(read("a.req"), read(name));
  }
  EXPECT_THAT(
      passing("sed -i s/v_xor_b32/v_and_b32/ a.toml && lockstep convert a.toml -o b.req && lockstep inspect b.req"),
      testing::AllOf(HasSubstr("fragment request, version 64"), HasSubstr("v_and_b32")));
  expect_refusal("lockstep compile pixel.req -o a.spv", 3, "only compute requests");
  expect_refusal("lockstep convert dump.req -o a.txt", 2, "--to");
}

TEST_F(Requests, StatsRankAFolderWithoutCodeAndNameBadFiles) {
  write_dump();
  passing(
      "lockstep generate --kind request --out dumps && cp dump.req dumps/a.req && head -c 60 dump.req > dumps/cut.req");
  const Finished run = shell("lockstep inspect --stats dumps");
  EXPECT_EQ(run.status, 2);
  EXPECT_THAT(run.out, testing::ContainsRegex("request-1-000000.req.*\n.*a.req +compute +13 +10 +1 +4 +0"));
  EXPECT_THAT(run.out, Not(HasSubstr("s_endpgm")));
  EXPECT_THAT(run.err, testing::ContainsRegex("cut.req.*truncated"));
}

TEST_F(Requests, ACodeObjectIsShownAndConverted) {
  passing("cp \"$SOURCE\"/corpora/seeds/code_object/probe.co .");
  EXPECT_THAT(passing("lockstep inspect probe.co"), HasSubstr("s_endpgm"));
  passing("lockstep convert probe.co -o probe.req && lockstep check probe.req --on machine");
}

TEST_F(Requests, CompareGeneratesThemForTheReplayTool) {
  write("agc_shader_replay", R"(#!/bin/sh
for word; do file=$word; done
lockstep compile "$file" -o "${file##*/}.spv"
)");
  passing("chmod +x agc_shader_replay");
  passing("lockstep compare --base ./agc_shader_replay --head ./agc_shader_replay --cases 1 --runs 0 --json r.json");
  EXPECT_THAT(read("r.json"), testing::AllOf(HasSubstr("request-1-000000.req"), HasSubstr("\"identical\": 1")));
}

TEST_F(Requests, MutantsShowTheShareThatCompiles) {
  EXPECT_THAT(passing("lockstep check --only requests --cases 10 --on machine"),
              HasSubstr("of 10 mutated requests compiled"));
}

}  // namespace
}  // namespace lockstep::cli
