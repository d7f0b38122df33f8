#pragma once

#include "fuzz/reduce/reduce.hpp"
#include "lab/replay/replay_check.hpp"

namespace lockstep::lab {

// The smallest request on which the tool fails as it does on this case. A refusal counts as a failure, and must keep
// its reason. `also_fails`, if given, vetoes candidates: it is for a base that must go on passing.
Result<fuzz::Reduced<AnyCase>> reduce_on_replay_tool(
    const AnyCase& test, ReplaySubject& tool, fuzz::ReduceOptions budget,
    const std::function<bool(const AnyCase&, const Verdict&)>& also_fails = {});

}  // namespace lockstep::lab
