#pragma once

#include "oracles/checks/execute.hpp"
#include "oracles/checks/truth.hpp"

namespace lockstep {

// Whether it is an agreement that is not bit for bit, and the row of a table that counts those apart.
bool is_within_tolerance(const Verdict& verdict);
std::string tolerant_row(const std::string& source);

// The main check: what the subject's module leaves in memory on this host, against the truth, for every input set.
Verdict check_execution(const ProgramCase& program, const Truth& truth, Subject& subject, Host& host,
                        const ExecutionOptions& options = {});

// The same for our recompiler with its default options.
Verdict check_execution(const ProgramCase& program, Host& host);

}  // namespace lockstep
