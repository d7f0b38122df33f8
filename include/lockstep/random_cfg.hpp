#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

// Random control-flow graphs. `Choices` is any type whose below(n) gives a number under n. Zero is always the simplest
// choice, so a source that shrinks towards zeros shrinks the graph.
namespace lockstep::checks {

// For each node, the targets of its edges. Node 0 is the entry, and a node without successors is an exit.
using Successors = std::vector<std::vector<std::uint32_t>>;

enum class CfgShape : std::uint8_t {
  Structured,  // nested statements with shared merges, breaks, continues and early returns
  Reducible,   // any forward edges, and back edges to dominators
  WithJumps,   // structured, but for a few jumps to anywhere; often irreducible
  Arbitrary,   // edges to anywhere; mostly irreducible
};

template <class Choices>
class CfgGenerator {
 public:
  // `widest` is the most successors that a node may have: 2, or more for switches.
  CfgGenerator(Choices& choices, std::uint32_t widest) : choices_(choices), widest_(std::max(widest, 2U)) {}

  // Every node is reachable, except in an arbitrary graph.
  Successors plain(CfgShape shape, std::uint32_t size) && {
    build(shape, size);
    return std::move(graph_);
  }

  // Any shape and size, at times with unreachable nodes, endless loops and repeated edges, and with ids in any order.
  Successors any() && {
    constexpr std::uint32_t size_bounds[] = {4, 8, 16, 16, 32, 32, 64, 160};
    const auto shape = static_cast<CfgShape>(below(4));
    build(shape, 1 + below(size_bounds[below(std::size(size_bounds))]));
    while (one_in(3)) add_oddity();
    if (one_in(2)) shuffle_ids();
    return std::move(graph_);
  }

 private:
  static constexpr std::uint32_t none = 0xffffffff;

  struct Loop {
    std::uint32_t on_break;
    std::uint32_t on_continue;
    std::uint32_t outer;
  };
  // A node with one successor, which may yet grow into a compound statement.
  struct Statement {
    std::uint32_t node;
    std::uint32_t loop;
  };

  std::uint32_t below(std::size_t bound) { return choices_.below(static_cast<std::uint32_t>(bound)); }
  bool one_in(std::uint32_t odds) { return below(odds) == odds - 1; }
  [[nodiscard]] std::uint32_t count() const { return static_cast<std::uint32_t>(graph_.size()); }
  std::uint32_t any_node() { return below(count()); }

  std::uint32_t add(std::vector<std::uint32_t> successors) {
    graph_.push_back(std::move(successors));
    return count() - 1;
  }
  std::uint32_t add_statement(std::uint32_t next, std::uint32_t loop) {
    statements_.push_back({add({next}), loop});
    return count() - 1;
  }
  void branch(std::uint32_t node, std::uint32_t first, std::uint32_t second) {
    if (one_in(2)) std::swap(first, second);
    graph_[node] = {first, second};
  }
  void add_edge(std::uint32_t node, std::uint32_t target) {
    std::vector<std::uint32_t>& edges = graph_[node];
    if (edges.size() < widest_) edges.insert(edges.begin() + below(edges.size() + 1), target);
  }

  void build(CfgShape shape, std::uint32_t size) {
    if (shape == CfgShape::Reducible) return build_reducible(size);
    if (shape == CfgShape::Arbitrary) return build_arbitrary(size);
    build_structured(size);
    if (shape == CfgShape::Structured) return;
    for (std::uint32_t jumps = 1 + below(2 + size / 4); jumps > 0; --jumps) {
      const std::uint32_t node = any_node();
      if (!graph_[node].empty()) add_edge(node, any_node());
    }
  }

  void build_structured(std::uint32_t size) {
    if (size == 1) return graph_.resize(1);
    add_statement(1, none);
    add({});
    while (count() < size) {
      // Taking the newest statement nests deeply.
      if (one_in(2)) std::swap(statements_[below(statements_.size())], statements_.back());
      const Statement statement = statements_.back();
      statements_.pop_back();
      grow(statement.node, graph_[statement.node][0], statement.loop);
    }
  }

  // Leaves at least one new statement, so that growth can go on.
  void grow(std::uint32_t node, std::uint32_t next, std::uint32_t loop) {
    // Without a statement of its own to end on, a construct shares its merge with those around it.
    if (one_in(2)) next = add_statement(next, loop);
    const std::uint32_t form = below(8);
    if (form == 5 || form == 6) return grow_loop(node, next, loop, /*tests_first=*/form == 5);
    const std::uint32_t arm = add_statement(next, loop);
    switch (form) {
      case 0: graph_[node] = {arm}; break;
      case 1: branch(node, arm, next); break;
      case 2:
        branch(node, arm, add_statement(next, loop));
        while (graph_[node].size() < widest_ && one_in(2)) add_edge(node, add_statement(next, loop));
        break;
      case 3: grow_short_circuit(node, arm, add_statement(next, loop)); break;
      default: branch(node, arm, way_out(loop));
    }
  }

  void grow_short_circuit(std::uint32_t node, std::uint32_t both_hold, std::uint32_t either_fails) {
    const std::uint32_t second_test = add({});
    branch(node, second_test, either_fails);
    branch(second_test, both_hold, either_fails);
  }

  void grow_loop(std::uint32_t header, std::uint32_t next, std::uint32_t outer, bool tests_first) {
    const std::uint32_t latch = tests_first ? header : add({});
    loops_.push_back({next, latch, outer});
    const std::uint32_t body = add_statement(latch, static_cast<std::uint32_t>(loops_.size() - 1));
    if (!tests_first) graph_[header] = {body};
    branch(latch, tests_first ? body : header, next);
  }

  // Where a return goes, or a break or continue of this loop or of one around it.
  std::uint32_t way_out(std::uint32_t loop) {
    constexpr std::uint32_t last_exit = 1;
    if (loop == none || one_in(5)) return one_in(2) ? last_exit : add({});
    while (loops_[loop].outer != none && one_in(4)) loop = loops_[loop].outer;
    const std::uint32_t target = one_in(2) ? loops_[loop].on_continue : loops_[loop].on_break;
    return one_in(2) ? add({target}) : target;
  }

  // Forward edges go to higher ids, so a node's dominator is settled by the time that its own edges are drawn.
  void build_reducible(std::uint32_t size) {
    graph_.resize(size);
    std::vector<std::uint32_t> dominator(size, none);
    const std::uint32_t reach = 2U << below(4);
    const auto link = [&](std::uint32_t node, std::uint32_t target) {
      add_edge(node, target);
      for (std::uint32_t& common = dominator[target]; common != node;) {
        if (common == none) common = node;
        if (common > node) common = dominator[common];
        if (node > common) node = dominator[node];
      }
    };
    for (std::uint32_t node = 0; node + 1 < size; ++node) {
      if (dominator[node + 1] == none) link(node, node + 1);
      while (graph_[node].size() < widest_ && !one_in(graph_[node].empty() ? 8 : 3)) {
        if (graph_[node].empty() || !one_in(3)) {
          link(node, node + 1 + below(std::min(reach, size - node - 1)));
          continue;
        }
        std::uint32_t header = node;
        while (header != 0 && !one_in(3)) header = dominator[header];
        add_edge(node, header);
      }
    }
  }

  void build_arbitrary(std::uint32_t size) {
    graph_.resize(size);
    const bool chained = !one_in(3);
    for (std::uint32_t node = 0; node < size; ++node) {
      if (chained && node + 1 < size) add_edge(node, node + 1);
      if (chained && node + 1 == size) break;
      while (graph_[node].size() < widest_ && !one_in(graph_[node].empty() ? 8 : 3)) add_edge(node, any_node());
    }
  }

  void add_oddity() {
    const std::uint32_t node = any_node();
    switch (below(5)) {
      case 0: return add_edge(node, node);
      case 1:
        if (!graph_[node].empty()) add_edge(node, graph_[node][0]);
        return;
      case 2: return add_edge(node, add_cycle());  // it reaches no exit
      case 3: return add_edge(add_cycle(), node);  // nothing reaches it
      default: add_edge(add({}), node);
    }
  }

  std::uint32_t add_cycle() {
    const std::uint32_t first = count();
    for (std::uint32_t more = below(3); more > 0; --more) add({count() + 1});
    add({first});
    return first;
  }

  void shuffle_ids() {
    std::vector<std::uint32_t> new_id(count());
    std::iota(new_id.begin(), new_id.end(), 0U);
    for (std::uint32_t node = 1; node < count(); ++node) std::swap(new_id[node], new_id[node + below(count() - node)]);
    Successors shuffled(count());
    for (std::uint32_t node = 0; node < count(); ++node) {
      for (const std::uint32_t target : graph_[node]) shuffled[new_id[node]].push_back(new_id[target]);
    }
    graph_ = std::move(shuffled);
  }

  Choices& choices_;
  std::uint32_t widest_;
  Successors graph_;
  std::vector<Loop> loops_;
  std::vector<Statement> statements_;
};

template <class Choices>
Successors random_cfg(Choices& choices, std::uint32_t widest = 2) {
  return CfgGenerator<Choices>{choices, widest}.any();
}

// A graph of about this many nodes.
template <class Choices>
Successors random_cfg(Choices& choices, CfgShape shape, std::uint32_t size) {
  return CfgGenerator<Choices>{choices, 2}.plain(shape, std::max(size, 1U));
}

// One line for each node, as in "0 -> 1 2".
inline std::string cfg_text(const Successors& graph) {
  std::string text;
  for (std::size_t node = 0; node < graph.size(); ++node) {
    text += std::to_string(node);
    if (!graph[node].empty()) text += " ->";
    for (const std::uint32_t target : graph[node]) text.append(" ").append(std::to_string(target));
    text += '\n';
  }
  return text;
}

}  // namespace lockstep::checks
