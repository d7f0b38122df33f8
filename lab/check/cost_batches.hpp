#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "lab/check/batch.hpp"
#include "oracles/case/any_case.hpp"
#include "oracles/checks/compile_cost.hpp"

namespace lockstep::lab {

// Large programs, which are compiled and not run.
Batch generated_cost_cases(std::uint64_t seed, std::uint64_t first, std::uint64_t count);
// Ordinary programs, for check_sound_ir().
Batch generated_ir_cases(std::uint64_t seed, std::uint64_t first, std::uint64_t count);

// Nothing unless the case is a finding of one of these two checks.
std::optional<Batch> stored_cost_case(const std::string& file, const AnyCase& test);

}  // namespace lockstep::lab
