#pragma once

#include "recompiler/options.hpp"

namespace lockstep::reference {

// The old form of every algorithm whose pair must give the same bytes.
Algorithms algorithms();

}  // namespace lockstep::reference
