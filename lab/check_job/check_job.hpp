#pragma once

#include <cstdint>
#include <functional>

#include "lab/check/options.hpp"
#include "lab/check/report.hpp"

namespace lockstep::lab {

using ProgressCallback = std::function<void(std::uint64_t done, std::uint64_t total)>;

// The report is the same for any number of jobs.
Result<CheckReport> run_check(const CheckOptions& options, const ProgressCallback& progress);

}  // namespace lockstep::lab
