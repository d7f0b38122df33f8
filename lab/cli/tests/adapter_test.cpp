// The stand-ins are this test program, started again with LOCKSTEP_STAND_IN set.
#include <csignal>
#include <thread>

#include <lockstep/adapter.hpp>

#include "fuzz/entries/entries.hpp"
#include "lab/check/acceptance.hpp"
#include "lab/cli/tests/program.hpp"
#include "oracles/checks/execute.hpp"
#include "oracles/machine/machine.hpp"
#include "oracles/subjects/adapter_manifest.hpp"
#include "oracles/subjects/adapter_process.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::cli {
namespace {

using adapter::Answer;
using adapter::Manifest;
using adapter::Source;
using testing::HasSubstr;
namespace wire = adapter::wire;

constexpr std::uint64_t base_address = 0x20'0000'0000;
constexpr std::uint32_t misbehave = 1;  // in s0
constexpr std::uint32_t spoil = 2;

// views[1][0] = views[0][1] + blob[0] + the push constant + the spec constant + the subgroup's width
constexpr std::string_view sum_module = R"(
  OpCapability Shader
  OpCapability GroupNonUniform
  OpMemoryModel Logical GLSL450
  OpEntryPoint GLCompute %main "main" %width
  OpExecutionMode %main LocalSize 1 1 1
  OpDecorate %width BuiltIn SubgroupSize
  OpDecorate %words ArrayStride 4
  OpDecorate %block Block
  OpMemberDecorate %block 0 Offset 0
  OpDecorate %pushed Block
  OpMemberDecorate %pushed 0 Offset 0
  OpDecorate %views DescriptorSet 0
  OpDecorate %views Binding 3
  OpDecorate %blob DescriptorSet 0
  OpDecorate %blob Binding 7
  OpDecorate %spec SpecId 5
  %void = OpTypeVoid
  %function = OpTypeFunction %void
  %u32 = OpTypeInt 32 0
  %zero = OpConstant %u32 0
  %one = OpConstant %u32 1
  %two = OpConstant %u32 2
  %spec = OpSpecConstant %u32 0
  %words = OpTypeRuntimeArray %u32
  %block = OpTypeStruct %words
  %blocks = OpTypeArray %block %two
  %pushed = OpTypeStruct %u32
  %to_blocks = OpTypePointer StorageBuffer %blocks
  %to_block = OpTypePointer StorageBuffer %block
  %to_word = OpTypePointer StorageBuffer %u32
  %to_pushed = OpTypePointer PushConstant %pushed
  %to_pushed_word = OpTypePointer PushConstant %u32
  %to_input = OpTypePointer Input %u32
  %views = OpVariable %to_blocks StorageBuffer
  %blob = OpVariable %to_block StorageBuffer
  %push = OpVariable %to_pushed PushConstant
  %width = OpVariable %to_input Input
  %main = OpFunction %void None %function
  %entry = OpLabel
  %pa = OpAccessChain %to_word %views %zero %zero %one
  %pb = OpAccessChain %to_word %blob %zero %zero
  %pc = OpAccessChain %to_pushed_word %push %zero
  %out = OpAccessChain %to_word %views %one %zero %zero
  %a = OpLoad %u32 %pa
  %b = OpLoad %u32 %pb
  %c = OpLoad %u32 %pc
  %d = OpLoad %u32 %width
  %ab = OpIAdd %u32 %a %b
  %cd = OpIAdd %u32 %c %d
  %abcd = OpIAdd %u32 %ab %cd
  %sum = OpIAdd %u32 %abcd %spec
  OpStore %out %sum
  OpReturn
  OpFunctionEnd
)";

// The blob is guest memory as it was at compile time. s1 and s2 are the subgroup need.
Answer sum(const adapter::Request& request) {
  std::puts("chatter on standard output");
  std::fflush(stdout);
  return Answer::ok({.spirv = *spirv::assemble(sum_module),
                     .blobs = {{4, to_bytes(Words{request.read(base_address + 8).value_or(0)})}},
                     .bindings = {{0, 3, 0, Source::Guest, base_address, 1ULL << 32},
                                  {0, 3, 1, Source::Guest, base_address + 16, 4},
                                  {0, 7, 0, Source::Blob, 0, 4}},
                     .push_constants = to_bytes(Words{0x3000}),
                     .spec_constants = {{5, 0x40000}},
                     .subgroup = {request.user_sgprs[1], request.user_sgprs[2]}});
}

[[noreturn]] void send_and_leave(const std::string& bytes) {
  adapter::connection().write(bytes);
  std::_Exit(0);
}

Answer stand_in(std::string_view mode, const adapter::Request& request) {
  if (mode == "picky") return Answer::unsupported("anything");
  if (mode == "always-crash") std::raise(SIGKILL);
  if (mode == "spoilt") {
    static bool spoilt = false;
    if (spoilt && request.user_sgprs[0] == misbehave) std::raise(SIGKILL);
    spoilt |= request.user_sgprs[0] == spoil;
  }
  if (mode == "crash-once" && request.user_sgprs[0] == misbehave && std::filesystem::remove(std::getenv("FUSE"))) {
    std::raise(SIGKILL);
  }
  if (request.user_sgprs[0] != misbehave) return sum(request);
  Answer answer = sum(request);
  answer.id = request.id;
  std::string frame = wire::encode(answer);
  if (mode == "crash") std::raise(SIGKILL);
  if (mode == "exit") send_and_leave("");
  if (mode == "hang") std::this_thread::sleep_for(std::chrono::hours{1});
  if (mode == "flood") send_and_leave(std::string(1 << 20, 'y'));
  if (mode == "endless-frame") send_and_leave(frame.replace(8, 4, 4, '\xff'));
  if (mode == "short-head") send_and_leave(frame.substr(0, 5));
  if (mode == "short-body") send_and_leave(frame.substr(0, frame.size() - 1));
  if (mode == "text") send_and_leave("this is not a frame\n");
  if (mode == "other-id") send_and_leave(frame.replace(12, 1, 1, 'x'));
  if (mode == "huge-count") send_and_leave(frame.replace(28, 4, 4, '\xff'));
  if (mode == "fatal") adapter::exit_unsupported("what it asserts against");
  if (mode == "error") return Answer::error("it went wrong");
  if (mode == "misaligned") answer.manifest.bindings[1].start += 4;
  if (mode == "invalid") answer.manifest.spirv.pop_back();
  return answer;
}

[[maybe_unused]] const bool is_test = [] {
  const char* const mode = std::getenv("LOCKSTEP_STAND_IN");
  if (mode == nullptr) return true;
  if (std::string_view{mode} == "future") {
    adapter::connection().receive<adapter::Greeting>();
    send_and_leave(wire::encode(adapter::Hello{.version = adapter::protocol_version + 1}));
  }
  std::_Exit(adapter::serve({.name = "stand-in", .revision = "r7\x1b\nmore", .reads_memory = true, .wave64 = false},
                            [&](const adapter::Request& request) { return stand_in(mode, request); }));
}();

std::string stand_in_subject(const std::string& mode, const std::string& settings = "") {
  return fmt::format("adapter:{}{}LOCKSTEP_STAND_IN={} {}", settings,
                     mode == "hang" ? "LOCKSTEP_TIMEOUT_MS=10000 " : "", mode,
                     lab::shell_quoted(std::filesystem::read_symlink("/proc/self/exe").string()));
}

Shader shader_with(Words user_sgprs) {
  return {
      .code = {0xbf810000}, .launch = {.user_sgprs = std::move(user_sgprs)}, .regions = {{"data", base_address, 32}}};
}

Execution run(Subject& subject, const Shader& shader) {
  const auto memory = [](std::uint32_t viewed, std::uint32_t baked) {
    return Memory{to_bytes(Words{0, viewed, baked, 0, 0, 0, 0, 0})};
  };
  return compile_and_execute(shader, {memory(0x100, 0x500000), memory(0x200, 0x600000)}, 0, subject,
                             **machine::open_machine({.subgroup_size = 8}));
}

TEST(AdapterSubject, BindsAllThatAManifestAsksAtTheWidthThatItNeeds) {
  const auto subject = open_subject(stand_in_subject("sum"));
  ASSERT_TRUE(subject) << subject.error().message;
  for (const auto [least, most, width] : {std::array{0U, 0U, 8U}, {4, 0, 8}, {32, 0, 32}, {64, 64, 64}, {4, 4, 4}}) {
    const Execution result = run(**subject, shader_with({0, least, most}));
    ASSERT_FALSE(result.failure) << result.failure->explanation;
    EXPECT_EQ(to_words(result.memories[0][0]), (Words{0, 0x100, 0x500000, 0, 0x543100 + width, 0, 0, 0}));
    EXPECT_EQ(to_words(result.memories[1][0])[4], 0x643200 + width);
  }
  Shader wave64 = shader_with({0, 0, 0});
  wave64.launch.wave_size = 64;
  for (const Shader& shader : {shader_with({0, 128, 0}), wave64}) {
    EXPECT_EQ(run(**subject, shader).failure.value_or(Verdict::agree()).kind, Verdict::Kind::Unsupported);
  }
}

TEST(AdapterSubject, NamesEachMisbehaviourAndGoesOn) {
  const std::pair<std::string, std::string> expected[] = {{"crash", "crash"},
                                                          {"exit", "crash"},
                                                          {"hang", "compile-hang"},
                                                          {"flood", "flood"},
                                                          {"endless-frame", "flood"},
                                                          {"short-head", "short-frame"},
                                                          {"short-body", "short-frame"},
                                                          {"text", "broken-frame"},
                                                          {"other-id", "broken-frame"},
                                                          {"huge-count", "broken-frame"},
                                                          {"error", "compile-error"},
                                                          {"misaligned", "bad-manifest"},
                                                          {"invalid", "invalid-module"},
                                                          {"fatal", ""}};
  for (const auto& [mode, signature] : expected) {
    SCOPED_TRACE(mode);
    const auto subject = open_subject(stand_in_subject(mode));
    ASSERT_TRUE(subject) << subject.error().message;
    const Verdict verdict = run(**subject, shader_with({misbehave, 0, 0})).failure.value_or(Verdict::agree());
    EXPECT_EQ(verdict.signature, signature) << verdict.explanation;
    EXPECT_EQ(verdict.kind, mode == "fatal" ? Verdict::Kind::Unsupported : Verdict::Kind::Mismatch);
    if (mode == "crash") {
      EXPECT_THAT(verdict.explanation, HasSubstr("chatter"));
    }
    EXPECT_FALSE(run(**subject, shader_with({0, 0, 0})).failure);
  }
}

TEST(AdapterSubject, GivesLargerKernelsMoreTime) {
  const auto limit = [](std::size_t words) { return compile_time_limit(std::chrono::seconds{2}, words).count(); };
  EXPECT_EQ(std::tuple(limit(1), limit(15'000), limit(4'000'000)), std::tuple(2000, 5000, 10'000));
}

TEST(AdapterManifest, IsRefusedByName) {
  const std::pair<std::string, Manifest> broken[] = {
      {"is empty", {.blobs = {{0}}}},
      {"smaller than its bytes", {.blobs = {{4, Bytes(5)}}}},
      {"blobs pass", {.blobs = {{4}, {~0ULL}}}},
      {"does not exist", {.blobs = {{64}}, .placements = {{2}}}},
      {"twice", {.blobs = {{64}}, .placements = {{0}, {0}}}},
      {"outside its blob", {.blobs = {{64}}, .placements = {{0, 0, ~0ULL}}}},
      {"over region", {.blobs = {{64}}, .placements = {{0}, {1, 0, 12}}}},
      {"placed in a blob", {.blobs = {{64}}, .placements = {{0}}, .bindings = {{.start = 256, .size = 4}}}},
      {"given twice", {.bindings = {{.size = 4}, {.size = 4}}}},
      {"outside its blob", {.bindings = {{.source = Source::Blob, .size = 4}}}},
      {"last address", {.bindings = {{.start = 16, .size = ~0ULL}}}},
      {"push constants", {.push_constants = Bytes(132)}},
      {"has 3 bytes", {.spec_constants = {{0, 0, 3}}}},
      {"no subgroup", {.subgroup = {32, 16}}},
      {"0 groups", {.groups = {1, 0, 1}}}};
  for (auto [words, manifest] : broken) {
    manifest.spirv = {0};
    const auto module = module_of(manifest, {.regions = {{"a", 256, 16}, {"b", 512, 16}}});
    ASSERT_FALSE(module) << words;
    EXPECT_THAT(module.error().message, testing::AllOf(testing::StartsWith("bad-manifest"), HasSubstr(words)));
  }
}

TEST(AdapterManifest, AViewOverTwoRegionsKeepsTheirDistance) {
  const auto module = module_of({.spirv = {0}, .bindings = {{.start = 272, .size = 4096}}},
                                {.regions = {{"a", 276, 16}, {"b", 512, 16}, {"c", 8192, 4}}});
  ASSERT_TRUE(module) << module.error().message;
  const spirv::Binding& view = module->compiled.interface.bindings[0];
  const std::vector<Placement>& at = module->compiled.placements;
  EXPECT_EQ(std::tuple(view.size, at[0].offset - view.offset, at[1].offset - view.offset), std::tuple(256U, 4U, 240U));
  EXPECT_TRUE(at[0].buffer == view.buffer && at[1].buffer == view.buffer && at[2].buffer != view.buffer);
}

// The seeds are frames of version 1, which must open for good.
TEST(AdapterFrames, OfVersionOneAreReadAndSurviveDamage) {
  for (const std::string name : {"hello", "request", "answer"}) {
    const Bytes frame = *read_file("corpora/seeds/adapter_frame/" + name + ".bin");
    EXPECT_TRUE(fuzz::adapter_frame_entry(frame).verdict.agrees()) << name;
    for (std::size_t at = 0; at < frame.size(); ++at) {
      EXPECT_FALSE(fuzz::adapter_frame_entry(std::span{frame}.first(at)).verdict.agrees()) << name << at;
      Bytes damaged = frame;
      damaged[at] ^= 0xf0;
      EXPECT_FALSE(fuzz::adapter_frame_entry(damaged).verdict.is_mismatch()) << name << at;
    }
  }
}

TEST(Acceptance, CountsOnlyWhatTheSubjectWasAsked) {
  const auto too_little = [](std::uint64_t unsupported) {
    return lab::too_little_accepted("adapter:x", {{"corpus: expected", {.agree = 500}},
                                                  {"sweeps: execution", {.agree = 1, .unsupported = unsupported}}});
  };
  EXPECT_FALSE(too_little(19));
  EXPECT_TRUE(too_little(20));
}

class AdapterTest : public ProgramTest {
 protected:
  static std::string check(const std::string& subject, unsigned cases = 3) {
    return fmt::format("lockstep check --on machine --jobs 1 --cases {} --subject {}", cases,
                       lab::shell_quoted(subject));
  }
};

TEST_F(AdapterTest, ACommandThatIsNoAdapterIsBadUsage) {
  expect_refusal(check("adapter:"), 2, "adapter:");
  expect_refusal(check("adapter:./absent"), 2, "absent");
  expect_refusal(check("adapter:true"), 2, "no handshake");
  expect_refusal(check("adapter:cat"), 2, "no handshake");
  expect_refusal(check("adapter:lockstep-adapter --fault nonsense"), 2, "unknown fault");
  expect_refusal(check("adapter:LOCKSTEP_TIMEOUT_MS=soon lockstep-adapter"), 2, "whole number");
  expect_refusal(check(stand_in_subject("future")), 2, "version 2");
  expect_refusal("lockstep fuzz --out gate --no-driver --time 1s --base adapter:true", 2, "no handshake");
}

TEST_F(AdapterTest, CheckTellsPassingFailingAndRejectingApart) {
  expect_refusal(check("adapter:lockstep-adapter"), 0, "3 distinct programs");
  expect_refusal(check(stand_in_subject("picky")), 3, "UNDECIDED");
  expect_refusal(check(stand_in_subject("always-crash"), 8), 1, "MISMATCH crash");
}

TEST_F(AdapterTest, ReportsNameTheSubjectsRevision) {
  expect_refusal(check(stand_in_subject("picky")) + " --json check.json", 3, "(stand-in r7?) on machine");
  expect_refusal("lockstep fuzz --out run --no-driver --jobs 1 --cases 1 --only sweeps --subject " +
                     lab::shell_quoted(stand_in_subject("picky")),
                 3, "(stand-in r7?) on the machine");
  expect_refusal("grep -c '\"subject\": \"stand-in r7?\"' check.json run/report.json", 0,
                 "check.json:1\nrun/report.json:1");
  expect_refusal("lockstep report run --out site; cat site/*.md", 0, "stand-in r7?");
}

TEST_F(AdapterTest, ACrashIsReplayedToSeeWhatItNeeds) {
  const std::string folder = shell("printf %s \"$PWD\"").out;
  const auto crash_after = [&](const std::string& mode, const Words& earlier) {
    const auto subject =
        open_subject(stand_in_subject(mode, fmt::format("FUSE='{0}/fuse' LOCKSTEP_CRASH_FILE='{0}/frames' ", folder)));
    auto& outside = dynamic_cast<OutsideSubject&>(**subject);
    for (const std::uint32_t first : earlier) EXPECT_TRUE(outside.compile(shader_with({first, 0, 0}), {}));
    const Verdict verdict = run(outside, shader_with({misbehave, 0, 0})).failure.value_or(Verdict::agree());
    EXPECT_FALSE(run(outside, shader_with({0, 0, 0})).failure);
    return verdict.signature + ": " + verdict.explanation;
  };
  using testing::AllOf;
  using testing::StartsWith;
  EXPECT_THAT(crash_after("crash", {0, 0}), AllOf(StartsWith("crash:"), HasSubstr("So does a fresh process")));
  write("fuse", "");
  EXPECT_THAT(crash_after("crash-once", {0, 0}), AllOf(StartsWith("crash:"), HasSubstr("A fresh process does not")));
  EXPECT_THAT(crash_after("spoilt", {0, 0, 0, spoil, 0}),
              AllOf(StartsWith("history-dependent-crash:"), HasSubstr("the 3 before it"), HasSubstr("signal 9")));
  expect_refusal(stand_in_subject("spoilt").substr(8) + " <frames >/dev/null; echo status $?", 0, "status 137");
}

TEST_F(AdapterTest, APlantedFaultIsFoundReducedAndShownFixed) {
  const std::string faulty = "'adapter:lockstep-adapter --fault bfe-signed-not-extended'";
  expect_refusal("lockstep check --on machine --jobs 1 --opcodes v_bfe_i32 --cases 4 --out found --subject " + faulty,
                 1, "wrong-result");
  expect_refusal("set -- found/*; lockstep reduce $1 -o small.toml --on machine --subject " + faulty, 0, "v_bfe_i32");
  const Finished shown =
      shell("lockstep redgreen small.toml --on machine --head adapter:lockstep-adapter --base " + faulty);
  EXPECT_EQ(shown.status, 0) << shown.out << shown.err;

  write("body.s", "v_bfe_i32 v10, v4, 0, 8\n");
  write("rows.txt", "0x80 0 0 0\n");
  const std::string rows = "lockstep rows body.s rows.txt --outs 1 --on machine --subject ";
  expect_refusal(rows + "adapter:lockstep-adapter", 0, "ffffff80");
  expect_refusal(rows + faulty, 0, "00000080");
}

TEST_F(AdapterTest, ACampaignKnowsItsSubjectByTheBinary) {
  write("wrapper", "#!/bin/sh\nexec lockstep-adapter\n");
  const std::string fuzz =
      "lockstep fuzz --out gate --no-driver --jobs 1 --time 1s --only sweeps --subject adapter:./wrapper";
  const Finished first = shell("chmod +x wrapper; " + fuzz);
  EXPECT_THAT(first.status, testing::AnyOf(0, 3)) << first.out << first.err;  // 3 if the machine is too busy for a case
  expect_refusal("echo >>wrapper; " + fuzz, 2, "the subject has changed");
}

}  // namespace
}  // namespace lockstep::cli
