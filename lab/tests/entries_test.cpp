#include "lab/entries/entries.hpp"

#include <gtest/gtest.h>

#include "fuzz/entries/parsers.hpp"
#include "fuzz/tests/seeds.hpp"

namespace lockstep::lab {
namespace {

constexpr fuzz::Entry entries[] = {
#define ENTRY(name) {#name, name##_entry},
#include "lab/entries/entries.inc"
};

Verdict verdict_of(fuzz::EntryResult (*entry)(fuzz::Input), const std::string& text) {
  return entry(Bytes(text.begin(), text.end())).verdict;
}

TEST(LabEntries, AgreeOnTheirSeedsAndSurviveDamage) {
  for (const fuzz::Entry& entry : entries) entry.run_on_seeds(40);
}

TEST(LabEntries, AMismatchOfOneParserOutweighsTheOthers) {
  EXPECT_TRUE(fuzz::together({{Verdict::agree()}, {Verdict::mismatch("a", "b")}}).verdict.is_mismatch());
  EXPECT_FALSE(fuzz::together({{Verdict::unsupported("a")}, {Verdict::unsupported("b")}}).verdict.agrees());
}

TEST(LabEntries, WildNumbersAndDeepNestingInJsonAreRefused) {
  const auto with = [](const std::string& value) {
    return verdict_of(campaign_files_entry, R"({"format": 1, "identity": {}, "seconds": )" + value + "}");
  };
  EXPECT_TRUE(with("1.5").agrees());
  EXPECT_FALSE(with("1e300").agrees());
  EXPECT_FALSE(with("-1.5").agrees());
  EXPECT_FALSE(with(R"(1, "findings": {"a": )" + std::string(200'000, '[') + std::string(200'000, ']') + "}").agrees());
}

}  // namespace
}  // namespace lockstep::lab
