#pragma once

#include "oracles/subjects/replay_subject.hpp"

namespace lockstep {

inline constexpr std::string_view hang_signature = "compile-hang";

struct ReplayEffort {
  unsigned least_runs = 2;
  unsigned most_runs = 2;  // beyond the least, only until they have taken a second in all
  bool hurried = false;    // with the tool's short time limit
};

// The tool must give a valid module or a plain refusal, and the same on every run. A refusal is unsupported, and its
// explanation is the gist of the reason. A misbehaviour in any run is the verdict, whatever the others gave.
Verdict check_replays(const request::Request& request, ReplaySubject& tool, const ReplayEffort& effort = {});

// "invalid-module", with the validator's reason in the signature. Agrees for no module.
Verdict check_replayed_module(const Words& module);

}  // namespace lockstep
