#pragma once

#include <cstdint>
#include <vector>

#include "recompiler/cfg/graph.hpp"

namespace lockstep::cfg {

// One line of a structured program. It covers the positions first..last of Layout::order.
struct Step {
  enum class Kind : std::uint8_t {
    Node,       // runs the node at `first`, which sets `next`
    LoopBegin,  // opens a do-while loop
    LoopEnd,    // repeats it while `next` is `first`
  };

  Kind kind = Kind::Node;
  std::uint32_t first = 0;
  std::uint32_t last = 0;
  // The node or the whole loop is skipped unless `next` lies in first..last. Unset where that is certain.
  bool tested = false;
};

// A graph as properly nested tests and loops. Each node has a reach flag, and since only one flag is ever set they are
// held as one number, `next`: the position of the node to run. It starts at 0, and is end() after a return.
struct Layout {
  std::vector<std::uint32_t> order;     // the reachable nodes, each after all that dominate it
  std::vector<std::uint32_t> position;  // by node; no_node where unreachable
  std::vector<Step> steps;

  [[nodiscard]] std::uint32_t end() const { return static_cast<std::uint32_t>(order.size()); }
};

// Takes any graph, irreducible or not, in linear time, and clones nothing. A node without successors returns.
Layout structure_with_reach_flags(const Graph& graph);

}  // namespace lockstep::cfg
