#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lab/check/batch.hpp"
#include "oracles/case/any_case.hpp"

namespace lockstep::lab {

std::optional<FindingNote>& finding_of(AnyCase& test);
const std::optional<FindingNote>& finding_of(const AnyCase& test);

// The checks that could fail on the case; that of its finding note comes first.
std::vector<std::string> checks_for(const AnyCase& test);

// Each of these takes a case whose finding note names the check.
bool needs_both_hosts(const AnyCase& test);
Verdict run_noted_check(const AnyCase& test, Bench& bench);
// Runs the check again, since the index moves whenever the case does.
std::optional<std::uint64_t> failing_allocation(const AnyCase& test, Bench& bench);

}  // namespace lockstep::lab
