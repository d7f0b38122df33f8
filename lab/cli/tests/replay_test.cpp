// The stand-ins are this test program, started again with LOCKSTEP_REPLAY_STAND_IN set to what is wrong with it.
#include <csignal>
#include <fstream>
#include <thread>

#include <nlohmann/json.hpp>
#include <unistd.h>

#include "fuzz/requests/stage_requests.hpp"
#include "lab/cli/tests/program.hpp"
#include "oracles/case/request_case.hpp"
#include "recompiler/request/conversion.hpp"
#include "recompiler/request/text.hpp"

namespace lockstep::cli {
namespace {

using request::Request;
using request::Stage;
using testing::HasSubstr;
using testing::Not;

constexpr std::uint32_t s_endpgm = 0xbf810000;
constexpr std::uint32_t s_sleep = 0xbf8e0001;  // what the stand-ins stumble over
constexpr std::uint32_t s_icache_inv = 0xbf930000;
constexpr std::uint32_t needed_word = 0x5eed;
constexpr std::uint32_t secret = 0xc0ffee11;

// A compute shader that returns at once.
Words empty_module() {
  return {0x07230203, 0x10000,    0,       5,       0, 0x20011, 1, 0x3000e, 0, 1,       0x5000f, 5,
          3,          0x6e69616d, 0,       0x60010, 3, 17,      1, 1,       1, 0x20013, 1,       0x30021,
          2,          1,          0x50036, 1,       3, 0,       2, 0x200f8, 4, 0x100fd, 0x10038};
}

[[noreturn]] void leave(int status, const std::string& line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
  std::_Exit(status);
}

// As the number of a run, where each has a process and a folder of its own.
int next_run() {
  const std::string counter = std::getenv("STAND_IN_COUNTER");
  std::ofstream{counter, std::ios::app} << '.';
  return static_cast<int>(std::filesystem::file_size(counter));
}

void burn(double seconds) {
  const std::clock_t start = std::clock();
  while (static_cast<double>(std::clock() - start) < seconds * CLOCKS_PER_SEC) {
  }
}

// Whether the user data leads to the needed word in memory.
bool finds_needed_word(const Request& request) {
  if (request.user_data.size() < 2) return false;
  const std::uint64_t address = request.user_data[0] | std::uint64_t{request.user_data[1]} << 32;
  return std::ranges::any_of(request.memory, [&](const request::Snapshot& memory) {
    const std::uint64_t at = address + 64 - memory.address;
    return at < memory.bytes.size() && at + 4 <= memory.bytes.size() &&
           load<std::uint32_t>(memory.bytes, at) == needed_word;
  });
}

void die(std::string_view mode, const Request& request) {
  const std::string text = request::to_text(request);
  if (mode == "assertion") {
    fmt::print(stderr, "RecompileRequest:\n{}\ntool: /home/someone/Emit.cpp:12: Assertion `{} < size' failed.\n", text,
               text.substr(20, 24));
    std::abort();
  }
  if (mode == "segfault" || mode == "no-spv" || (mode == "deep" && finds_needed_word(request))) {
    std::signal(SIGSEGV, SIG_DFL);
    std::raise(SIGSEGV);
  }
  if (mode == "hang") std::this_thread::sleep_for(std::chrono::hours{1});
  while (mode == "flood") fmt::print("{:4000}\n", "");
  for (std::vector<Bytes> hoard; mode == "greedy";) hoard.emplace_back(1 << 20, 1);
  if (mode == "flaky" && next_run() % 2 == 0) leave(1, "  recompile failed: bad luck");
  if (mode == "refusal") {
    const auto offset = 4 * (std::ranges::find(request.program.code, s_sleep) - request.program.code.begin());
    leave(1, fmt::format("  recompile failed: opcode 0xe at {:#x}\nRecompileRequest:\n{}", offset, text));
  }
}

void spoil(std::string_view mode, Words& module) {
  if (mode == "short") module.resize(module.size() / 2);
  if (mode == "invalid") module[3] = 2;
  if (mode == "varies") module[2] = next_run();
}

[[noreturn]] void stand_in(std::string_view mode, const std::vector<std::string>& arguments) {
  if (std::getenv("ANYPS5_NO_SHADER_CACHE") == nullptr) std::abort();
  const bool saves = std::ranges::count(arguments, "--spv") != 0;
  if (saves && mode == "no-spv") leave(1, "--spv: could not load request: truncated data");
  if (std::ranges::count(arguments, "--new") != 0) leave(1, "--new: could not load request: truncated data");
  const std::string& file = arguments.back();
  const Request request = request::find_requests(*read_file(file))->requests.front();
  if (mode == "old" && request.version > 7) leave(1, file + ": could not load request: serialization version");
  const Words& code = request.program.code;
  if (mode == "choosy" && code.size() > 1) leave(1, "  recompile failed: too long");
  if (mode == "refusal" && code.front() == s_icache_inv && std::ranges::count(code, s_sleep) == 0) {
    leave(1, "  recompile failed: opcode 0x13 at 0x0");
  }
  const auto size = static_cast<double>(code.size());
  if (mode == "quadratic") burn(size * size * 4e-8);

  const bool stumbles = std::ranges::count(code, s_sleep) != 0;
  Words module = empty_module();
  const std::size_t announced = module.size();
  if (stumbles) die(mode, request), spoil(mode, module);
  if (saves && !(stumbles && mode == "missing")) std::ignore = write_file(file + ".spv", to_bytes(module));
  leave(0, fmt::format("  recompiled: {} SPIR-V words", announced));
}

[[maybe_unused]] const bool is_test = [] {
  const char* const mode = std::getenv("LOCKSTEP_REPLAY_STAND_IN");
  if (mode == nullptr) return true;
  std::vector<std::string> arguments;
  std::ifstream line{"/proc/self/cmdline"};
  for (std::string word; std::getline(line, word, '\0');) arguments.push_back(word);
  stand_in(mode, arguments);
}();

// A fragment shader with something private in every place that can hold it.
Request private_dump() {
  fuzz::Choices choices{7};
  Request dump = fuzz::generate_graphics_request(choices, Stage::Fragment, 24);
  request::Program& program = dump.program;
  program.code.insert(program.code.end() - 1, s_sleep);
  program.code.insert(program.code.begin(), s_icache_inv);
  program.code.push_back(secret);
  program.code_address = program.header_address = std::uint64_t{secret} << 8;
  program.header = to_bytes(Words(9, secret));
  dump.user_data = {0xffee1000, 0xc0, secret, secret};
  Words table(256, secret);
  table[16] = needed_word;
  dump.memory = {{0xc0'ffee'1000, to_bytes(table)}, {program.code_address, to_bytes(program.code)}};
  dump.graphics.value.linked = {{.program = program, .user_data = {secret}}};
  dump.graphics.value.index_address = secret;
  return dump;
}

class Replay : public ProgramTest {
 protected:
  void SetUp() override {
    ProgramTest::SetUp();
    write("dump.req", request::to_text(private_dump()));
  }

  [[nodiscard]] std::string tool(const std::string& mode, const std::string& flags = "") const {
    const char* limit = mode == "hang"        ? "LOCKSTEP_TIMEOUT_MS=1000"
                        : mode == "quadratic" ? "LOCKSTEP_TIMEOUT_MS=2000"
                        : mode == "greedy"    ? "LOCKSTEP_MEMORY_MIB=200"
                                              : "";
    return lab::shell_quoted(fmt::format("replay:{} STAND_IN_COUNTER={} LOCKSTEP_REPLAY_STAND_IN={} {} {}", limit,
                                         path("counter"), mode,
                                         std::filesystem::read_symlink("/proc/self/exe").string(), flags));
  }

  [[nodiscard]] Finished check(const std::string& mode, const std::string& arguments) const {
    return shell(fmt::format("lockstep check {} --jobs 1 --json report.json --subject {}", arguments, tool(mode)));
  }

  [[nodiscard]] nlohmann::json findings() const { return nlohmann::json::parse(read("report.json"))["findings"]; }

  Request reduced(const std::string& mode, const std::string& words) const {
    const Finished run = shell("lockstep reduce dump.req -o small.req --subject " + tool(mode));
    EXPECT_EQ(run.status, 0) << run.out << run.err;
    EXPECT_THAT(run.out, HasSubstr(words));
    const auto found = request::find_requests(*read_file(path("small.req")));
    const Bytes bytes = request::serialize(found->requests.front());
    const Bytes part_of_the_secret{0xee, 0xff};
    EXPECT_TRUE(std::ranges::search(bytes, part_of_the_secret).empty()) << mode;
    EXPECT_EQ(found->requests.front().program.code, (Words{s_sleep, s_endpgm})) << mode;
    return found->requests.front();
  }
};

TEST_F(Replay, NamesEachMisbehaviourAndReplaysIt) {
  const std::pair<std::string, std::string> expected[] = {
      {"segfault", "crash: SIGSEGV"}, {"assertion", "crash: SIGABRT: Assertion `"},
      {"hang", "compile-hang"},       {"flood", "flood"},
      {"greedy", "out-of-memory"},    {"missing", "missing-module"},
      {"short", "short-module"},      {"invalid", "invalid-module"},
      {"varies", "output-varies"},    {"flaky", "outcome-varies"}};
  const std::string text = read("dump.req");
  for (const auto& [mode, signature] : expected) {
    const Finished run = check(mode, "dump.req --no-reduce");
    ASSERT_EQ(run.status, 1) << mode << run.out << run.err;
    const nlohmann::json finding = findings().at(0);
    EXPECT_THAT(finding["signature"], testing::StartsWith(signature));
    EXPECT_EQ(finding["private"], true);
    for (const std::string& leak : {text.substr(0, 8), text.substr(20, 24), std::string{"someone"}}) {
      EXPECT_THAT(run.out + run.err + read("report.json"), Not(HasSubstr(leak))) << mode;
    }
    if (mode != "hang") expect_refusal(finding["replay"].get<std::string>() + " --no-reduce", 1, signature);
  }
}

TEST_F(Replay, PassesASoundToolOnEveryKindOfStage) {
  const Finished run = check("old", "--cases 24");
  EXPECT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(run.err, HasSubstr("generated requests have version 7"));
  for (const char* row : {"compute requests", "fragment requests", "vertex requests", "PASSED: 24 verdicts"}) {
    EXPECT_THAT(run.out, HasSubstr(row));
  }
}

TEST_F(Replay, SaysWhatAToolCannotDo) {
  const Finished run = check("no-spv", "dump.req --no-reduce");
  EXPECT_THAT(run.err, HasSubstr("no --spv"));
  EXPECT_THAT(run.out, HasSubstr("crash: SIGSEGV"));
  EXPECT_EQ(check("choosy", "--cases 4").status, 3);
  EXPECT_EQ(check("refusal", "dump.req").status, 3);
  expect_refusal("lockstep check --subject replay:./absent", 2, "absent");
  expect_refusal("lockstep check --subject " + tool("sound", "--new"), 2, "does not know --new");
  write("body.s", "v_mov_b32 v10, v4\n");
  write("rows.txt", "1 2 3 4\n");
  expect_refusal("lockstep rows body.s rows.txt --on machine --subject " + tool("sound"), 2, "runs nothing");
}

TEST_F(Replay, CompilesARequestOfAnyStage) {
  EXPECT_EQ(shell("lockstep compile dump.req -o out.spv --subject " + tool("sound")).status, 0);
  EXPECT_EQ(to_words(*read_file(path("out.spv"))), empty_module());
  expect_refusal("lockstep compile dump.req -o out.spv --subject " + tool("invalid"), 1, "invalid");
}

TEST_F(Replay, ReducesADumpToWhatCanBeShared) {
  for (const char* mode : {"assertion", "invalid", "varies", "refusal"}) {
    const Request small = reduced(mode, "2 of ");
    EXPECT_EQ(small.program.stage, Stage::Fragment);
    EXPECT_TRUE(small.memory.empty() && small.user_data.empty() && small.graphics->linked.empty());
  }
  const Request small = reduced("deep", "1 of 2 memory regions, with 2 bytes that are not zero; 0 at the original");
  EXPECT_TRUE(finds_needed_word(small));
  const std::string subjects = fmt::format(" --base {} --head {}", tool("deep"), tool("sound"));
  expect_refusal("lockstep redgreen small.req" + subjects, 0, "fixed");
  expect_refusal("lockstep reduce dump.req -o small.req --subject " + tool("sound"), 2, "does not fail");
}

TEST_F(Replay, ReducesAHang) { reduced("hang", "compile-hang: s_sleep"); }

TEST_F(Replay, ReportsQuadraticTimeAsThatAndNotAsAHang) {
  Words code(50'000, s_icache_inv);
  code.back() = s_endpgm;
  write("long.req", request::to_text(request::fresh_request({.code = code})));
  const Finished run = check("quadratic", "long.req");
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  EXPECT_EQ(findings().at(0)["signature"], "superlinear-compile-time");
  const std::string stored = findings().at(0)["case"];
  EXPECT_EQ(check("sound", stored + " --only compile-cost --cases 1").status, 0);
}

TEST_F(Replay, FuzzesTheUsersOwnDumps) {
  const Finished run = shell(
      "lockstep fuzz dump.req --only own-requests --cases 4 --jobs 1 --out run --json report.json "
      "--subject " +
      tool("segfault"));
  ASSERT_EQ(run.status, 1) << run.out << run.err;
  ASSERT_EQ(findings().size(), 1) << run.out;
  EXPECT_EQ(findings()[0]["signature"], "crash: SIGSEGV: s_sleep");
  EXPECT_EQ(findings()[0]["instructions"], 1);
  EXPECT_THAT(run.out, HasSubstr("private"));
}

TEST_F(Replay, WritesAProgramOfAnotherSubjectAsARequest) {
  const Finished run = shell(
      "lockstep check --opcodes v_mad_f32 --on machine --jobs 1 --subject fault:mad-fused --out found >/dev/null; "
      "lockstep reduce $(ls found/* | head -1) -o small.req --on machine --subject fault:mad-fused");
  ASSERT_EQ(run.status, 0) << run.out << run.err;
  EXPECT_THAT(read("small.req"), testing::StartsWith("NVNQQ"));
  expect_refusal("lockstep check small.req --on machine --no-reduce --subject fault:mad-fused", 1, "wrong-result");
}

}  // namespace
}  // namespace lockstep::cli
