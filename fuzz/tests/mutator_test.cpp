#include <filesystem>
#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fuzz/entries/entries.hpp"
#include "fuzz/mutators/listing.hpp"
#include "fuzz/mutators/mutants.hpp"
#include "fuzz/mutators/mutate.hpp"
#include "fuzz/program_generator.hpp"
#include "fuzz/tests/seeds.hpp"
#include "oracles/checks/compiles.hpp"
#include "oracles/requests/request_program.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::fuzz {
namespace {

constexpr std::uint32_t nop = 0xbf800000;
constexpr std::uint32_t end = 0xbf810000;
constexpr std::uint32_t branch(std::int16_t words) { return 0xbf840000 | static_cast<std::uint16_t>(words); }

TEST(Listing, BranchesFollowTheirTargets) {
  const Words code{branch(2), nop, nop + 1, nop + 2, branch(-4), end};
  Listing listing{code};
  EXPECT_EQ(listing.code(), code);
  listing.erase(2, 1);
  EXPECT_EQ(listing.code(), (Words{branch(1), nop, nop + 2, branch(-3), end}));
  // The first spliced branch leaves its run, and the second stays within it.
  listing.insert(2, Listing{Words{branch(3), nop, branch(-2), nop, end}}, 0, 3);
  EXPECT_EQ(listing.code(), (Words{branch(1), nop, branch(2), nop, branch(-2), nop + 2, branch(-6), end}));
}

TEST(Mutator, ChangesEveryKindOfThing) {
  Choices source{5};
  const ProgramCase seed = generate_program(source);
  const Listing before{seed.shader.code};
  std::set<std::string> seen;
  for (std::uint64_t index = 0; index < 300; ++index) {
    Choices choices = Choices::for_case(1, index);
    const Shader mutant = mutate(seed, choices).shader;
    ASSERT_TRUE(validate(mutant));
    if (mutant.launch.wave_size != seed.shader.launch.wave_size) seen.insert("wave size");
    if (mutant.launch.mode != seed.shader.launch.mode) seen.insert("float mode");
    if (mutant.launch.user_sgprs != seed.shader.launch.user_sgprs) seen.insert("descriptor");
    const Listing after{mutant.code};
    if (after.size() != before.size()) {
      seen.insert(after.size() > before.size() ? "splice" : "removal");
      continue;
    }
    for (std::size_t line = 0; line < after.size(); ++line) {
      const rdna::Instruction was = before[line].instruction.value_or(rdna::Instruction{});
      const rdna::Instruction is = after[line].instruction.value_or(rdna::Instruction{});
      if (before[line].target != after[line].target) seen.insert("branch");
      if (was.opcode != is.opcode) {
        seen.insert("opcode");
      } else if (was.src != is.src) {
        seen.insert("operand");
      } else if (was.neg != is.neg || was.abs != is.abs || was.clamp != is.clamp || was.extension != is.extension) {
        seen.insert("modifier");
      }
    }
  }
  EXPECT_THAT(seen, testing::UnorderedElementsAre("wave size", "float mode", "descriptor", "splice", "removal",
                                                  "branch", "opcode", "operand", "modifier"));
}

TEST(Mutator, TakesRequestsWithLittleOrNoCode) {
  for (std::uint64_t index = 0; index < 200; ++index) {
    Choices choices = Choices::for_case(2, index);
    const Shader shader{.code = Words(index % 3, index % 2 == 0 ? end : 0xffffffff)};
    const Bytes bytes = serialize(mutate(request::fresh_request(shader, request::Stage::Fragment), choices));
    const Result<request::Request> again = request::parse(bytes);
    ASSERT_TRUE(again);
    EXPECT_EQ(again->understood, request::Understood::All);
  }
}

TEST(Mutator, MostMutantsCompileAndNoneBreaksTheRecompiler) {
  unsigned compiled = 0;
  for (std::uint64_t index = 0; index < 40; ++index) {
    Choices choices = Choices::for_case(3, index);
    const Result<Shader> shader = mapped_shader(mutated_request({}, true, choices).request);
    ASSERT_TRUE(shader) << shader.error().message;
    const CompileVerdict result = check_compiles(*shader, *builtin_subject(), {});
    EXPECT_TRUE(result.verdict.agrees()) << index << ": " << result.verdict.explanation;
    compiled += result.compiled ? 1 : 0;
  }
  EXPECT_GE(compiled, 20U);
}

// Otherwise a race that a subject brings in would be put down to the program.
TEST(Mutator, OnlyMutantsAreExcusedForRacesAndUndefinedReads) {
  for (std::uint64_t index = 0; index < 150; ++index) {
    Choices choices = Choices::for_case(4, index);
    const ProgramCase program = generate_program(choices);
    const interp::Outcome outcome = interp::run(program.shader, initial_memory(program.shader, program.inputs[0]));
    EXPECT_FALSE(outcome.raced || outcome.read_open_lds) << index;
  }
}

constexpr Entry entries[] = {
#define ENTRY(name) {#name, name##_entry},
#define REQUEST_ENTRY ENTRY
#include "fuzz/entries/entries.inc"
};

class Entries : public testing::TestWithParam<Entry> {};

TEST_P(Entries, AgreeOnTheirSeedsAndSurviveDamage) {
  const Entry& entry = GetParam();
  if (std::filesystem::exists(entry.seeds())) return entry.run_on_seeds(12);
  const std::string name = entry.name;
  Choices choices{7};
  // These two take a second for each input.
  const unsigned count = name == "out_of_memory" || name == "hosts" ? 1 : 8;
  unsigned agreed = 0;
  for (unsigned index = 0; index < count; ++index) {
    Bytes bytes(16 + 200 * index);
    for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(choices.word());
    agreed += entry.run(bytes).agrees() ? 1 : 0;
  }
  EXPECT_GT(agreed, 0U);
}

INSTANTIATE_TEST_SUITE_P(All, Entries, testing::ValuesIn(entries), [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace lockstep::fuzz
