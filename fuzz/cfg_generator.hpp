#pragma once

#include "fuzz/choices.hpp"
#include "oracles/case/cfg_case.hpp"

namespace lockstep::fuzz {

// A reducible or irreducible graph, at times with unreachable nodes, self loops, repeated edges and nodes that reach no
// exit. No node has more than two successors. lockstep/random_cfg.hpp has graphs of a chosen shape and size.
CfgCase generate_cfg(Choices& choices);

}  // namespace lockstep::fuzz
