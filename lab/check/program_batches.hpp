#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lab/check/batch.hpp"
#include "oracles/case/program_case.hpp"

namespace lockstep::lab {

// `source` starts the rows' names.
Batch stored_programs(const std::string& source, const std::vector<std::string>& files, std::vector<ProgramCase> cases);

// With `compare_bytes`, each program is also compiled with the reference algorithms.
Batch generated_programs(std::uint64_t seed, std::uint64_t first, std::uint64_t count, bool compare_bytes);

}  // namespace lockstep::lab
