#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "lab/check/batch.hpp"
#include "lab/check/terms.hpp"

namespace lockstep::lab {

inline constexpr std::string_view packs_batch = "packs";

// Whether only programs in the runner's wrapper can be judged.
bool involves_runner(std::string_view subject, const Terms& terms);

// Opens each runner that is involved, and says which cross-lane cases it cannot take. Jobs that are started afterwards
// need not measure it again.
Status survey_runners(std::string_view subject, const Terms& terms, std::vector<std::string>& warnings);

struct PackOptions {
  std::string opcodes;  // patterns; without them, all opcodes and some sequences
  std::uint64_t seed = 1;
  std::uint64_t first = 0;
  std::optional<std::uint64_t> count;  // without it, every opcode is met twice
  unsigned most_findings = 2;          // in one pack, whose other probes are then not run
};

// Each probe of a pack gets a judgement.
Result<Batch> generated_packs(const PackOptions& options, const Terms& terms);

}  // namespace lockstep::lab
