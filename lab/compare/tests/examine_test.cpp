#include "lab/compare/examine.hpp"

#include <cstdlib>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "lab/compare/tests/modules.hpp"
#include "lab/public_text.hpp"
#include "oracles/subjects/replay_tool.hpp"

namespace lockstep::compare {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pair;

equiv::Report always_alike(std::span<const std::uint32_t>, std::span<const std::uint32_t>, const equiv::Options&) {
  return {.verdict = equiv::Verdict::Equivalent};
}

Judgement judge(const Words& a, const Words& b, const CompareModules& behaviour = always_alike,
                const Options& options = {}) {
  return *examine(to_bytes(a), to_bytes(b), options, behaviour);
}

TEST(Examine, CountsOpcodesAndReadsEitherByteOrder) {
  Words swapped = doubling();
  for (std::uint32_t& word : swapped) word = __builtin_bswap32(word);
  const Judgement judgement = judge(adding(), swapped);
  EXPECT_EQ(judgement.verdict, Verdict::Equivalent);
  EXPECT_THAT(judgement.opcode_changes, ElementsAre(Pair("OpIAdd", -1), Pair("OpIMul", 1)));
}

TEST(Examine, BlamesHeadOnlyForWhatItBroke) {
  EXPECT_EQ(judge(adding(), ill_typed()).verdict, Verdict::Different);
  EXPECT_EQ(judge(adding(), {1, 2, 3}).verdict, Verdict::Different);
  Words cut = adding();
  cut.resize(cut.size() - 3);
  EXPECT_EQ(judge(adding(), cut).verdict, Verdict::Different);
  EXPECT_EQ(judge(ill_typed(), adding()).verdict, Verdict::Undecided);
  EXPECT_EQ(judge({1}, {2}).verdict, Verdict::Undecided);
}

TEST(Examine, TooNewIsUndecided) {
  Words version = adding();
  version[1] = 0x00010900;
  Words capability = adding();
  capability.insert(capability.begin() + 5, {2 << 16 | 17, 60000});
  Words opcode = adding();
  opcode.insert(opcode.end() - 2, 1 << 16 | 60000);
  for (const Words& newer : {version, capability, opcode}) {
    const Judgement judgement = judge(adding(), newer);
    EXPECT_EQ(judgement.validity[head], Validity::TooNew) << judgement.detail;
    EXPECT_EQ(judgement.verdict, Verdict::Undecided);
  }
}

TEST(Examine, AWiderInterfaceIsNotEquivalent) {
  const Judgement judgement = judge(adding(), module_with("%y = OpIAdd %uint %x %x", 3));
  EXPECT_EQ(judgement.verdict, Verdict::Undecided);
  EXPECT_THAT(judgement.interface_changes, ElementsAre(HasSubstr("binding 0"), HasSubstr("binding 3")));
}

TEST(Examine, SurvivesACrashOrAHangOfEquiv) {
  const Judgement crashed = judge(adding(), doubling(), [](auto...) -> equiv::Report { std::abort(); });
  EXPECT_EQ(crashed.verdict, Verdict::Undecided);
  EXPECT_EQ(crashed.reason, "equiv crashed");
  EXPECT_EQ(crashed.opcode_changes.size(), 2U);

  const auto hang = [](auto...) -> equiv::Report {
    for (;;) pause();
  };
  const Judgement hung = judge(adding(), doubling(), hang, {.equiv_timeout = std::chrono::milliseconds(200)});
  EXPECT_EQ(hung.verdict, Verdict::Undecided);
  EXPECT_THAT(hung.reason, HasSubstr("did not finish"));
}

TEST(PublicText, StripsHomeFolders) {
  EXPECT_EQ(lab::without_home("/home/ann/bin/tool --rules=/Users/bo/r -I/home/cy"), "~/bin/tool --rules=~/r -I~");
  EXPECT_EQ(lab::without_home("../../home/ann/a.req"), "../..~/a.req");
  EXPECT_EQ(lab::without_home("dumps/home/a.req"), "dumps/home/a.req");
}

TEST(PublicText, EscapesAllButPrintableCharacters) {
  EXPECT_EQ(lab::printable("a\n\x1b[\xff|é", "|"), "a\\x0a\\x1b[\\xff\\x7cé");
  EXPECT_EQ(lab::printable("\xe2\x82"), "\\xe2\\x82");
}

TEST(ReplayTool, RemovesRequestsAndKeepsPaths) {
  const std::string path = "/data/titles/first/second/third/fourth/fifth/sixth/seventh/eighth/ninth/a.req";
  EXPECT_EQ(replay_tool::without_request_text(path + ": NVNQQab+/c==\n" + std::string(100, 'A')),
            path + ": [request text removed]\n[request text removed]");
}

}  // namespace
}  // namespace lockstep::compare
