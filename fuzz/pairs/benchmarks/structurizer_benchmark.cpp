// How the pipeline's structurizer grows on several shapes. The `split` counter is 0 where reach flags took over.
#include <benchmark/benchmark.h>

#include "fuzz/choices.hpp"
#include "lockstep/random_cfg.hpp"
#include "recompiler/cfg/structure.hpp"
#include "recompiler/cfg/structure_by_splitting.hpp"

namespace lockstep::fuzz {
namespace {

using Shape = cfg::Graph (*)(std::uint32_t size);

// Copies of a pattern in a row. Its edges past its last node lead to the next copy.
cfg::Graph repeated(const checks::Successors& pattern, std::uint32_t size) {
  cfg::Graph graph;
  while (graph.size() < size) {
    const std::uint32_t first = graph.size();
    for (const std::vector<std::uint32_t>& successors : pattern) {
      for (std::uint32_t& node : graph.successors.emplace_back(successors)) node += first;
    }
  }
  graph.successors.emplace_back();
  return graph;
}

cfg::Graph diamonds(std::uint32_t size) { return repeated({{1, 2}, {3}, {3}}, size); }
cfg::Graph short_circuits(std::uint32_t size) { return repeated({{1, 3}, {2, 3}, {4}, {4}}, size); }
cfg::Graph loops_with_breaks(std::uint32_t size) { return repeated({{1}, {2, 4}, {1, 3}, {0, 5}, {5}}, size); }
cfg::Graph early_returns(std::uint32_t size) { return repeated({{1, 2}, {}}, size); }

// Every block may go to either of the next two, so each merge is shared and passed by.
cfg::Graph ladder(std::uint32_t size) {
  cfg::Graph graph = repeated({{1, 2}}, size);
  graph.successors.emplace_back();
  return graph;
}

cfg::Graph irreducible(std::uint32_t size) {
  Choices choices{1};
  return {checks::random_cfg(choices, checks::CfgShape::WithJumps, size)};
}

void structurize(benchmark::State& state, Shape shape) {
  const cfg::Graph graph = shape(static_cast<std::uint32_t>(state.range(0)));
  const std::vector<std::uint32_t> words(graph.size(), 40);
  bool split = false;
  while (state.KeepRunning()) {
    split = cfg::structure_by_splitting(graph, words, {}).has_value();
    if (!split) benchmark::DoNotOptimize(cfg::structure_with_reach_flags(graph));
  }
  state.counters["split"] = split ? 1 : 0;
}

// The parameter's type has another name in later versions of Google Benchmark.
constexpr auto at_three_sizes = [](auto* benchmark) {
  benchmark->Arg(500)->Arg(5'000)->Arg(50'000)->MinTime(0.1)->Unit(benchmark::kMicrosecond);
};

BENCHMARK_CAPTURE(structurize, diamonds, diamonds)->Apply(at_three_sizes);
BENCHMARK_CAPTURE(structurize, short_circuits, short_circuits)->Apply(at_three_sizes);
BENCHMARK_CAPTURE(structurize, loops_with_breaks, loops_with_breaks)->Apply(at_three_sizes);
BENCHMARK_CAPTURE(structurize, ladder, ladder)->Apply(at_three_sizes);
BENCHMARK_CAPTURE(structurize, early_returns, early_returns)->Apply(at_three_sizes);
BENCHMARK_CAPTURE(structurize, irreducible, irreducible)->Apply(at_three_sizes);

}  // namespace
}  // namespace lockstep::fuzz
