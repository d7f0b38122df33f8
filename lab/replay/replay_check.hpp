#pragma once

#include <optional>

#include "oracles/case/any_case.hpp"
#include "oracles/checks/replays.hpp"

// What the lab asks of a replay tool, for any case that can be written as a request.
namespace lockstep::lab {

// For a case that a user names or a finding, where a fault that shows every other time must not slip through.
inline constexpr ReplayEffort thorough_replay{.least_runs = 4, .most_runs = 16};

// Null for a subject that is no replay tool.
ReplaySubject* replay_tool_of(Subject& subject);

// Nothing for a module or a graph.
std::optional<RequestCase> as_request(const AnyCase& test, const ReplaySubject& tool);

struct Replayed {
  Verdict verdict;
  RequestCase shown_by;  // of a mismatch: with a finding note, and not always the case that was given
};

// A case whose finding names the check of compile cost is timed at growing sizes. Any other is compiled, and if it
// runs out of time, its size is ruled out as the cause before it is called a hang.
Replayed check_on_replay_tool(RequestCase test, ReplaySubject& tool, ReplayEffort effort = thorough_replay);

RequestCase growing_case(std::size_t shape, std::uint32_t wave_size, const ReplaySubject& tool);

// Empty for a private or a long request.
std::string short_listing(const RequestCase& test);

// A refusal as a mismatch whose signature holds the reason, for a user who wants it kept.
Verdict refusal_as_failure(Verdict verdict);
bool is_kept_refusal(const RequestCase& test);

}  // namespace lockstep::lab
