#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "lockstep/allocation_failure.hpp"
#include "lockstep/dominator_sets.hpp"
#include "lockstep/random_cfg.hpp"
#include "lockstep/seeded_choices.hpp"

// Holds anyone's dominator analysis to the set fixpoint, for every two nodes of a graph. Whichever allocation of the
// analysis fails, it must throw std::bad_alloc or be right all the same, leak nothing, and be right on a retry.
namespace lockstep::checks {

// What an analysis says of a node that the entry cannot reach, or for post-dominators, one that reaches no exit.
enum class Stranded : std::uint8_t {
  FullSet,    // every node dominates it, as in a set fixpoint
  EmptySet,   // none does, as in a tree that leaves it out
  Unchecked,  // anything; the other nodes must still be right
};

// The traits make a graph of the analysis's own type, analyse it in place, and answer by node number. A node dominates
// itself. They may also have post_dominates(), like dominates(), and `static constexpr Stranded stranded`.
template <class Traits>
concept DominatorTraits = requires(const Traits traits, const Successors& successors,
                                   decltype(traits.build(successors))& graph, std::uint32_t node) {
  traits.analyse(graph);
  static_cast<bool>(traits.dominates(graph, node, node));
};

struct DominatorMismatch {
  std::string signature;  // the same for all mismatches of one kind
  std::string explanation;
  std::optional<std::uint64_t> failing_allocation;
};

// The right answers for one graph, which has at least its entry and must outlive this.
class DominatorCheck {
 public:
  explicit DominatorCheck(const Successors& graph)
      : graph_(graph),
        dominators_{"dominate", "dominators", dominator_sets(graph, id_order(graph)), reached_from(graph, {0})},
        post_dominators_{"post-dominate", "post-dominators", post_dominator_sets(graph, id_order(graph)),
                         reached_from(detail::reversed(graph), exits_of(graph))} {}

  // The number of sets that have been compared, failures aside.
  [[nodiscard]] std::uint64_t comparisons() const { return comparisons_; }
  [[nodiscard]] std::uint64_t injected_failures() const { return injected_failures_; }

  template <DominatorTraits Traits>
  std::optional<DominatorMismatch> sets(const Traits& traits) {
    auto built = traits.build(graph_);
    traits.analyse(built);
    return compare(traits, built);
  }

  // Runs the whole analysis for each of its allocations, so it suits small graphs.
  template <DominatorTraits Traits>
  std::optional<DominatorMismatch> allocation_failures(const Traits& traits) {
    auto built = traits.build(graph_);
    const std::uint64_t allocations = watch_allocations([&] { traits.analyse(built); }).attempts;
    for (std::uint64_t index = 0; index < allocations; ++index) {
      for (const Failing how : both_ways_of_failing) {
        std::optional<DominatorMismatch> mismatch = survives(traits, {index, how});
        if (!mismatch) continue;
        mismatch->explanation.insert(0, std::string("when ").append(describe({index, how})).append(", "));
        mismatch->failing_allocation = index;
        return mismatch;
      }
    }
    return std::nullopt;
  }

 private:
  struct Relation {
    const char* verb;
    const char* noun;
    DominatorSets sets;
    NodeSet reached;
  };

  static std::vector<std::uint32_t> exits_of(const Successors& graph) {
    std::vector<std::uint32_t> exits = id_order(graph);
    std::erase_if(exits, [&](std::uint32_t node) { return !graph[node].empty(); });
    return exits;
  }

  static NodeSet reached_from(const Successors& graph, std::vector<std::uint32_t> work) {
    NodeSet reached(static_cast<std::uint32_t>(graph.size()));
    while (!work.empty()) {
      const std::uint32_t node = work.back();
      work.pop_back();
      if (!reached.contains(node)) work.insert(work.end(), graph[node].begin(), graph[node].end());
      reached.insert(node);
    }
    return reached;
  }

  template <class Traits>
  std::optional<DominatorMismatch> survives(const Traits& traits, FailurePoint point) {
    ++injected_failures_;
    const std::uint64_t comparisons = comparisons_;
    std::optional<DominatorMismatch> wrong;
    const AllocationCounts counts = watch_for_leaks([&] {
      if (wrong) return;
      auto built = traits.build(graph_);
      if (watch_allocations([&] { traits.analyse(built); }, point).threw) traits.analyse(built);
      wrong = compare(traits, built);
    });
    comparisons_ = comparisons;
    if (wrong) return DominatorMismatch{"wrong-after-failure", std::move(wrong->explanation), std::nullopt};
    if (counts.threw) return DominatorMismatch{"retry-failed", "the retry throws too", std::nullopt};
    if (counts.live > 0) return DominatorMismatch{"leak", "memory is never freed", std::nullopt};
    return std::nullopt;
  }

  template <class Traits, class Graph>
  std::optional<DominatorMismatch> compare(const Traits& traits, Graph& built) {
    Stranded stranded = Stranded::FullSet;
    if constexpr (requires { Traits::stranded; }) stranded = Traits::stranded;
    const auto dominates = [&](auto above, auto below) { return traits.dominates(built, above, below); };
    if (auto mismatch = compare_relation(dominators_, stranded, dominates)) return mismatch;
    // By name alone, so that a member with the wrong parameters is an error and not a check that is skipped.
    if constexpr (requires { &Traits::post_dominates; } || requires { traits.post_dominates(built, 0U, 0U); }) {
      const auto post_dominates = [&](auto above, auto below) { return traits.post_dominates(built, above, below); };
      return compare_relation(post_dominators_, stranded, post_dominates);
    } else {
      return std::nullopt;
    }
  }

  template <class Query>
  std::optional<DominatorMismatch> compare_relation(const Relation& relation, Stranded stranded, Query query) {
    for (std::uint32_t below = 0; below < graph_.size(); ++below) {
      const bool is_stranded = !relation.reached.contains(below);
      if (is_stranded && stranded == Stranded::Unchecked) continue;
      ++comparisons_;
      for (std::uint32_t above = 0; above < graph_.size(); ++above) {
        const bool right = relation.sets[below].contains(above) && !(is_stranded && stranded == Stranded::EmptySet);
        if (static_cast<bool>(query(above, below)) != right) return wrong_answer(relation, above, below, right);
      }
    }
    return std::nullopt;
  }

  static DominatorMismatch wrong_answer(const Relation& relation, std::uint32_t above, std::uint32_t below,
                                        bool right) {
    std::string text = "node ";
    text.append(std::to_string(above)).append(right ? " should " : " should not ").append(relation.verb);
    text.append(" node ").append(std::to_string(below));
    if (!relation.reached.contains(below)) text += ", which is stranded: no path joins it to the root of the analysis";
    return {std::string("different-") + relation.noun, std::move(text), std::nullopt};
  }

  const Successors& graph_;
  Relation dominators_;
  Relation post_dominators_;
  std::uint64_t comparisons_ = 0;
  std::uint64_t injected_failures_ = 0;
};

// Allocations are made to fail on graphs of up to this many nodes.
inline constexpr std::uint32_t most_nodes_for_failures = 10;

struct DominatorReport : DominatorMismatch {
  std::uint64_t graphs = 0;
  std::uint64_t comparisons = 0;
  std::uint64_t injected_failures = 0;

  [[nodiscard]] bool passed() const { return signature.empty(); }
};

// Everything, on random graphs whose nodes have at most `widest` successors. It reports the smallest graph that fails,
// which ends the explanation.
template <DominatorTraits Traits>
DominatorReport check_dominators(std::uint64_t graphs = 2000, std::uint64_t seed = 1, std::uint32_t widest = 2,
                                 const Traits& traits = {}) {
  SeededChoices choices{seed};
  DominatorReport report;
  std::size_t smallest_failure = SIZE_MAX;
  for (; report.graphs < graphs; ++report.graphs) {
    const Successors graph = random_cfg(choices, widest);
    if (graph.size() >= smallest_failure) continue;
    DominatorCheck check(graph);
    std::optional<DominatorMismatch> mismatch = check.sets(traits);
    if (!mismatch && graph.size() <= most_nodes_for_failures) mismatch = check.allocation_failures(traits);
    report.comparisons += check.comparisons();
    report.injected_failures += check.injected_failures();
    if (!mismatch) continue;
    smallest_failure = graph.size();
    mismatch->explanation.append("\n\n").append(cfg_text(graph));
    static_cast<DominatorMismatch&>(report) = std::move(*mismatch);
  }
  return report;
}

}  // namespace lockstep::checks
