#pragma once

#include "oracles/reference/specializer/values.hpp"

namespace lockstep::reference::specializer {

// Folds the live blocks of the function that starts at `start`, and prunes the others.
Status specialize_function(Values& values, Handle start);

}  // namespace lockstep::reference::specializer
