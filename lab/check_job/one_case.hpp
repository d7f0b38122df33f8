#pragma once

#include <string>

#include "lab/check/options.hpp"
#include "oracles/verdict.hpp"

namespace lockstep::lab {

// Runs what `lockstep check` would on one file, and stores nothing. It is a mismatch if any check finds one; else it
// agrees only if every check does.
Result<Verdict> check_one_case(const std::string& path, CheckOptions options);

}  // namespace lockstep::lab
