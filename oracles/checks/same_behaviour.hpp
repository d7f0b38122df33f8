#pragma once

#include "gpu_exec/host.hpp"
#include "oracles/case/module_case.hpp"
#include "oracles/verdict.hpp"

namespace lockstep {

// `changed`, which a pass made of the case's module, must be valid and leave the same bytes on this host.
// If the case has no buffers, nothing is run.
// It is a mismatch if it needs a descriptor that the original did not. Every other change of the descriptor interface
// is added to the explanation of the verdict, even of one that agrees, as a line that starts with "interface".
Verdict check_same_behaviour(const ModuleCase& test, const Words& changed, Host& host);

}  // namespace lockstep
