#include "lockstep/dominators.hpp"

#include "fuzz/pairs/pair.hpp"
#include "oracles/reference/dominators.hpp"
#include "recompiler/faults.hpp"

namespace lockstep::fuzz {
namespace {

// The old form may need a sweep for each node, which makes it cubic.
constexpr std::uint32_t most_nodes = 4096;

// Where a fixpoint keeps the full set, a tree must leave the node out and say that nothing dominates it.
struct TreeForm {
  struct Analysed {
    cfg::Graph graph;
    std::optional<cfg::DominatorTree> dominators;
    std::optional<cfg::DominatorTree> post_dominators;
  };

  Fault fault;

  static Analysed build(const checks::Successors& successors) { return {{successors}}; }
  void analyse(Analysed& it) const {
    it.dominators = cfg::dominators(it.graph, fault);
    it.post_dominators = cfg::post_dominators(it.graph, fault);
  }
  static bool dominates(const Analysed& it, std::uint32_t above, std::uint32_t below) {
    return it.dominators->dominates(above, below) == it.dominators->contains(below);
  }
  static bool post_dominates(const Analysed& it, std::uint32_t above, std::uint32_t below) {
    return it.post_dominators->dominates(above, below) == it.post_dominators->contains(below);
  }
};

struct PostOrderForm {
  struct Analysed {
    cfg::Graph graph;
    checks::DominatorSets dominators;
    checks::DominatorSets post_dominators;
  };

  static Analysed build(const checks::Successors& successors) { return {{successors}}; }
  static void analyse(Analysed& it) {
    it.dominators = reference::dominators_in_post_order(it.graph);
    it.post_dominators = reference::post_dominators_in_post_order(it.graph);
  }
  static bool dominates(const Analysed& it, std::uint32_t above, std::uint32_t below) {
    return it.dominators[below].contains(above);
  }
  static bool post_dominates(const Analysed& it, std::uint32_t above, std::uint32_t below) {
    return it.post_dominators[below].contains(above);
  }
};

// The passes also read parents and depths, which equal sets do not vouch for.
Verdict compare_trees(const cfg::Graph& graph, Fault fault) {
  const cfg::DominatorTree old = reference::dominators(graph, Fault::None);
  const cfg::DominatorTree fast = cfg::dominators(graph, fault);
  for (std::uint32_t node = 0; node < graph.size(); ++node) {
    if (old.idom(node) == fast.idom(node) && old.depth(node) == fast.depth(node)) continue;
    return Verdict::mismatch("different-trees", fmt::format("node {} has another parent or depth in the tree", node));
  }
  return Verdict::agree();
}

PairResult check(const AnyCase& any, const PairBench& bench) {
  const auto* const test = std::get_if<CfgCase>(&any);
  if (test == nullptr) return {Verdict::unsupported("the dominator pair takes cases of kind cfg")};
  if (test->graph.size() > most_nodes) {
    return {Verdict::inconclusive(fmt::format("the set fixpoint is too slow for more than {} nodes", most_nodes))};
  }
  checks::DominatorCheck against_id_order(test->graph.successors);
  const auto failure = [&](std::string_view form, const checks::DominatorMismatch& found) -> PairResult {
    return {Verdict::mismatch(found.signature, fmt::format("in {}, {}", form, found.explanation)),
            against_id_order.comparisons(), found.failing_allocation};
  };
  const TreeForm tree{bench.options.fault};
  if (const auto found = against_id_order.sets(PostOrderForm{})) return failure("the post-order fixpoint", *found);
  if (const auto found = against_id_order.sets(tree)) return failure("the tree", *found);
  if (test->graph.size() <= checks::most_nodes_for_failures) {
    if (const auto found = against_id_order.allocation_failures(tree)) return failure("the tree", *found);
  }
  return {compare_trees(test->graph, bench.options.fault), against_id_order.comparisons()};
}

// SPIR-V functions have switches, so some graphs get wider nodes than generate_cfg() gives.
Result<AnyCase> generate(Choices& choices) {
  const std::uint32_t widest = choices.pick({2U, 2U, 2U, 6U});
  return AnyCase{CfgCase{.graph = {checks::random_cfg(choices, widest)}}};
}

std::function<void()> workload(Side side, std::size_t size) {
  Choices choices{1};
  const cfg::Graph graph{checks::random_cfg(choices, checks::CfgShape::Structured, static_cast<std::uint32_t>(size))};
  const auto dominators = side == Side::Old ? &reference::dominators : &cfg::dominators;
  return [=] { dominators(graph, Fault::None); };
}

}  // namespace

Pair dominators_pair() {
  return {
      .name = "dominators",
      .summary = "dominators and post-dominators: the id-order set fixpoint against the post-order one and the tree",
      .default_cases = 1000,
      .generate = generate,
      .check = check,
      .use_old = [](CompileOptions& options) { options.algorithms.dominators = &reference::dominators; },
      .workload = workload,
      .sizes = {10, 100, 1000, 10'000},
      .faults = {Fault::DominatorsNoLastPass, Fault::PostDominatorsOneExit},
  };
}

}  // namespace lockstep::fuzz
