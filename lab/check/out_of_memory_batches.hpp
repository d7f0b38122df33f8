#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "lab/check/batch.hpp"
#include "oracles/case/any_case.hpp"

namespace lockstep::lab {

inline constexpr std::string_view out_of_memory_check = "out-of-memory";

// Compiles of generated programs, with every allocation failing in turn.
Batch generated_out_of_memory_cases(std::uint64_t seed, std::uint64_t first, std::uint64_t count);

// Nothing unless the case is a program whose finding names this check.
std::optional<Batch> stored_out_of_memory_case(const std::string& file, const AnyCase& test);

}  // namespace lockstep::lab
