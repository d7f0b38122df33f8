#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "fuzz/pairs/pair.hpp"
#include "lab/check/batch.hpp"

namespace lockstep::lab {

// Pairs that are compared by running use the machine. `with_driver` also sends a sample of their cases to Vulkan.
Batch generated_pair_cases(const fuzz::Pair& pair, std::uint64_t seed, std::uint64_t first, std::uint64_t count,
                           bool with_driver);

// Nothing unless the case is for pairs: a finding that names one, a module without inputs, or a kind that only pairs
// take.
std::optional<Batch> stored_pair_case(const std::string& file, const AnyCase& test);

}  // namespace lockstep::lab
