// Every node is placed by its immediate dominator. A node with one way in is an arm of that dominator's selection; one
// with several follows the selection; one that lies outside the dominator's loop follows the loop. Followers stand in
// reverse post-order, so each forward edge goes down the page and each back edge falls to the end of its loop.
//
// Each selection gets a merge block of its own, which splits a merge that several share into a chain of forwarding
// blocks. That is enough for a follower if every edge still under way leads to it. If some pass it by, it is cloned
// into the arms that want it, while the budget lasts, or else becomes a junction that tests `next`.
#include "recompiler/cfg/structure_by_splitting.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "recompiler/cfg/loops.hpp"
#include "recompiler/faults.hpp"

namespace lockstep::cfg {
namespace {

using Kind = Statement::Kind;

constexpr std::uint64_t max_clone_words = 256;
constexpr std::uint64_t least_budget_words = 1024;

struct Place {
  bool is_arm = false;
  // The first node of each list that hangs here, and the one after this node in its own list.
  std::uint32_t after_selection = no_node;
  std::uint32_t after_loop = no_node;
  std::uint32_t sibling = no_node;
};

struct Shape {
  std::vector<std::uint32_t> order;
  LoopForest loops;
  std::vector<Place> places;  // by node
};

std::optional<Shape> find_shape(const Graph& graph) {
  const DominatorTree tree = dominators(graph);
  std::vector<std::uint32_t> order = graph.reverse_post_order();
  std::optional<LoopForest> loops = find_natural_loops(graph, order, tree);
  if (!loops || loops->depth > max_nesting) return std::nullopt;

  std::vector<Place> places(graph.size());
  for (auto node = order.rbegin(); *node != 0; ++node) {
    const std::uint32_t dominator = tree.idom(*node);
    std::uint32_t left = no_node;  // the outermost loop that is left on the way here
    for (std::uint32_t loop = loops->innermost(dominator); loop != loops->enclosing[*node];) {
      left = std::exchange(loop, loops->enclosing[loop]);
    }
    if (left == no_node && loops->entries[*node].size() == 1) {
      places[*node].is_arm = true;
    } else {
      std::uint32_t& list = left == no_node ? places[dominator].after_selection : places[left].after_loop;
      places[*node].sibling = std::exchange(list, *node);
    }
  }
  return Shape{std::move(order), std::move(*loops), std::move(places)};
}

class Lister {
 public:
  Lister(const Graph& graph, const Shape& shape, Fault fault)
      : graph_(graph), shape_(shape), fault_(fault), bound_for_(graph.size()) {}

  std::optional<Statements> list() {
    tasks_.push_back({Task::Place, 0});
    while (!tasks_.empty()) {
      const Task task = tasks_.back();
      tasks_.pop_back();
      switch (task.action) {
        case Task::Place: place(task.node); break;
        case Task::Follow: follow(task.node, task.under_way_before); break;
        case Task::Leave: leave(task.node); break;
        case Task::Else: add(Kind::Else); break;
        case Task::EndIf: add(Kind::EndIf); break;
        case Task::EndLoop: end_loop(task.node); break;
      }
      if (depth_ > max_nesting) return std::nullopt;
    }
    return std::move(statements_);
  }

 private:
  struct Task {
    enum Action : std::uint8_t { Place, Follow, Leave, Else, EndIf, EndLoop } action = Place;
    std::uint32_t node = no_node;
    std::uint32_t under_way_before = 0;  // when the node that the followers hang on began
  };

  // Tasks run in the reverse of the order in which they are pushed.
  void place(std::uint32_t node) {
    if (shape_.loops.is_head[node]) {
      add(Kind::LoopBegin, node);
      push_follower(shape_.places[node].after_loop, under_way_);
      tasks_.push_back({Task::EndLoop, node});
    }
    add(Kind::Run, node);
    push_follower(shape_.places[node].after_selection, under_way_);
    const std::vector<std::uint32_t>& successors = graph_.successors[node];
    const auto arm = std::ranges::find_if(successors, [&](std::uint32_t to) { return is_arm_of(node, to); });
    if (arm == successors.end()) {
      leave(node);
      return;
    }
    if (successors.size() == 2) {
      const std::uint32_t other = successors[arm == successors.begin() ? 1 : 0];
      add(Kind::IfTaken, *arm);
      tasks_.push_back({Task::EndIf});
      tasks_.push_back(is_arm_of(node, other) ? Task{Task::Place, other} : Task{Task::Leave, node});
      tasks_.push_back({Task::Else});
    }
    tasks_.push_back({Task::Place, *arm});
  }

  void push_follower(std::uint32_t node, std::uint32_t under_way_before) {
    if (node != no_node) tasks_.push_back({Task::Follow, node, under_way_before});
  }

  void follow(std::uint32_t node, std::uint32_t under_way_before) {
    push_follower(shape_.places[node].sibling, under_way_before);
    land_at(node);
    if (under_way_ != under_way_before) {
      add(Kind::IfNext, node);
      tasks_.push_back({Task::EndIf});
    }
    tasks_.push_back({Task::Place, node});
  }

  // Sends off those of the node's edges that lead to no arm.
  void leave(std::uint32_t node) {
    Statement set{Kind::SetNext, no_node};
    if (graph_.successors[node].empty() && fault_ != Fault::StructurizerForgetsReturns) ++under_way_;
    for (const std::uint32_t to : graph_.successors[node]) {
      if (is_arm_of(node, to)) continue;
      ++bound_for_[to];
      ++under_way_;
      set = set.node == no_node ? Statement{Kind::SetNext, to} : Statement{Kind::SetTaken, node};
    }
    add(set.kind, set.node);
  }

  void end_loop(std::uint32_t head) {
    add(Kind::LoopEnd, head);
    land_at(head);
  }

  void land_at(std::uint32_t node) { under_way_ -= std::exchange(bound_for_[node], 0); }

  // A back edge may lead to an arm too, but to another node's.
  [[nodiscard]] bool is_arm_of(std::uint32_t from, std::uint32_t to) const {
    return shape_.places[to].is_arm && shape_.loops.entries[to].front() == from;
  }

  void add(Kind kind, std::uint32_t node = no_node) {
    statements_.push_back({kind, node});
    if (statements_.back().opens()) ++depth_;
    if (statements_.back().closes()) --depth_;
  }

  const Graph& graph_;
  const Shape& shape_;
  Fault fault_;
  Statements statements_;
  std::vector<Task> tasks_;
  std::vector<std::uint32_t> bound_for_;  // by node: the edges to it that have been sent off and have not landed
  std::uint32_t under_way_ = 0;           // all such edges, and the returns
  std::uint32_t depth_ = 0;
};

// Gives each way into a small junction its own copy of it. Returns the original of each node that was added.
// Clones never branch or follow other clones, so one pass does it and each is an arm of its predecessor.
std::vector<std::uint32_t> clone_junctions(Graph& graph, const LoopForest& loops, const Statements& statements,
                                           std::span<const std::uint32_t> words, Fault fault) {
  const std::uint64_t budget =
      std::max(least_budget_words, std::accumulate(words.begin(), words.end(), std::uint64_t{0}) / 4);
  std::uint64_t spent = 0;
  std::vector<std::uint32_t> originals;
  std::vector<bool> cloned(graph.size());
  for (const auto [kind, node] : statements) {
    if (kind != Kind::IfNext || loops.is_head[node] || graph.successors[node].size() > 1) continue;
    const std::span<const std::uint32_t> entries = loops.entries[node];
    const auto takes_a_copy = [&, loop = loops.enclosing[node]](std::uint32_t from) {
      return !cloned[from] && loops.innermost(from) == loop;
    };
    if (words[node] > max_clone_words || !std::ranges::all_of(entries, takes_a_copy)) continue;
    const std::uint64_t cost = std::uint64_t{words[node]} * (entries.size() - 1);
    if (spent + cost > budget && fault != Fault::StructurizerIgnoresBudget) continue;
    spent += cost;
    cloned[node] = true;
    for (const std::uint32_t from : entries.subspan(1)) {
      *std::ranges::find(graph.successors[from], node) = graph.size();
      graph.successors.push_back(graph.successors[node]);
      originals.push_back(node);
    }
  }
  return originals;
}

// Drops each setting of `next` that no test can see, and then each Else with nothing in it.
Statements without_idle_statements(const Statements& statements) {
  Statements kept;
  std::vector<bool> read_after_selection;
  bool read = false;  // whether `next` may be tested before another node runs
  for (auto at = statements.rbegin(); at != statements.rend(); ++at) {
    const bool sets = at->kind == Kind::SetNext || at->kind == Kind::SetTaken;
    const bool idle = sets ? !read : at->kind == Kind::Else && kept.back().kind == Kind::EndIf;
    if (!idle) kept.push_back(*at);
    if (at->kind == Kind::EndIf) read_after_selection.push_back(read);
    if (at->kind == Kind::Else) read = read_after_selection.back();
    if (at->kind == Kind::IfTaken || at->kind == Kind::IfNext) read_after_selection.pop_back();
    if (at->kind == Kind::IfNext || at->kind == Kind::LoopEnd) read = true;
    if (at->kind == Kind::Run) read = false;
  }
  std::ranges::reverse(kept);
  return kept;
}

}  // namespace

std::optional<Statements> structure_by_splitting(const Graph& graph, std::span<const std::uint32_t> words,
                                                 Fault fault) {
  if (graph.size() == 0) return Statements{};
  Graph split = graph;
  for (std::vector<std::uint32_t>& successors : split.successors) {
    if (successors.size() > 2) return std::nullopt;
    if (successors.size() == 2 && successors[0] == successors[1]) successors.pop_back();
  }
  std::optional<Shape> shape = find_shape(split);
  if (!shape) return std::nullopt;
  std::optional<Statements> statements = Lister(split, *shape, fault).list();
  if (!statements) return std::nullopt;

  const std::vector<std::uint32_t> originals = clone_junctions(split, shape->loops, *statements, words, fault);
  if (!originals.empty()) {
    shape = find_shape(split);
    statements = shape ? Lister(split, *shape, fault).list() : std::nullopt;
    if (!statements) return std::nullopt;
    for (Statement& statement : *statements) {
      if (statement.node != no_node && statement.node >= graph.size()) {
        statement.node = originals[statement.node - graph.size()];
      }
    }
  }
  return without_idle_statements(*statements);
}

}  // namespace lockstep::cfg
