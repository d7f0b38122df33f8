#pragma once

#include "fuzz/reduce/reduce.hpp"
#include "lab/replay/replay_check.hpp"

namespace lockstep::lab {

// What a campaign knows of a failure that it is examining.
struct KnownFailure {
  std::optional<Verdict> verdict;  // just seen, which saves waiting for a hang or a timing once more
  std::function<bool(const AnyCase&, const Verdict&)> base_fails;  // candidates that it fails too are not taken
};

// The smallest request on which the tool fails as it does on this case. A refusal counts as a failure, and must keep
// its reason.
Result<fuzz::Reduced<AnyCase>> reduce_on_replay_tool(const AnyCase& test, ReplaySubject& tool,
                                                     fuzz::ReduceOptions budget, const KnownFailure& known = {});

}  // namespace lockstep::lab
