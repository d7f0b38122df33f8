#pragma once

#include "lockstep/dominator_sets.hpp"
#include "recompiler/cfg/dominators.hpp"

// The two forms that came before the dominator tree. Both are the set fixpoint of lockstep/dominator_sets.hpp.
namespace lockstep::reference {

// The old form of cfg::dominators: sweeps in the order of ids, and reads the tree off the sets.
cfg::DominatorTree dominators(const cfg::Graph& graph, Fault fault);

// The form between the two, which needs fewer sweeps: reverse post-order for dominators, post-order for
// post-dominators, and in both the nodes that the entry cannot reach last.
checks::DominatorSets dominators_in_post_order(const cfg::Graph& graph);
checks::DominatorSets post_dominators_in_post_order(const cfg::Graph& graph);

}  // namespace lockstep::reference
