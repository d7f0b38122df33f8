#include "oracles/case/case_file.hpp"

#include <gmock/gmock.h>

#include "recompiler/support/files.hpp"

namespace lockstep {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

constexpr std::string_view small_case = R"(format = 1
kind = "program"
[launch]
wave_size = 64
[[region]]
name = "data"
address = "0x1000"
size = 16
[[input]]
[[input.memory]]
region = "data"
words = "0x1 00000002*2"
[[input.expect]]
region = "data"
offset = 8
words = '''
00000005
00000006
'''
[code]
assembly = '''
s_mov_b32 s0, 1
s_endpgm
'''
)";

std::string error_of(const Result<ProgramCase>& result) {
  if (result) return "no error";
  EXPECT_EQ(result.error().kind, ErrorKind::BadInput);
  return result.error().message;
}

std::string edited(std::string_view before, std::string_view after) {
  std::string text(small_case);
  return text.replace(text.find(before), before.size(), after);
}

ProgramCase case_with_every_field() {
  ProgramCase program{.name = "all \"of\" it\\", .description = "two\nlines,\ttab, \x7f and caf\xc3\xa9"};
  program.finding = FindingNote{"execution", "wrong value", "fault:mad-fused", "lavapipe", UINT64_MAX};
  program.shader.code = {0xbe800381, 0xffffffff, 0xbf820000, 0xbf810000};
  program.shader.code_address = 0x4000;
  program.shader.launch = {64, {3, 4, 5}, {2, 1, 7}, {1, 2, 0xffffffff}, {true, false, true}, true, 3, 512};
  program.shader.launch.mode = {1, 3, 2, 1, true, false, true};
  program.shader.regions = {{"in", 0xffff'0000'0000, 4096}, {"out put", 0, 64}};
  Words runs(40, 7);
  runs[3] = 1;
  runs[29] = 2;
  program.inputs.push_back({{{runs, UINT64_MAX, 0}, {{}, std::nullopt, 0xeeeeeeee}}, {{1, 8, {1, 2}, 3, true}}});
  program.inputs.push_back({{{}, {}}, {}});
  program.inputs.push_back({{{{}, 0, 0}, {Words(16, 9)}}, {{0, 0, Words(1024, 0)}, {1, 60, {4}}}});
  return program;
}

TEST(CaseFile, FillsInDefaults) {
  const auto program = parse_program_case(small_case);
  ASSERT_TRUE(program) << program.error().message;
  EXPECT_EQ(program->shader.launch, (Launch{.wave_size = 64, .threads = {64, 1, 1}}));
  EXPECT_THAT(program->shader.code, ElementsAre(0xbe800381, 0xbf810000));
  EXPECT_THAT(program->shader.regions, ElementsAre(Region{"data", 0x1000, 16}));
  EXPECT_THAT(program->inputs, ElementsAre(InputSet{{Contents{{1, 2, 2}}}, {Expectation{0, 8, {5, 6}}}}));
  EXPECT_FALSE(program->finding);
}

TEST(CaseFile, TakesRawCodeWords) {
  const auto program = parse_program_case("format = 1\nkind = 'program'\n[[input]]\n[code]\nwords = 'bf810000'");
  ASSERT_TRUE(program) << program.error().message;
  EXPECT_THAT(program->shader.code, ElementsAre(0xbf810000));
}

TEST(CaseFile, RoundTripsEveryField) {
  const ProgramCase program = case_with_every_field();
  const std::string text = to_toml(program);
  const auto again = parse_program_case(text);
  ASSERT_TRUE(again) << again.error().message << "\n" << text;
  EXPECT_TRUE(*again == program) << text;
  EXPECT_THAT(text, HasSubstr("words = \"00000000*1024\""));
}

TEST(CaseFile, OpensAfterWritingTextThatIsNotUtf8) {
  ProgramCase program = case_with_every_field();
  program.description = "\xff \xc3 \xed\xa0\x80";
  EXPECT_EQ(error_of(parse_program_case(to_toml(program))), "no error");
}

TEST(CaseFile, RefusesAWrittenFileCutAnywhere) {
  const std::string text = to_toml(case_with_every_field());
  for (std::size_t size = 0; size + 1 < text.size(); ++size) {
    EXPECT_FALSE(parse_program_case(std::string_view(text).substr(0, size))) << "cut to " << size << " bytes";
  }
}

TEST(CaseFile, ErrorsNameTheLineAndTheCause) {
  struct Mistake {
    std::string_view before;
    std::string_view after;
    int line;
    std::string cause;
  };
  const Mistake mistakes[] = {
      {"format = 1", "format = 2\nnovelty = 1", 1, "use a newer one"},
      {"format = 1", "", 1, "`format` is missing"},
      {"\"program\"", "\"module\"", 2, "is \"module\""},
      {"wave_size", "wavesize", 4, "unknown key `launch.wavesize`"},
      {"size = 16", "length = 16", 8, "unknown key `region.length`"},
      {"size = 16", "", 5, "`region.size` is missing"},
      {"= 64", "= 48", 4, "must be 32 or 64"},
      {"= 64", "= 4294967328", 4, "from 32 to 64"},
      {"= 64", "= 64.0", 4, "must be a number"},
      {"= 64", "= ", 4, "not valid TOML"},
      {"wave_size = 64", "threads = [64, 64]", 4, "64x64x1"},
      {"wave_size = 64", "groups = [1, 1, 1, 1]", 4, "one to three"},
      {"wave_size = 64", "user_sgprs = '0x0*33'", 4, "33 user SGPRs"},
      {"wave_size = 64", "group_id_x = 1", 4, "true or false"},
      {"[launch]\nwave_size = 64", "[float_mode]\nround_f32 = 'odd'", 4, "nearest-even, up"},
      {"[[region]]", "[region]", 5, "[[region]]"},
      {"\"0x1000\"", "\"1000\"", 7, "hex string"},
      {"\"0x1000\"", "\"0x1001\"", 7, "multiples of 4"},
      {"size = 16", "size = -16", 8, "not negative"},
      {"size = 16", "size = 0x80000000", 8, "past the limit"},
      {"[[input]]", "[[region]]\nname = 'data'\naddress = 0\nsize = 4\n[[input]]", 10, "earlier region"},
      {"[[input]]", "[[region]]\nname = 'more'\naddress = 0x1004\nsize = 4\n[[input]]", 5, "overlap"},
      {"region = \"data\"", "region = \"date\"", 11, "no [[region]] has that name"},
      {"[[input.expect]]", "[[input.memory]]\nregion = 'data'\n[[input.expect]]", 14, "already fills"},
      {"*2", "*4", 12, "passes the end of region \"data\""},
      {"*2", "*99999999999", 12, "past the limit"},
      {"0x1 ", "10 ", 12, "\"10\" is not a 32-bit word"},
      {"0x1 ", "0x100000000 ", 12, "not a 32-bit word"},
      {"\"0x1 00000002*2\"", "[1, 2]", 12, "one string of hex words"},
      {"words = \"0x1 00000002*2\"", "seed = 1\nfill = 2", 13, "together with `seed`"},
      {"offset = 8", "offset = 12", 16, "passes the end"},
      {"offset = 8", "offset = '0xfffffffffffffffc'", 16, "passes the end"},
      {"offset = 8", "offset = 2", 15, "multiple of 4"},
      {"00000006", "0000006", 18, "\"0000006\""},
      {"00000005\n00000006", "", 16, "at least one word"},
      {"[code]", "[code]\nwords = '0x0'", 21, "together with `assembly`"},
      {"s_endpgm", "s_endprogram", 23, ""},
      {"'''\ns_mov_b32 s0, 1\ns_endpgm\n'''", "'''s_nop 0\ns_bad'''", 22, ""},
      {"s_mov_b32 s0, 1\ns_endpgm", "", 21, "no code"},
  };
  for (const Mistake& mistake : mistakes) {
    const std::string message = error_of(parse_program_case(edited(mistake.before, mistake.after)));
    EXPECT_THAT(message, StartsWith(fmt::format("line {}: ", mistake.line))) << mistake.after;
    EXPECT_THAT(message, HasSubstr(mistake.cause));
  }
}

TEST(CaseFile, NeedsAnInputSet) {
  EXPECT_THAT(error_of(parse_program_case("format = 1\nkind = 'program'\n[code]\nwords = 'bf810000'")),
              HasSubstr("at least one [[input]]"));
}

TEST(CaseFile, RefusesKeysNestedWithoutEnd) {
  std::string text = "a";
  for (int depth = 0; depth < 200'000; ++depth) text += ".a";
  EXPECT_THAT(error_of(parse_program_case(text + " = 1")), StartsWith("line 1: "));
}

TEST(CaseFile, SaysWhatAWrongFileIs) {
  const std::string path = testing::TempDir() + "lockstep_wrong_case.toml";
  const auto error_for = [&](const Words& words) {
    EXPECT_TRUE(write_file(path, to_bytes(words)));
    const std::string message = error_of(load_program_case(path));
    EXPECT_THAT(message, StartsWith(path));
    return message;
  };
  EXPECT_THAT(error_for({}), HasSubstr("empty"));
  EXPECT_THAT(error_for({0x07230203, 0x10300}), HasSubstr("SPIR-V"));
  EXPECT_THAT(error_for({0x464c457f, 0x10102}), HasSubstr("ELF"));
  EXPECT_THAT(error_for({0x80000001, 0x90008000}), HasSubstr("binary"));
  std::remove(path.c_str());
}

TEST(CaseFile, TakesItsNameFromTheFile) {
  const std::string path = testing::TempDir() + "lockstep_nameless.toml";
  ASSERT_TRUE(write_text_file(path, small_case));
  const auto program = load_program_case(path);
  std::remove(path.c_str());
  ASSERT_TRUE(program) << program.error().message;
  EXPECT_EQ(program->name, "lockstep_nameless");
}

TEST(CaseFile, ReadsTheExampleInTheManual) {
  const auto page = read_text_file("docs/case-files.md");
  ASSERT_TRUE(page);
  const std::size_t start = page->find("format = 1");
  const auto program = parse_program_case(page->substr(start, page->find("```", start) - start));
  ASSERT_TRUE(program) << program.error().message;
  EXPECT_EQ(program->inputs.at(0).expected.size(), 1U);
}

}  // namespace
}  // namespace lockstep
