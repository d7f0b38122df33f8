#include "lab/campaign/mutants.hpp"

#include <algorithm>
#include <memory>

#include "fuzz/mutators/mutate.hpp"
#include "fuzz/program_generator.hpp"
#include "lab/check/corpus.hpp"
#include "lab/check/probing.hpp"
#include "lab/check/program_batches.hpp"
#include "lab/inputs.hpp"
#include "oracles/case/any_case.hpp"
#include "oracles/checks/truth.hpp"
#include "oracles/requests/request_program.hpp"

namespace lockstep::lab {
namespace {

// Many mutants loop for ever, and each costs its whole fuel.
constexpr interp::Options mutant_fuel{.fuel = 50'000};
constexpr int tries = 4;
// Larger seeds would take most of the mutants' time.
constexpr std::size_t largest_corpus_seed_words = 400;
constexpr std::uint64_t largest_corpus_seed_bytes = 64 << 10;

bool ends_with_a_result(const ProgramCase& program) {
  return std::ranges::all_of(run_truth(program, mutant_fuel).outcomes, [](const interp::Outcome& outcome) {
    return outcome.ending == interp::Ending::Finished && outcome.stored_words > 0;
  });
}

bool is_quick(const ProgramCase& program) {
  std::uint64_t bytes = 0;
  for (const Region& region : program.shader.regions) bytes += region.size;
  return program.shader.code.size() <= largest_corpus_seed_words && bytes <= largest_corpus_seed_bytes;
}

}  // namespace

Result<std::vector<std::string>> seed_files(const std::vector<std::string>& paths) {
  return expand_paths(paths, {".toml", ".req"});
}

Result<std::vector<ProgramCase>> load_own_seeds(const std::vector<std::string>& paths,
                                                std::vector<std::string>& warnings) {
  LOCKSTEP_ASSIGN(const auto files, seed_files(paths));
  std::vector<ProgramCase> seeds;
  std::size_t left_out = 0;
  const auto add = [&](Result<ProgramCase> program) {
    if (program) {
      seeds.emplace_back(std::move(*program)).is_private = true;
    } else {
      ++left_out;
    }
  };
  for (const std::string& file : files) {
    LOCKSTEP_ASSIGN(std::vector<AnyCase> cases, load_cases(file, warnings));
    for (AnyCase& test : cases) {
      if (auto* const program = std::get_if<ProgramCase>(&test)) {
        add(std::move(*program));
      } else if (const auto* const request = std::get_if<RequestCase>(&test)) {
        add(to_program(*request, mutant_fuel));
      } else {
        ++left_out;
      }
    }
  }
  if (seeds.empty()) return bad_input("{}: no program or compute request to mutate", paths.front());
  if (left_out != 0) warnings.push_back(fmt::format("{} of your cases cannot be run, and are not mutated", left_out));
  return seeds;
}

Result<std::vector<ProgramCase>> load_corpus_seeds() {
  LOCKSTEP_ASSIGN(std::vector<ProgramCase> seeds, corpus_programs());
  std::erase_if(seeds, [](const ProgramCase& each) { return !is_quick(each); });
  return seeds;
}

Batch mutated_programs(const std::string& source, std::vector<ProgramCase> seeds, bool generated,
                       const std::shared_ptr<const Probed>& probed, std::uint64_t seed) {
  if (generated)
    std::erase_if(seeds, [&](const ProgramCase& each) { return !probed->learned.repertoire.admits(each.shader); });
  const auto shared = std::make_shared<const std::vector<ProgramCase>>(std::move(seeds));
  const auto name = [=](std::uint64_t index) { return fmt::format("{}-{}-{}", source, seed, index); };
  const auto make = [=](std::uint64_t index) {
    fuzz::Choices choices = fuzz::Choices::for_case(mix(seed) + 1, index);
    const fuzz::Repertoire allowed = fuzz::repertoire_for_case(probed->learned, seed, index);
    const bool fresh = shared->empty() || (generated && choices.one_in(2));
    const ProgramCase parent = fresh ? fuzz::generate_program(choices, allowed) : choices.pick(*shared);
    const Words& donor = (shared->empty() ? parent : choices.pick(*shared)).shader.code;
    ProgramCase mutant = fuzz::mutate(parent, choices, donor, allowed);
    for (int i = 1; i < tries && !ends_with_a_result(mutant); ++i)
      mutant = fuzz::mutate(parent, choices, donor, allowed);
    return mutant;
  };
  Batch batch = made_programs(source, name, make, 0, ~std::uint64_t{0}, {.validate = false, .compare_bytes = false});
  batch.judge = [judge = batch.judge](std::uint64_t index, Bench bench) {
    bench.interpreter = mutant_fuel;
    return judge(index, bench);
  };
  return batch;
}

}  // namespace lockstep::lab
