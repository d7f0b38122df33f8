#include "oracles/checks/replays.hpp"

#include <algorithm>
#include <cstdlib>

#include "oracles/checks/execute.hpp"
#include "oracles/subjects/replay_output.hpp"

namespace lockstep {
namespace {

using namespace std::chrono_literals;

// A busy machine can take this long to run anything at all.
constexpr std::chrono::milliseconds limit_that_chance_can_reach = 2s;
constexpr double seconds_for_extra_runs = 1;

ReplayRun run_once(const request::Request& request, ReplaySubject& tool, bool hurried) {
  const std::chrono::milliseconds limit = hurried ? tool.short_limit(request) : tool.time_limit(request);
  const ReplayRun run = tool.run(request, limit);
  const bool doubtful = run.verdict.signature == hang_signature && !hurried && limit < limit_that_chance_can_reach;
  return doubtful ? tool.run(request, limit) : run;
}

std::string outcome_of(const ReplayRun& run) {
  return run.verdict.agrees() ? "compiled it" : fmt::format("refused it ({})", run.verdict.explanation);
}

std::optional<Verdict> variation(const ReplayRun& first, const ReplayRun& later) {
  if (first.verdict.kind != later.verdict.kind) {
    return Verdict::mismatch("outcome-varies", fmt::format("given the same request, one run {} and another {}",
                                                           outcome_of(first), outcome_of(later)));
  }
  if (!first.verdict.agrees()) return std::nullopt;
  if (first.module != later.module) {
    const auto same = std::ranges::mismatch(first.module, later.module).in1 - first.module.begin();
    return Verdict::mismatch("output-varies",
                             fmt::format("two runs on the same request gave modules of {} and {} words that differ "
                                         "from word {} on",
                                         first.module.size(), later.module.size(), same));
  }
  if (first.announced_words == later.announced_words) return std::nullopt;
  return Verdict::mismatch("output-varies",
                           fmt::format("two runs on the same request reported modules of {} and {} words",
                                       first.announced_words.value_or(0), later.announced_words.value_or(0)));
}

// Extensions have their capabilities in this range, and the tool's headers may be years newer than our validator.
bool names_a_newer_capability(const std::string& explanation) {
  constexpr std::string_view complaint = "Invalid capability operand: ";
  const std::size_t at = explanation.find(complaint);
  if (at == std::string::npos) return false;
  const auto number = std::strtoul(explanation.c_str() + at + complaint.size(), nullptr, 10);
  return number >= 4096 && number < 8192;
}

}  // namespace

Verdict check_replayed_module(const Words& module) {
  std::optional<Verdict> invalid = module.empty() ? std::nullopt : invalidity(module);
  if (!invalid) return Verdict::agree();
  if (names_a_newer_capability(invalid->explanation)) {
    return Verdict::inconclusive("the module declares a capability that this build of SPIRV-Tools does not know");
  }
  constexpr std::string_view preamble = "invalid SPIR-V: ";
  const std::string reason = invalid->explanation.substr(invalid->explanation.find(preamble) + preamble.size());
  const std::string gist = replay_tool::gist_of(reason);
  return Verdict::mismatch(invalid->signature + ": " + gist, "the subject's SPIR-V is invalid: " + gist);
}

Verdict check_replays(const request::Request& request, ReplaySubject& tool, const ReplayEffort& effort) {
  const ReplayRun first = run_once(request, tool, effort.hurried);
  if (first.verdict.is_mismatch() || first.verdict.kind == Verdict::Kind::Inconclusive) return first.verdict;
  const Verdict valid = check_replayed_module(first.module);
  if (valid.is_mismatch()) return valid;
  double seconds = first.wall_seconds;
  for (unsigned runs = 1; runs < effort.most_runs; ++runs) {
    if (runs >= effort.least_runs && seconds > seconds_for_extra_runs) break;
    ReplayRun later = run_once(request, tool, effort.hurried);
    if (later.verdict.agrees() && later.module != first.module) {
      if (Verdict other = check_replayed_module(later.module); other.is_mismatch()) later.verdict = std::move(other);
    }
    if (later.verdict.is_mismatch()) later.verdict.explanation += "\nAn earlier run " + outcome_of(first) + ".";
    if (later.verdict.is_mismatch() || later.verdict.kind == Verdict::Kind::Inconclusive) return later.verdict;
    if (std::optional<Verdict> varied = variation(first, later)) return std::move(*varied);
    seconds += later.wall_seconds;
  }
  return first.verdict.agrees() ? valid : first.verdict;
}

}  // namespace lockstep
