#pragma once

#include <functional>

#include "recompiler/spirv/module.hpp"

namespace lockstep::spirv {

// Runs a pass that only deletes instructions and redirects uses. Every instruction that stays keeps its source line and
// debug scope, and the marks that say so are then written afresh, as spirv-opt 2023.1 writes them: none that covers
// nothing or repeats the one before, and no OpNop. A module without marks or OpNop is changed by the pass alone.
Status with_tidy_source_marks(Module& module, const std::function<void(Module&)>& pass);

}  // namespace lockstep::spirv
