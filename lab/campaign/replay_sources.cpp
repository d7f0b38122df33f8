#include "lab/campaign/replay_sources.hpp"

#include "fuzz/requests/growing_requests.hpp"
#include "lab/check/cost_batches.hpp"
#include "lab/check/request_batches.hpp"
#include "lab/replay/replay_batches.hpp"

namespace lockstep::lab {
namespace {

constexpr std::uint64_t requests_weight = 72;
constexpr std::uint64_t sweeps_weight = 32;
constexpr std::uint64_t own_requests_weight = 64;
// Of the lab's own time on a case, most of which is validation.
constexpr std::chrono::seconds cpu_limit{120};
// Timing finds what it can at once, so a campaign takes each shape early and then seldom. Shards take turns in blocks
// of this many cases.
constexpr std::uint64_t growth_period = 64;

Batch seldom(Batch growth) {
  growth.judge = [judge = growth.judge](std::uint64_t index, Bench& bench) {
    return index % growth_period < fuzz::growing_shapes ? judge(index, bench) : std::vector<Judgement>{};
  };
  return growth;
}

}  // namespace

Result<std::vector<Source>> replay_sources(const CampaignOptions& options, std::uint64_t seed,
                                           std::vector<std::string>& warnings) {
  LOCKSTEP_ASSIGN(const auto tool, open_replay_tool(options.subject, warnings));
  const Numbers numbers{seed, 0, endless};
  const std::uint32_t version = tool->abilities().version;
  LOCKSTEP_ASSIGN(Batch sweeps, replayed_sweeps(numbers, "*", version));
  Batch growth = replayed_growth(numbers);
  if (options.only != std::vector{std::string{cost_check}}) growth = seldom(std::move(growth));
  growth.decisive = !options.only.empty();
  std::vector<Source> sources{
      {.name = std::string{requests_batch}, .batch = replayed_requests(numbers, version), .weight = requests_weight},
      {.name = "sweeps", .batch = std::move(sweeps), .weight = sweeps_weight},
      {.name = std::string{cost_check}, .batch = std::move(growth), .weight = fuzz::growing_shapes}};
  if (!options.paths.empty()) {
    LOCKSTEP_ASSIGN(StoredRequests own, load_for_replay(options.paths, *tool, warnings));
    sources.push_back({.name = "own-requests",
                       .batch = replayed_mutants(numbers, std::move(own.cases), options.paths),
                       .weight = own_requests_weight,
                       .is_private = true});
  }
  for (Source& source : sources) source.cpu_limit = cpu_limit;
  return sources;
}

}  // namespace lockstep::lab
