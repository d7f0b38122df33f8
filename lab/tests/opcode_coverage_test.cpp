#include "lab/opcode_coverage.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <sstream>

#include <gtest/gtest.h>

#include "fuzz/programs/opcode_families.hpp"
#include "fuzz/sweeps/sweep.hpp"
#include "lab/hosts.hpp"

namespace lockstep::lab {
namespace {

// The heading above each opcode in the tables of the manual.
std::map<rdna::Opcode, std::string> documented_sections() {
  std::map<rdna::Opcode, std::string> sections;
  std::ifstream page("docs/opcodes.md");
  std::string heading;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("## ")) heading = line.substr(3);
    std::istringstream words(line.starts_with("|") && !heading.empty() ? line : "");
    for (std::string word; words >> word;) {
      if (const auto opcode = rdna::find_opcode(word)) sections[*opcode] = heading;
    }
  }
  return sections;
}

std::string section_for(Reach reach) {
  if (reach == Reach::Judged) return "Judged";
  if (reach == Reach::Agrees) return "Without a result";
  return reach == Reach::Mismatch ? "a mismatch" : "Left out";
}

class Opcodes : public testing::TestWithParam<const char*> {};

TEST_P(Opcodes, ReachWhatTheManualSays) {
  const auto host = open_host({.on = "machine"});
  const auto opcodes = fuzz::swept_opcodes(GetParam());
  ASSERT_TRUE(host && opcodes);
  auto sections = documented_sections();
  for (const rdna::Opcode opcode : *opcodes) {
    const rdna::OpcodeInfo& row = rdna::info(opcode);
    const Coverage coverage = measure_coverage(opcode, **host, {.rounds = 1});
    EXPECT_EQ(section_for(coverage.reach), sections[opcode]) << row.mnemonic << " " << coverage.reason;
    const bool has_result = row.result != rdna::OperandType::None || fuzz::is_memory_access(row) ||
                            fuzz::has(row, rdna::WritesScc) || fuzz::has(row, rdna::WritesMask);
    EXPECT_FALSE(has_result && coverage.reach == Reach::Agrees) << row.mnemonic << " has a result that no sweep sees";
  }
}

INSTANTIATE_TEST_SUITE_P(ByFamily, Opcodes,
                         testing::Values("s_*", "v_*", "ds_*", "buffer_*,tbuffer_*", "flat_*,global_*,scratch_*"));

TEST(OpcodeTable, HasEveryOpcodeAndJudgesMost) {
  const auto sections = documented_sections();
  EXPECT_EQ(sections.size(), fuzz::swept_opcodes()->size());
  EXPECT_GE(std::ranges::count_if(sections, [](const auto& entry) { return entry.second == "Judged"; }), 1000);
}

}  // namespace
}  // namespace lockstep::lab
