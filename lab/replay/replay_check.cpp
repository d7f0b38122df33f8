#include "lab/replay/replay_check.hpp"

#include <algorithm>

#include "fuzz/requests/growing_requests.hpp"
#include "lab/check/cost_batches.hpp"
#include "lab/check/program_batches.hpp"
#include "oracles/checks/compiles.hpp"
#include "oracles/checks/growth.hpp"
#include "oracles/requests/request_program.hpp"

namespace lockstep::lab {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::string_view refusal_prefix = "refused: ";
// A stored case goes this far beyond the size that showed the growth, so that a faster machine sees it too.
constexpr std::uint64_t headroom = 4;
// Size explains a timeout if plain code as long would take this part of the limit, which is by the wall clock.
constexpr double explaining_share = 1.0 / 8;

Growth time_growth(const request::Request& request, ReplaySubject& tool, std::uint64_t most_size) {
  std::vector<std::uint64_t> sizes = fuzz::sizes_within(request);
  std::erase_if(sizes, [&](std::uint64_t size) { return size > most_size; });
  return check_growth(sizes, [&](std::uint64_t size, double least_limit) {
    const request::Request cut = fuzz::cut_to_size(request, size);
    const auto least = std::chrono::ceil<std::chrono::milliseconds>(Seconds{least_limit});
    ReplayRun run = tool.run(cut, std::max(tool.time_limit(cut), least));
    return Timing{std::move(run.verdict), run.cpu_seconds, run.wall_seconds};
  });
}

Replayed noted(Verdict verdict, RequestCase test, std::string_view check, const ReplaySubject& tool) {
  test.finding = FindingNote{std::string{check}, verdict.signature, tool.name()};
  return {std::move(verdict), std::move(test)};
}

Replayed shown_by_growth(Growth growth, RequestCase test, const ReplaySubject& tool) {
  const bool grows = growth.verdict.signature == growth_signature;
  if (grows && !test.description.empty()) growth.verdict.explanation += "\n" + test.description;
  if (growth.verdict.is_mismatch()) {
    test.request = fuzz::cut_to_size(std::move(test.request), growth.size * (grows ? headroom : 1));
  }
  // Any other misbehaviour needs only the one size.
  return noted(std::move(growth.verdict), std::move(test), grows ? cost_check : compiles_check, tool);
}

std::optional<Replayed> explained_by_size(const RequestCase& slow, ReplaySubject& tool) {
  if (tool.abilities().hangs_at_once) return std::nullopt;
  const std::uint64_t size = slow.request.program.code.size();
  RequestCase plain = growing_case(0, slow.request.lanes(), tool);
  Growth growth = time_growth(plain.request, tool, size);
  const Seconds limit = tool.time_limit(slow.request);
  const bool grows = growth.verdict.signature == growth_signature;
  if (!(grows || growth.verdict.agrees()) || growth.projected_seconds(size) < explaining_share * limit.count()) {
    return std::nullopt;
  }
  if (grows) return shown_by_growth(std::move(growth), std::move(plain), tool);
  return Replayed{Verdict::inconclusive(fmt::format(
      "it ran out of time, but the tool is slow on any code of {} words; raise LOCKSTEP_TIMEOUT_MS", size))};
}

}  // namespace

ReplaySubject* replay_tool_of(Subject& subject) { return dynamic_cast<ReplaySubject*>(&subject); }

std::optional<RequestCase> as_request(const AnyCase& test, const ReplaySubject& tool) {
  if (const auto* given = std::get_if<RequestCase>(&test)) return *given;
  const auto* const program = std::get_if<ProgramCase>(&test);
  if (program == nullptr) return std::nullopt;
  return RequestCase{.name = program->name,
                     .request = to_request(*program, request::Stage::Compute, tool.abilities().version),
                     .is_private = program->is_private};
}

RequestCase growing_case(std::size_t shape, std::uint32_t wave_size, const ReplaySubject& tool) {
  fuzz::GrowingRequest growing = fuzz::growing_request(shape, wave_size, tool.abilities().version);
  return {
      .name = std::string{growing.shape},
      .description = fmt::format("The shape is {}; a smaller size is the same code less its middle.", growing.shape),
      .request = std::move(growing.request),
      .finding = FindingNote{std::string{cost_check}}};
}

Replayed check_on_replay_tool(RequestCase test, ReplaySubject& tool, ReplayEffort effort) {
  if (test.finding && test.finding->check == cost_check) {
    Growth growth = time_growth(test.request, tool, UINT64_MAX);
    return shown_by_growth(std::move(growth), std::move(test), tool);
  }
  if (test.finding && test.finding->signature.find("-varies") != std::string::npos) {
    effort.least_runs = effort.most_runs = thorough_replay.most_runs;
  }
  Verdict verdict = check_replays(test.request, tool, effort);
  if (is_kept_refusal(test)) verdict = refusal_as_failure(std::move(verdict));
  if (verdict.signature == hang_signature && !effort.hurried) {
    if (std::optional<Replayed> explained = explained_by_size(test, tool)) return std::move(*explained);
  }
  return noted(std::move(verdict), std::move(test), compiles_check, tool);
}

std::string short_listing(const RequestCase& test) {
  constexpr std::size_t most_words = 64;
  const Words& code = test.request.program.code;
  if (test.is_private || code.size() > most_words) return {};
  return program_listing({.code = code, .launch = {.wave_size = test.request.lanes()}});
}

Verdict refusal_as_failure(Verdict verdict) {
  if (verdict.kind != Verdict::Kind::Unsupported) return verdict;
  return Verdict::mismatch(std::string{refusal_prefix} + verdict.explanation,
                           "the subject refuses it: " + verdict.explanation);
}

bool is_kept_refusal(const RequestCase& test) {
  return test.finding && test.finding->signature.starts_with(refusal_prefix) && is_replay(test.finding->subject);
}

}  // namespace lockstep::lab
