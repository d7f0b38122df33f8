#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "lab/check/batch.hpp"
#include "oracles/case/program_case.hpp"

namespace lockstep::lab {

struct Probed;

// The files below these paths that a campaign can start from.
Result<std::vector<std::string>> seed_files(const std::vector<std::string>& paths);

// Programs and compute requests. All are private, and there is at least one.
Result<std::vector<ProgramCase>> load_own_seeds(const std::vector<std::string>& paths,
                                                std::vector<std::string>& warnings);

// Those that are quick to run.
Result<std::vector<ProgramCase>> load_corpus_seeds();

// Mutants without end, each as like a defined program as a few tries can make it. `source` starts their names and rows.
// With `generated`, half of them start from fresh programs, and seeds that probing rules out are dropped.
Batch mutated_programs(const std::string& source, std::vector<ProgramCase> seeds, bool generated,
                       const std::shared_ptr<const Probed>& probed, std::uint64_t seed);

}  // namespace lockstep::lab
