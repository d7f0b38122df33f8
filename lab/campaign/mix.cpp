#include "lab/campaign/mix.hpp"

#include <algorithm>
#include <array>
#include <tuple>

#include "lab/campaign/mutants.hpp"
#include "lab/campaign/replay_sources.hpp"
#include "lab/check/cost_batches.hpp"
#include "lab/check/out_of_memory_batches.hpp"
#include "lab/check/pair_batches.hpp"
#include "lab/check/probing.hpp"
#include "lab/check/program_batches.hpp"
#include "lab/check/request_batches.hpp"
#include "lab/packs/pack_batches.hpp"
#include "oracles/checks/sound_ir.hpp"
#include "oracles/machine/float_profile.hpp"
#include "oracles/subjects/replay_subject.hpp"

namespace lockstep::lab {
namespace {

using namespace std::chrono_literals;

constexpr Extras sampled_extras{.validate = false, .compare_bytes = false};

// Generated programs find the most kinds of fault, and sweeps find those of one opcode soonest.
constexpr std::uint64_t programs_weight = 2400;
constexpr std::uint64_t sweeps_weight = 1400;
constexpr std::uint64_t mutants_weight = 200;
constexpr std::uint64_t requests_weight = 80;
constexpr std::uint64_t own_requests_weight = 400;
constexpr std::uint64_t cost_weight = 32;
constexpr std::uint64_t ir_weight = 16;
constexpr std::uint64_t own_files_weight = 2000;
constexpr std::chrono::seconds own_files_limit{120};  // real shaders can be huge
// A pair's default_cases take about a second, and all pairs together should take about a tenth of a round.
constexpr std::uint64_t pair_divisor = 8;
constexpr std::uint64_t largest_pair_weight = 128;
// A little under 200, so that the promise of 1 in 200 holds for verdicts too, of which some cases give two.
constexpr std::uint64_t driver_period = 192;
// Shards take turns in blocks, so that each gets its part of what batches do for every nth case.
constexpr std::uint64_t shard_block = 64;

// Seeds take a while to load, so they are loaded only for a source that will run.
bool wants(const CampaignOptions& options, std::string_view source) {
  return options.only.empty() || std::find(options.only.begin(), options.only.end(), source) != options.only.end();
}

void add_requests(std::vector<Source>& sources, const CampaignOptions& options, std::uint64_t seed,
                  std::vector<std::string>& warnings) {
  const auto add = [&](Source source, const std::vector<std::string>& paths) {
    Result<Batch> batch = wants(options, source.name) ? mutated_requests(paths, seed, 0, endless) : Batch{};
    if (!batch) return warnings.push_back(fmt::format("{} are left out: {}", source.name, batch.error().message));
    source.batch = std::move(*batch);
    sources.push_back(std::move(source));
  };
  add({.name = "requests", .weight = requests_weight}, {});
  if (options.paths.empty()) return;
  add({.name = "own-requests", .weight = own_requests_weight, .is_private = true, .cpu_limit = own_files_limit},
      options.paths);
}

// Probing takes seconds, and serves only the sources of programs.
Result<std::shared_ptr<const Probed>> probe_for(const CampaignOptions& options) {
  const auto is_wanted = [&](std::string_view source) { return wants(options, source); };
  if (std::ranges::none_of(std::array{"programs", "sweeps", "mutants", "own-programs"}, is_wanted)) {
    return std::make_shared<const Probed>();
  }
  return probe_subject({.subject = options.subject, .host = {.on = "machine"}, .terms = options.terms});
}

Result<std::vector<Source>> program_sources(const CampaignOptions& options, std::uint64_t seed,
                                            const std::shared_ptr<const Probed>& probed,
                                            std::vector<std::string>& warnings) {
  std::vector<Source> sources{
      {"programs", generated_programs(probed, seed, 0, endless, sampled_extras), programs_weight, true},
      {"sweeps", generated_sweeps(probed, {}, seed, 0, endless, sampled_extras), sweeps_weight, true},
  };
  Result<std::vector<ProgramCase>> corpus =
      wants(options, "mutants") ? load_corpus_seeds() : std::vector<ProgramCase>{};
  if (!corpus) {
    warnings.push_back("mutants start from generated programs alone: " + corpus.error().message);
    corpus = std::vector<ProgramCase>{};
  }
  sources.push_back(
      {"mutants", mutated_programs("mutants", std::move(*corpus), true, probed, seed), mutants_weight, true});
  if (options.paths.empty()) return sources;

  LOCKSTEP_ASSIGN(auto own, load_own_seeds(options.paths, warnings));
  sources.push_back({"own-programs", mutated_programs("own-programs", std::move(own), false, probed, seed),
                     own_files_weight, true, true, own_files_limit});
  return sources;
}

// A campaign looks into one failure of each case, so a pack stops at its first.
Result<std::vector<Source>> runner_sources(const CampaignOptions& options, std::uint64_t seed,
                                           std::vector<std::string>& warnings) {
  LOCKSTEP_TRY(survey_runners(options.subject, options.terms, warnings));
  LOCKSTEP_ASSIGN(Batch packs, generated_packs({.seed = seed, .count = endless, .most_findings = 1}, options.terms));
  std::vector<Source> sources{{std::string{packs_batch}, std::move(packs), 1, true, false, own_files_limit}};
  if (!options.paths.empty()) {
    LOCKSTEP_ASSIGN(auto own, load_own_seeds(options.paths, warnings));
    Batch mutants = mutated_programs("own-programs", std::move(own), false, std::make_shared<const Probed>(), seed);
    sources.push_back({"own-programs", std::move(mutants), 1, true, true, own_files_limit});
  }
  return sources;
}

void add_checks_of_our_own(std::vector<Source>& sources, std::uint64_t seed) {
  for (const fuzz::Pair& pair : fuzz::all_pairs()) {
    sources.push_back({.name = std::string{pair.name},
                       .batch = generated_pair_cases(pair, seed, 0, endless, false),
                       .weight = std::clamp<std::uint64_t>(pair.default_cases / pair_divisor, 1, largest_pair_weight),
                       .cpu_limit = 30s});
  }
  sources.push_back({.name = std::string{cost_check},
                     .batch = generated_cost_cases(seed, 0, endless),
                     .weight = cost_weight,
                     .cpu_limit = 30s});
  sources.push_back(
      {.name = std::string{sound_ir_check}, .batch = generated_ir_cases(seed, 0, endless), .weight = ir_weight});
  Batch short_programs = generated_out_of_memory_cases(seed, 0, endless);
  sources.push_back(
      {.name = std::string{out_of_memory_check}, .batch = std::move(short_programs), .weight = 1, .cpu_limit = 60s});
}

Status keep_only(std::vector<Source>& sources, const std::vector<std::string>& names) {
  std::string all = "libfuzzer";
  for (const Source& source : sources) all += ", " + source.name;
  for (const std::string& name : names) {
    if (name == "libfuzzer" || std::ranges::find(sources, name, &Source::name) != sources.end()) continue;
    return bad_input("--only {}: this campaign has no such source; it has {}", name, all);
  }
  std::erase_if(sources, [&](const Source& source) { return std::ranges::find(names, source.name) == names.end(); });
  if (sources.empty()) return bad_input("--only libfuzzer: name another source too, or run the targets by themselves");
  return {};
}

void add_driver_samples(std::vector<Source>& sources) {
  std::uint64_t all = 0;
  std::uint64_t programs = 0;
  for (const Source& source : sources) {
    all += source.weight;
    if (source.runs_programs) programs += source.weight;
  }
  std::vector<Source> samples;
  for (const Source& source : sources) {
    if (!source.runs_programs) continue;
    Source& sample = samples.emplace_back(source);
    sample.weight = (source.weight * all + programs * driver_period - 1) / (programs * driver_period);
    sample.driver_stride = source.weight / sample.weight;
  }
  sources.insert(sources.end(), samples.begin(), samples.end());
}

Setup machine_setup(std::uint64_t seed, std::uint64_t index) {
  fuzz::Choices choices = fuzz::Choices::for_case(~seed, index);
  // The widths of real GPUs most often. All narrower ones get the same module.
  Setup setup{.subgroup = choices.pick<std::uint32_t>({32, 32, 32, 32, 32, 32, 64, 64, 64, 64, 64, 16, 16, 8, 8, 4})};
  setup.floats = choices.pick(machine::float_profiles()).name;
  if (setup.subgroup == 32 && setup.floats == "nvidia") setup.target = "nvidia";
  return setup;
}

}  // namespace

Result<Mix> Mix::plan(const CampaignOptions& options, std::uint64_t seed, bool subject_is_ours,
                      std::vector<std::string>& warnings) {
  if (is_replay(options.subject)) {
    LOCKSTEP_ASSIGN(std::vector<Source> requests, replay_sources(options, seed, warnings));
    if (!options.only.empty()) LOCKSTEP_TRY(keep_only(requests, options.only));
    return Mix{std::move(requests), seed, options.shard};
  }
  if (involves_runner(options.subject, options.terms)) {
    LOCKSTEP_ASSIGN(std::vector<Source> wrapped, runner_sources(options, seed, warnings));
    if (!options.only.empty()) LOCKSTEP_TRY(keep_only(wrapped, options.only));
    return Mix{std::move(wrapped), seed, options.shard};
  }
  LOCKSTEP_ASSIGN(const auto probed, probe_for(options));
  warnings.insert(warnings.end(), probed->warnings.begin(), probed->warnings.end());
  LOCKSTEP_ASSIGN(std::vector<Source> sources, program_sources(options, seed, probed, warnings));
  add_requests(sources, options, seed, warnings);
  if (subject_is_ours) add_checks_of_our_own(sources, seed);
  if (!options.only.empty()) LOCKSTEP_TRY(keep_only(sources, options.only));
  // Pairs that agree say nothing about a subject that refuses every program.
  for (Source& source : sources) source.batch.decisive = source.runs_programs || !options.only.empty();
  add_driver_samples(sources);
  Mix mix{std::move(sources), seed, options.shard};
  mix.probing_ = probed->summary;
  mix.failed_probes_ = {.name = "probes", .batch = failed_probes(*probed), .runs_programs = true};
  return mix;
}

Mix::Mix(std::vector<Source> sources, std::uint64_t seed, Shard shard)
    : sources_(std::move(sources)), seed_(seed), shard_(shard) {
  for (std::size_t source = 0; source < sources_.size(); ++source) {
    for (std::uint64_t turn = 0; turn < sources_[source].weight; ++turn) round_.push_back({source, turn});
  }
  // Each source is spread evenly, so any stretch has the same mix. Programs come first, for the shortest runs,
  // and even the rarest source starts early.
  std::ranges::sort(round_, {}, [this](const Slot& slot) {
    const Source& source = sources_[slot.source];
    constexpr std::uint64_t whole_round = 1ULL << 32;
    const std::uint64_t start = source.runs_programs ? 0 : whole_round / std::max<std::uint64_t>(source.weight, 32);
    return std::tuple{start + slot.turn * whole_round / source.weight, slot.source};
  });
}

MixTask Mix::task(std::uint64_t number) const {
  if (number < failed_probes_.batch.count) return {failed_probes_, number, {}};
  const Slot& slot = round_[number % round_.size()];
  const Source& source = sources_[slot.source];
  const bool on_driver = source.driver_stride != 0;
  const std::uint64_t own =
      (number / round_.size() * source.weight + slot.turn) * (on_driver ? source.driver_stride : 1);
  const std::uint64_t index = (own / shard_block * shard_.count + shard_.index - 1) * shard_block + own % shard_block;
  return {source, index, on_driver ? Setup{.on_driver = true} : machine_setup(seed_, index)};
}

}  // namespace lockstep::lab
