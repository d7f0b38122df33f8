#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lab/campaign/triage.hpp"

// Runs the libFuzzer targets as part of a campaign.
namespace lockstep::lab {

// The programs named fuzz_* in `folder`, where none is an error. With no folder: those of our build tree, if any.
Result<std::vector<std::string>> find_fuzzers(const std::string& folder);

std::string fuzzer_row(const std::string& program);

struct FuzzerSlice {
  Judgement judgement;  // its comparisons are the inputs that were run
  std::optional<Examined> examined;
};

// The target's corpus lies below `corpora`.
FuzzerSlice run_fuzzer(const std::string& program, const std::string& corpora, std::uint64_t seed,
                       std::chrono::seconds time, Workbench& workbench);

}  // namespace lockstep::lab
