#include <cstdlib>
#include <filesystem>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "recompiler/request/conversion.hpp"
#include "recompiler/request/text.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::request {
namespace {

using testing::HasSubstr;

Shader small_shader() { return {.code = {0xbf800000, 0xbf810000}, .launch = {.user_sgprs = {1, 2, 3}}}; }

Result<Found> find_in(std::string_view text) { return find_requests(Bytes(text.begin(), text.end())); }

std::string only_request_in(std::string_view text) {
  const Result<Found> found = find_in(text);
  if (!found) return found.error().message;
  return found->requests.size() == 1 && found->skipped.empty() ? to_text(found->requests[0]) : "several";
}

std::string wrapped(std::string_view text, std::size_t width, std::string_view line_end) {
  std::string lines;
  for (std::size_t at = 0; at < text.size(); at += width)
    lines += fmt::format("{}{}", text.substr(at, width), line_end);
  return lines;
}

TEST(Request, EveryVersionAndStageComesBack) {
  for (std::uint32_t version = 1; version <= newest_version; ++version) {
    for (std::size_t stage = 0; stage < stage_names.size(); ++stage) {
      const Bytes bytes = serialize(fresh_request(small_shader(), static_cast<Stage>(stage), version));
      const Result<Request> request = parse(bytes);
      ASSERT_TRUE(request) << request.error().message;
      EXPECT_EQ(what_is_not_understood(*request), "") << version << ' ' << stage;
      EXPECT_EQ(serialize(*request), bytes);
      EXPECT_EQ(only_request_in(to_text(*request)), to_text(*request));
    }
  }
}

TEST(Request, ComputeTailsHaveTheirKnownLengths) {
  const auto length = [](std::uint32_t version) {
    return serialize(fresh_request(small_shader(), Stage::Compute, version)).size();
  };
  constexpr std::pair<std::uint32_t, std::size_t> tails[] = {
      {2, 1},   {3, 13},  {6, 14},  {9, 18},  {10, 22}, {12, 23}, {16, 24}, {17, 29}, {18, 30},
      {21, 30}, {22, 31}, {26, 39}, {32, 40}, {35, 41}, {36, 42}, {41, 43}, {44, 44}, {45, 49},
      {48, 50}, {51, 51}, {52, 52}, {53, 53}, {54, 55}, {56, 63}, {57, 68}, {62, 69}, {64, 73}};
  for (const auto& [version, tail] : tails)
    EXPECT_EQ(length(version) - length(1), tail + (version >= 13 ? 8 : 0)) << version;
}

TEST(Request, PixelBlocksGrowWithTheirRecords) {
  // Two more records, of which the first has its longer form; and depth export.
  for (const auto [version, flags_at, size] : {std::array<unsigned, 3>{49, 261, 258 + 3 * 40 + 24 + 8},
                                               std::array<unsigned, 3>{55, 298, 258 + 3 * 55 + 24 + 8}}) {
    Request request = fresh_request(small_shader(), Stage::Fragment, version);
    request.pixel.value.resize(flags_at + 1);
    request.pixel.value[flags_at] = 2 << 1 | 1;
    request.pixel.value[149] = 1;
    EXPECT_EQ(parse(serialize(request))->pixel->size(), size);
  }
}

TEST(Request, WhateverIsAcceptedIsWrittenBackExactly) {
  for (const std::uint32_t version : {13, 21, 64}) {
    for (const Stage stage : {Stage::Compute, Stage::Fragment}) {
      const Bytes whole = serialize(fresh_request(small_shader(), stage, version));
      for (std::size_t at = 0; at < whole.size(); ++at) {
        const Bytes cut(whole.begin(), whole.begin() + static_cast<std::ptrdiff_t>(at));
        const Result<Request> part = parse(cut);
        if (part) {
          EXPECT_TRUE(version > 16 && part->understood != Understood::All && serialize(*part) == cut) << at;
        } else {
          EXPECT_THAT(part.error().message, HasSubstr("truncated"));
        }
        Bytes changed = whole;
        changed[at] ^= 0x82;
        const Result<Request> other = parse(changed);
        EXPECT_TRUE(!other || serialize(*other) == changed) << at;
      }
    }
  }
}

TEST(Request, AForksLayoutIsKeptAndItsCodeIsUsable) {
  for (const std::uint32_t version : {30U, 50U, 99U, 0x8000000dU}) {
    Bytes bytes = serialize(fresh_request(small_shader(), Stage::Compute, 24));
    store(bytes, 4, version);
    const Result<Request> request = parse(bytes);
    ASSERT_TRUE(request);
    EXPECT_THAT(what_is_not_understood(*request), HasSubstr("partly understood"));
    EXPECT_EQ(serialize(*request), bytes);
    EXPECT_EQ(*to_shader(*request), small_shader());
  }
}

TEST(Request, NewCodeAlsoReplacesItsCopyInMemory) {
  Request request = fresh_request(small_shader());
  const std::uint64_t address = request.program.code_address;
  request.memory = {{address, to_bytes(request.program.code)}, {address + 12, {9}}};
  set_code(request, {1, 2, 3, 4});
  EXPECT_EQ(request.memory[0].bytes, to_bytes(Words{1, 2, 3}));
}

TEST(RequestText, IsFoundInWhatPeoplePaste) {
  // The versions give each length of padding.
  for (const std::uint32_t version : {13, 16, 17, 18, 21, 22}) {
    const std::string text = to_text(fresh_request(small_shader(), Stage::Compute, version));
    const std::string log = "12:00 ShaderRecompiler::Recompile: bad\nthing\nRecompileRequest:\n";
    for (const std::size_t width : {7, 64, 76, 80, 9999}) {
      for (const std::string_view line_end : {"\n", "\r\n", " \n  ", "\n> "}) {
        const std::string lines = wrapped(text, width, line_end);
        for (const std::string_view after : {"", "Aborted\n", "Done", "exit code=1\n", "[info] next\n"}) {
          EXPECT_EQ(only_request_in(log + lines + std::string{after}), text) << lines << after;
        }
      }
    }
    EXPECT_EQ(only_request_in("\xef\xbb\xbf" + text + "\r\n"), text);
    EXPECT_EQ(only_request_in("{\"error\": \"RecompileRequest:\\n" + text + "\"}"), text);
    std::string little = "\xff\xfe";
    std::string big = "\xfe\xff";
    for (const char letter : log + wrapped(text, 120, "\r\n")) {
      little += {letter, '\0'};
      big += {'\0', letter};
    }
    EXPECT_EQ(only_request_in(little), text);
    EXPECT_EQ(only_request_in(big), text);
  }
}

TEST(RequestText, ALogGivesEachRequestOnceAndNamesThoseThatAreCut) {
  const std::string first = to_text(fresh_request(small_shader()));
  const std::string second = to_text(fresh_request(small_shader(), Stage::Vertex));
  const Result<Found> found =
      find_in(fmt::format("{0}\n{1}\n{0}\nnext: {2}...\n", first, second, first.substr(0, 100)));
  ASSERT_TRUE(found);
  EXPECT_EQ(found->requests.size(), 2U);
  EXPECT_THAT(found->skipped, testing::ElementsAre(testing::AllOf(HasSubstr("line 4"), HasSubstr("truncated"))));
  EXPECT_THAT(only_request_in(""), HasSubstr("empty"));
  EXPECT_THAT(only_request_in("nothing to see"), HasSubstr("no request"));
}

TEST(RequestText, AnyPs5sSamplesComeBackOrAreRefusedByName) {
  const char* const data = std::getenv("LOCKSTEP_EXTRA_DATA");
  const std::filesystem::path folder = std::filesystem::path{data != nullptr ? data : ""} / "requests";
  if (data == nullptr || !std::filesystem::exists(folder)) GTEST_SKIP() << "LOCKSTEP_EXTRA_DATA has no requests";
  unsigned valid = 0;
  for (const auto& file : std::filesystem::directory_iterator{folder}) {
    if (file.path().extension() != ".req") continue;
    const std::string name = file.path().stem();
    const std::string text = *read_text_file(file.path());
    if (name.starts_with("bad-")) {
      const char* cause = name == "bad-magic"           ? "signature"
                          : name.ends_with("truncated") ? "truncated"
                                                        : "unknown request version";
      EXPECT_THAT(only_request_in(text), HasSubstr(cause)) << name;
      continue;
    }
    ++valid;
    ASSERT_EQ(only_request_in(text), text) << name;
    EXPECT_EQ(what_is_not_understood(find_in(text)->requests[0]), "") << name;
  }
  EXPECT_GT(valid, 0U);
}

}  // namespace
}  // namespace lockstep::request
