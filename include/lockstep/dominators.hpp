#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "lockstep/dominator_sets.hpp"
#include "lockstep/random_cfg.hpp"

// Holds anyone's dominator analysis to the set fixpoint, for every two nodes of a graph.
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

  // The number of sets that have been compared.
  [[nodiscard]] std::uint64_t comparisons() const { return comparisons_; }

  template <DominatorTraits Traits>
  std::optional<DominatorMismatch> sets(const Traits& traits) {
    auto built = traits.build(graph_);
    traits.analyse(built);
    return compare(traits, built);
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
};

}  // namespace lockstep::checks
