#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lab/check/batch.hpp"

namespace lockstep::lab {

// Reads every file first, so that a bad one is reported before any work is done. `source` starts the rows' names.
Result<Batch> stored_programs(const std::string& source, const std::vector<std::string>& files);

// With `compare_bytes`, each program is also compiled with the reference algorithms.
Batch generated_programs(std::uint64_t seed, std::uint64_t first, std::uint64_t count, bool compare_bytes);

}  // namespace lockstep::lab
