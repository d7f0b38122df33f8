#include "lab/check/plan.hpp"

#include "lab/check/program_batches.hpp"
#include "lab/inputs.hpp"

namespace lockstep::lab {
namespace {

constexpr std::uint64_t default_programs = 200;

Result<Batch> stored_cases(const std::string& source, const std::vector<std::string>& paths) {
  LOCKSTEP_ASSIGN(const auto files, expand_paths(paths, {".toml"}));
  return stored_programs(source, files);
}

}  // namespace

Result<std::vector<Batch>> plan_check(const CheckOptions& options) {
  std::vector<Batch> batches;
  if (!options.paths.empty()) {
    LOCKSTEP_ASSIGN(batches.emplace_back(), stored_cases("given", options.paths));
  }
  if (options.cases) batches.push_back(generated_programs(options.seed, options.first, *options.cases, true));
  if (!batches.empty()) return batches;

  LOCKSTEP_ASSIGN(const std::string corpus, corpus_folder());
  LOCKSTEP_ASSIGN(batches.emplace_back(), stored_cases("corpus", {corpus}));
  batches.push_back(generated_programs(options.seed, options.first, default_programs, true));
  return batches;
}

}  // namespace lockstep::lab
