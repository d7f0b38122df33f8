#include <algorithm>

#include <gtest/gtest.h>

#include "fuzz/cfg_generator.hpp"
#include "fuzz/cfg_program.hpp"
#include "fuzz/pairs/pair.hpp"
#include "oracles/checks/structure.hpp"
#include "oracles/machine/machine.hpp"
#include "recompiler/compile.hpp"
#include "recompiler/faults.hpp"

namespace lockstep::fuzz {
namespace {

using cfg::Statements;
using Kind = cfg::Statement::Kind;

std::vector<std::uint32_t> even_words(const cfg::Graph& graph, std::uint32_t each = 200) {
  std::vector<std::uint32_t> words(graph.size(), each);
  return words;
}

std::optional<Statements> split(const cfg::Graph& graph, std::uint32_t words_each = 200) {
  return cfg::structure_by_splitting(graph, even_words(graph, words_each), Fault::None);
}

// As in "0 if1{ 1 } 2", with "=n" for setting `next` and "at n{" for testing it.
std::string text_of(const std::optional<Statements>& statements) {
  if (!statements) return "reach flags";
  constexpr const char* formats[] = {" {}", " if{}{{", " at{}{{", " }}{{", " }}", " do{{", " }}while{}", " ={}", " =?"};
  std::string text;
  for (const auto [kind, node] : *statements) {
    text += fmt::format(fmt::runtime(formats[static_cast<int>(kind)]), static_cast<std::int32_t>(node));
  }
  return text.substr(1);
}

const cfg::Graph short_circuit{{{1, 2}, {2, 3}, {3}, {}}};

TEST(Splitting, GivesTheConstructsThatTheSourceHad) {
  EXPECT_EQ(text_of(split({{{2, 1}, {2}, {}}})), "0 if1{ 1 } 2");
  EXPECT_EQ(text_of(split({{{1, 2}, {3}, {3}, {}}})), "0 if1{ 1 }{ 2 } 3");
  EXPECT_EQ(text_of(split({{{1, 3}, {2, 3}, {3}, {}}})), "0 if1{ 1 if2{ 2 } } 3") << "a shared merge";
  EXPECT_EQ(text_of(split({{{1}, {1, 2}, {}}})), "0 do{ 1 =? }while1 2");
  EXPECT_EQ(text_of(split({{{1, 2}, {0}, {}}})), "do{ 0 if1{ 1 =0 }{ =2 } }while0 2");
  EXPECT_EQ(text_of(split({{{1, 1}, {}}})), "0 1");
}

TEST(Splitting, ClonesASmallJunctionAndTestsALargeOne) {
  EXPECT_EQ(text_of(split(short_circuit, 256)), "0 if1{ 1 if2{ 2 } }{ 2 } 3");
  EXPECT_EQ(text_of(split(short_circuit, 257)), "0 if1{ 1 =? }{ =2 } at2{ 2 } 3");
}

TEST(Splitting, LeavesTheRestToReachFlags) {
  EXPECT_FALSE(split({{{1, 2}, {2}, {1}}})) << "irreducible";
  EXPECT_FALSE(split({{{1, 2, 3}, {}, {}, {}}})) << "three ways";
  for (const std::uint32_t depth : {cfg::max_nesting, cfg::max_nesting + 1, 100'000U}) {
    cfg::Graph graph;
    for (std::uint32_t node = 0; node < depth; ++node) graph.successors.push_back({node + 1, depth + 1});
    graph.successors.push_back({depth + 1});
    graph.successors.emplace_back();
    EXPECT_EQ(split(graph).has_value(), depth <= cfg::max_nesting);
  }
}

TEST(Splitting, TakesAVeryLongChainOfDominators) {
  cfg::Graph graph;
  while (graph.size() < 100'000) {
    graph.successors.push_back({graph.size() + 1, graph.size() + 2});
    graph.successors.push_back({graph.size() + 1});
  }
  graph.successors.emplace_back();
  EXPECT_TRUE(check_structure(graph, even_words(graph), split(graph).value_or(Statements{})).agrees());
}

TEST(Splitting, GeneratedGraphsTakeEveryRoute) {
  constexpr int cases = 3000;
  int fell_back = 0;
  int with_clones = 0;
  int with_junctions = 0;
  for (std::uint64_t index = 0; index < cases; ++index) {
    Choices choices = Choices::for_case(2, index);
    const cfg::Graph graph = generate_cfg(choices).graph;
    const std::optional<Statements> statements = split(graph);
    if (!statements) {
      ++fell_back;
      continue;
    }
    const Verdict verdict = check_structure(graph, even_words(graph), *statements);
    ASSERT_TRUE(verdict.agrees()) << index << ": " << verdict.explanation;
    const auto count = [&](Kind kind) { return std::ranges::count(*statements, kind, &cfg::Statement::kind); };
    with_clones += count(Kind::Run) > std::ssize(graph.reverse_post_order()) ? 1 : 0;
    with_junctions += count(Kind::IfNext) > 0 ? 1 : 0;
  }
  RecordProperty("fell_back", fell_back);
  RecordProperty("with_clones", with_clones);
  RecordProperty("with_junctions", with_junctions);
  EXPECT_GT(fell_back, cases / 10);
  EXPECT_LT(fell_back, cases * 4 / 10);
  EXPECT_GT(with_clones, cases / 10);
  EXPECT_GT(with_junctions, cases / 10);
}

TEST(StructureCheck, MissesNoDroppedStatement) {
  const cfg::Graph graph{{{1, 2}, {2, 3}, {0, 4}, {0, 5}, {5}, {}}};
  const Statements right = split(graph).value_or(Statements{});
  ASSERT_TRUE(check_structure(graph, even_words(graph), right).agrees());
  for (std::ptrdiff_t at = 0; at < std::ssize(right); ++at) {
    Statements wrong = right;
    wrong.erase(wrong.begin() + at);
    EXPECT_TRUE(check_structure(graph, even_words(graph), wrong).is_mismatch()) << text_of(wrong);
  }
}

TEST(StructureCheck, RefusesALargeCloneAndAMissingTest) {
  const Statements cloned = split(short_circuit).value_or(Statements{});
  EXPECT_EQ(check_structure(short_circuit, even_words(short_circuit, 257), cloned).signature, "over-budget");
  cfg::Layout layout = cfg::structure_with_reach_flags(short_circuit);
  ASSERT_TRUE(check_structure(short_circuit, layout).agrees());
  layout.steps[2].tested = false;
  EXPECT_EQ(check_structure(short_circuit, layout).signature, "different-blocks");
}

TEST(Structurizer, ProgramsOfRandomGraphsRunAlikeUnderBothForms) {
  constexpr int cases = 60;
  const Pair pair = structurizer_pair();
  int changed = 0;
  for (std::uint32_t index = 0; index < cases; ++index) {
    Choices choices = Choices::for_case(3, index);
    const ProgramCase program = generate_cfg_program(choices);
    const auto host = *machine::open_machine({.subgroup_size = std::array{8U, 32U, 64U}[index % 3]});
    CompileOptions options{.target = host->target()};
    const Verdict verdict = pair.check(program, {*host, options}).verdict;
    ASSERT_TRUE(verdict.agrees()) << index << ": " << verdict.explanation;
    const Words module = compile(program.shader, options)->module;
    pair.use_old(options);
    changed += compile(program.shader, options)->module != module ? 1 : 0;
  }
  EXPECT_GT(changed, cases / 3);
}

}  // namespace
}  // namespace lockstep::fuzz
