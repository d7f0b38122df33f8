#pragma once

#include "recompiler/spirv/specialize/tables.hpp"

namespace lockstep::spirv::specializer {

// Redirects the uses that remain, then removes computations and folded constants that no effect depends on, and the
// names and decorations of all that was removed.
Status remove_dead_code(Tables& tables);

}  // namespace lockstep::spirv::specializer
