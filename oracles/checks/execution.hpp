#pragma once

#include "oracles/checks/execute.hpp"
#include "oracles/checks/truth.hpp"

namespace lockstep {

// The main check: what the subject's module leaves in memory on this host, against the truth, for every input set.
Verdict check_execution(const ProgramCase& program, const Truth& truth, Subject& subject, Host& host,
                        const ExecutionOptions& options = {});

// The same for our recompiler with its default options.
Verdict check_execution(const ProgramCase& program, Host& host);

}  // namespace lockstep
