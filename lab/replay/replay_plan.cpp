#include "lab/replay/replay_plan.hpp"

#include "fuzz/requests/growing_requests.hpp"
#include "lab/check/cost_batches.hpp"
#include "lab/check/request_batches.hpp"
#include "lab/inputs.hpp"
#include "lab/replay/replay_batches.hpp"

namespace lockstep::lab {
namespace {

constexpr std::uint64_t default_requests = 200;
constexpr std::size_t largest_corpus_words = 2048;

Status add_everything(Plan& plan, const CheckOptions& options, const ReplaySubject& tool) {
  LOCKSTEP_ASSIGN(const std::string folder, corpus_folder());
  std::vector<std::string> of_modules;
  LOCKSTEP_ASSIGN(StoredRequests all, load_for_replay({folder}, tool, of_modules));
  StoredRequests corpus;
  for (std::size_t i = 0; i < all.cases.size(); ++i) {
    if (all.cases[i].request.program.code.size() > largest_corpus_words) continue;
    corpus.files.push_back(all.files[i]);
    corpus.cases.push_back(std::move(all.cases[i]));
  }
  plan.batches = {replayed_files("corpus", std::move(corpus), false),
                  replayed_requests({options.seed, options.first, default_requests}, tool.abilities().version),
                  replayed_growth({options.seed, options.first, fuzz::growing_shapes})};
  plan.batches.back().decisive = false;
  return {};
}

Result<Batch> named_batch(const CheckOptions& options, const ReplaySubject& tool, std::vector<RequestCase> seeds) {
  const auto numbers = [&](std::uint64_t count) {
    return Numbers{options.seed, options.first, options.cases.value_or(count)};
  };
  const std::uint32_t version = tool.abilities().version;
  const std::string& name = options.only;
  if (name == "sweeps" || (name.empty() && !options.opcodes.empty())) {
    return replayed_sweeps(numbers(0), options.opcodes.empty() ? "*" : options.opcodes, version);
  }
  if (!options.opcodes.empty()) return bad_input("--opcodes picks sweeps, not {}", name);
  if (name == cost_check) return replayed_growth(numbers(fuzz::growing_shapes));
  if (!name.empty() && name != requests_batch && name != "programs") {
    return bad_input("--only {}: a replay tool takes only requests, sweeps and {}", name, cost_check);
  }
  if (seeds.empty()) return replayed_requests(numbers(default_requests), version);
  return replayed_mutants(numbers(default_requests), std::move(seeds), options.paths);
}

}  // namespace

Result<Plan> plan_replay_check(const CheckOptions& options) {
  Plan plan;
  LOCKSTEP_ASSIGN(const auto tool, open_replay_tool(options.subject, plan.warnings));
  StoredRequests given;
  if (!options.paths.empty()) {
    LOCKSTEP_ASSIGN(given, load_for_replay(options.paths, *tool, plan.warnings));
    plan.batches.push_back(replayed_files("given", given, true));
  }
  if (options.cases || !options.only.empty() || !options.opcodes.empty()) {
    LOCKSTEP_ASSIGN(plan.batches.emplace_back(), named_batch(options, *tool, std::move(given.cases)));
  }
  if (plan.batches.empty()) LOCKSTEP_TRY(add_everything(plan, options, *tool));
  return plan;
}

}  // namespace lockstep::lab
