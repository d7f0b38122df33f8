#pragma once

#include "recompiler/options.hpp"

namespace lockstep::reference {

// The old form of spirv::eliminate_redundancy, in which each block of the dominator tree gets its own copy of its
// parent's table. It must give the same bytes. No fault is planted in it.
void eliminate_redundancy(spirv::Module& module, Fault fault);

}  // namespace lockstep::reference
