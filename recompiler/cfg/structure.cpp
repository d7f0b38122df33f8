// With the nodes in a row, a forward edge needs only that the nodes it passes over are tested, and a backward edge only
// a loop from its target to its source. Where two such loops overlap, the earlier is stretched to hold the later.
// Entering a loop in the middle is a forward edge like any other, so irreducible graphs need no special case.
#include "recompiler/cfg/structure.hpp"

#include <algorithm>
#include <functional>

namespace lockstep::cfg {
namespace {

// The edges at one position, or the extremes over a range of positions.
struct Edges {
  std::uint32_t earliest_source = no_node;
  std::uint32_t latest_back_source = no_node;
  std::uint32_t earliest_back_target = no_node;
  std::uint32_t farthest_target = 0;

  void add_exits(const Edges& other) {
    earliest_back_target = std::min(earliest_back_target, other.earliest_back_target);
    farthest_target = std::max(farthest_target, other.farthest_target);
  }
  // Whether control, having come this far, is bound for a position up to `last`.
  [[nodiscard]] bool all_land_by(std::uint32_t last) const {
    return earliest_back_target == no_node && farthest_target <= last;
  }
};

struct Loop {
  std::uint32_t last = no_node;
  bool side_entry = false;
};

// Visiting high numbers first keeps the nodes close to their given order, in which loops are usually contiguous.
std::vector<std::uint32_t> order_nodes(Graph graph) {
  for (auto& successors : graph.successors) std::ranges::sort(successors, std::greater{});
  return graph.reverse_post_order();
}

std::vector<Edges> edges_by_position(const Graph& graph, const Layout& layout) {
  std::vector<Edges> edges(layout.end());
  for (std::uint32_t from = 0; from < layout.end(); ++from) {
    const auto& successors = graph.successors[layout.order[from]];
    if (successors.empty()) edges[from].farthest_target = layout.end();
    for (const std::uint32_t successor : successors) {
      const std::uint32_t to = layout.position[successor];
      if (to <= from) {
        edges[to].latest_back_source = from;
        edges[from].earliest_back_target = std::min(edges[from].earliest_back_target, to);
      } else {
        edges[to].earliest_source = std::min(edges[to].earliest_source, from);
        edges[from].farthest_target = std::max(edges[from].farthest_target, to);
      }
    }
  }
  return edges;
}

// Indexed by the position of the head.
std::vector<Loop> find_loops(const std::vector<Edges>& edges) {
  struct Open {
    std::uint32_t head;
    std::uint32_t earliest_source;  // of the edges to its other nodes
  };
  std::vector<Loop> loops(edges.size());
  std::vector<Open> open;
  const auto note_source = [&](std::uint32_t source) {
    if (!open.empty()) open.back().earliest_source = std::min(open.back().earliest_source, source);
  };
  for (std::uint32_t at = 0; at < edges.size(); ++at) {
    note_source(edges[at].earliest_source);
    if (edges[at].latest_back_source != no_node) open.push_back({at, no_node});
    while (!open.empty() && edges[open.back().head].latest_back_source <= at) {
      const Open closed = open.back();
      open.pop_back();
      loops[closed.head] = {at, closed.earliest_source < closed.head};
      note_source(closed.earliest_source);
    }
  }
  return loops;
}

std::vector<Step> list_steps(const std::vector<Edges>& edges, const std::vector<Loop>& loops) {
  struct Level {
    Step loop;
    Edges pending;
  };
  std::vector<Step> steps;
  std::vector<Level> levels(1);
  for (std::uint32_t at = 0; at < edges.size(); ++at) {
    if (const Loop& loop = loops[at]; loop.last != no_node) {
      steps.push_back({Step::Kind::LoopBegin, at, loop.last, !levels.back().pending.all_land_by(loop.last)});
      levels.push_back({steps.back(), {.farthest_target = loop.side_entry ? loop.last : at}});
    }
    steps.push_back({Step::Kind::Node, at, at, !levels.back().pending.all_land_by(at)});
    levels.back().pending.add_exits(edges[at]);
    while (levels.size() > 1 && levels.back().loop.last == at) {
      Level closed = levels.back();
      levels.pop_back();
      steps.push_back({Step::Kind::LoopEnd, closed.loop.first, at, closed.loop.tested});
      if (closed.pending.earliest_back_target >= closed.loop.first) closed.pending.earliest_back_target = no_node;
      levels.back().pending.add_exits(closed.pending);
    }
  }
  return steps;
}

}  // namespace

Layout structure_with_reach_flags(const Graph& graph) {
  Layout layout;
  layout.order = order_nodes(graph);
  layout.position.assign(graph.size(), no_node);
  for (std::uint32_t at = 0; at < layout.end(); ++at) layout.position[layout.order[at]] = at;
  const std::vector<Edges> edges = edges_by_position(graph, layout);
  layout.steps = list_steps(edges, find_loops(edges));
  return layout;
}

}  // namespace lockstep::cfg
