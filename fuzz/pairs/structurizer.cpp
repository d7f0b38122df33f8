// Splitting of shared merges, with reach flags as its fallback, against reach flags alone.
#include "fuzz/cfg_generator.hpp"
#include "fuzz/cfg_program.hpp"
#include "fuzz/pairs/pair.hpp"
#include "fuzz/program_generator.hpp"
#include "lockstep/random_cfg.hpp"
#include "oracles/checks/execution.hpp"
#include "oracles/checks/structure.hpp"
#include "recompiler/faults.hpp"

namespace lockstep::fuzz {
namespace {

void use_old(CompileOptions& options) { options.switches.split_merges = false; }

// A row of tests that leave for a few shared blocks. Random graphs seldom give one block this many ways in.
cfg::Graph ladder(Choices& choices) {
  const std::uint32_t tests = choices.between(2, 40);
  const std::uint32_t shared = choices.between(1, 4);
  cfg::Graph graph;
  for (std::uint32_t node = 0; node < tests; ++node) {
    graph.successors.push_back({node + 1, tests + 1 + choices.below(shared)});
  }
  graph.successors.resize(tests + 1 + shared, {tests + 1 + shared});
  graph.successors.emplace_back();
  return graph;
}

// Most cases are bare graphs, which are cheap. Programs take both forms through the emitter, spirv-val and a host.
Result<AnyCase> generate(Choices& choices) {
  if (choices.one_in(12)) return AnyCase{CfgCase{.graph = ladder(choices)}};
  if (!choices.one_in(24)) return AnyCase{generate_cfg(choices)};
  return AnyCase{choices.one_in(4) ? generate_program(choices) : generate_cfg_program(choices)};
}

// A bare graph has no code. Tests are small and other blocks large, so that the budget often binds.
std::vector<std::uint32_t> invent_words(const cfg::Graph& graph) {
  std::vector<std::uint32_t> words;
  for (std::uint32_t node = 0; node < graph.size(); ++node) {
    words.push_back(graph.successors[node].size() > 1 ? 8 : 128 + static_cast<std::uint32_t>(mix(node) % 160));
  }
  return words;
}

Verdict blamed_on(std::string_view side, Verdict verdict) {
  if (verdict.is_mismatch()) verdict.explanation = fmt::format("with {}, {}", side, verdict.explanation);
  return verdict;
}

// Each side is held to the graph itself, and so to the other.
Verdict check_graph(const cfg::Graph& graph, Fault fault) {
  const std::vector<std::uint32_t> words = invent_words(graph);
  if (const auto statements = cfg::structure_by_splitting(graph, words, fault)) {
    const Verdict verdict = check_structure(graph, words, *statements);
    if (!verdict.agrees()) return blamed_on("split merges", verdict);
  }
  return blamed_on("reach flags", check_structure(graph, cfg::structure_with_reach_flags(graph)));
}

Verdict check_program(const ProgramCase& program, const PairBench& bench) {
  const Truth truth = run_truth(program);
  const auto run = [&](const CompileOptions& options) {
    return check_execution(program, truth, *builtin_subject(options), bench.host, {.target = options.target});
  };
  const Verdict verdict = run(bench.options);
  if (!verdict.agrees()) return blamed_on("split merges", verdict);
  CompileOptions old_options = bench.options;
  use_old(old_options);
  return blamed_on("reach flags", run(old_options));
}

PairResult check(const AnyCase& test, const PairBench& bench) {
  if (const auto* bare = std::get_if<CfgCase>(&test)) return {check_graph(bare->graph, bench.options.fault)};
  if (const auto* program = std::get_if<ProgramCase>(&test)) return {check_program(*program, bench)};
  return {Verdict::unsupported("the structurizer takes graphs and programs")};
}

// Small random statements in a row, each going on to the next wherever it would have returned.
cfg::Graph row_of_statements(std::size_t size) {
  Choices choices{1};
  cfg::Graph graph;
  while (graph.size() < size) {
    checks::Successors part = checks::random_cfg(choices, checks::CfgShape::Structured, 24);
    const std::uint32_t first = graph.size();
    for (std::vector<std::uint32_t>& successors : part) {
      if (successors.empty()) successors.push_back(static_cast<std::uint32_t>(part.size()));
      for (std::uint32_t& node : successors) node += first;
      graph.successors.push_back(successors);
    }
  }
  graph.successors.emplace_back();
  return graph;
}

std::function<void()> workload(Side side, std::size_t size) {
  cfg::Graph graph = row_of_statements(size);
  std::vector<std::uint32_t> words = invent_words(graph);
  return [side, graph = std::move(graph), words = std::move(words)] {
    if (side == Side::Old || !cfg::structure_by_splitting(graph, words, Fault::None)) {
      cfg::structure_with_reach_flags(graph);
    }
  };
}

}  // namespace

Pair structurizer_pair() {
  return {.name = "structurizer",
          .summary = "reach flags alone against split merges: valid structure, bounded growth, the same blocks",
          .default_cases = 1000,
          .runs_modules = true,
          .generate = generate,
          .check = check,
          .use_old = use_old,
          .workload = workload,
          .sizes = {500, 5'000, 50'000},
          .faults = {Fault::StructurizerForgetsReturns, Fault::StructurizerIgnoresBudget}};
}

}  // namespace lockstep::fuzz
