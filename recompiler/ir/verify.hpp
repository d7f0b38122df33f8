#pragma once

#include <string>
#include <vector>

#include "recompiler/ir/program.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep::ir {

// One line for each broken rule, naming the function, the block and the value (as the text form numbers it).
// Dominance is checked only in reachable blocks.
std::vector<std::string> broken_rules(const Program& program);

// The same, as one Internal error.
Status verify(const Program& program);

}  // namespace lockstep::ir
