#include "lab/replay/replay_reduction.hpp"

#include <algorithm>

#include "fuzz/reduce/listing.hpp"
#include "fuzz/reduce/reduce_request.hpp"
#include "fuzz/reduce/signature.hpp"
#include "lab/check/cost_batches.hpp"
#include "oracles/checks/growth.hpp"

namespace lockstep::lab {
namespace {

using request::Request;
using Veto = decltype(KnownFailure::base_fails);

// The reducer's budget takes a hang for a run to the full limit.
constexpr std::string_view short_hang = "past the short limit";
constexpr unsigned runs_for_a_flaky_failure = 10;
// The opcodes of longer code are rather what happened to be left than the cause.
constexpr std::uint64_t most_instructions_to_name = 4;

class ReplayReduction {
 public:
  ReplayReduction(Replayed failure, ReplaySubject& tool, const fuzz::ReduceOptions& budget, const Veto& veto)
      : failure_(std::move(failure)), tool_(tool), budget_(budget), veto_(veto) {}

  Result<fuzz::Reduced<Request>> run() const {
    const Request& original = failure_.shown_by.request;
    if (failure_.verdict.signature == growth_signature) {
      return fuzz::Reduced<Request>{.test = original,
                                    .verdict = failure_.verdict,
                                    .instructions = fuzz::shrink::list_code(original.program.code).size()};
    }
    if (failure_.verdict.signature != hang_signature) {
      const unsigned runs = is_steady() ? 1 : runs_for_a_flaky_failure;
      return search({.least_runs = runs, .most_runs = runs});
    }
    // Each step that keeps a hang costs the whole limit, so a short one is tried first, and its result held to the
    // full.
    Result<fuzz::Reduced<Request>> quick = search({.least_runs = 1, .most_runs = 1, .hurried = true});
    if (quick) quick->verdict = check_replays(quick->test, tool_);
    if (quick && quick->verdict.signature == hang_signature) return quick;
    return search({.least_runs = 1, .most_runs = 1});
  }

 private:
  [[nodiscard]] Verdict check(const Request& request, const ReplayEffort& effort) const {
    Verdict verdict = refusal_as_failure(check_replays(request, tool_, effort));
    if (verdict.signature != failure_.verdict.signature) return Verdict::inconclusive("it did not fail so again");
    if (veto_ && veto_(RequestCase{.request = request}, verdict)) return Verdict::inconclusive("the base fails it too");
    if (effort.hurried) verdict.signature = short_hang;
    return verdict;
  }

  // Whether one run is enough to show the failure.
  [[nodiscard]] bool is_steady() const {
    for (unsigned run = 0; run < runs_for_a_flaky_failure / 2; ++run) {
      if (!check(failure_.shown_by.request, {.least_runs = 1, .most_runs = 1}).is_mismatch()) return false;
    }
    return true;
  }

  [[nodiscard]] Result<fuzz::Reduced<Request>> search(const ReplayEffort& effort) const {
    return fuzz::reduce_request(
        failure_.shown_by.request, [&](const Request& candidate) { return check(candidate, effort); }, budget_);
  }

  Replayed failure_;
  ReplaySubject& tool_;
  const fuzz::ReduceOptions& budget_;
  const Veto& veto_;
};

// The tool's or the validator's words, where there are any, hold for all code that meets the fault.
std::string signature_for(const fuzz::Reduced<Request>& reduced) {
  const std::string& kind = reduced.verdict.signature;
  const std::size_t colon = kind.find(": ");
  const bool has_words = colon != std::string::npos && (!kind.starts_with("crash") || kind.rfind(": ") != colon);
  if (has_words || reduced.instructions > most_instructions_to_name) return kind;
  return fuzz::shrink::signature_of(reduced.verdict, fuzz::shrink::list_code(reduced.test.program.code));
}

}  // namespace

Result<fuzz::Reduced<AnyCase>> reduce_on_replay_tool(const AnyCase& test, ReplaySubject& tool,
                                                     fuzz::ReduceOptions budget, const KnownFailure& known) {
  std::optional<RequestCase> given = as_request(test, tool);
  if (!given) return bad_input("a replay tool takes only requests and programs");
  // Growth that explained a timeout is shown by another case than the one that timed out.
  const bool is_known = known.verdict && given->finding &&
                        (known.verdict->signature == growth_signature) == (given->finding->check == cost_check);
  Replayed failure =
      is_known ? Replayed{*known.verdict, std::move(*given)} : check_on_replay_tool(std::move(*given), tool);
  failure.verdict = refusal_as_failure(std::move(failure.verdict));
  if (failure.verdict.agrees()) return bad_input("the case does not fail");
  if (!failure.verdict.is_mismatch()) return bad_input("the case is undecided: {}", failure.verdict.explanation);

  // The tool has limits of its own, and validating its modules may take long.
  if (budget.isolation) budget.isolation = process::Limits{std::chrono::hours{1}, {}, budget.isolation->memory_bytes};
  RequestCase result = failure.shown_by;
  LOCKSTEP_ASSIGN(fuzz::Reduced<Request> reduced,
                  ReplayReduction{std::move(failure), tool, budget, known.base_fails}.run());
  const std::string signature = signature_for(reduced);
  // A dump is named after its address.
  if (result.is_private) result.name = "reduced", result.description.clear();
  result.request = std::move(reduced.test);
  result.finding->signature = signature;
  return fuzz::Reduced<AnyCase>{
      std::move(result), std::move(reduced.verdict), signature, reduced.instructions, reduced.checks, reduced.finished};
}

}  // namespace lockstep::lab
