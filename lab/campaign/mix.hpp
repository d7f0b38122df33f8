#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <vector>

#include "lab/campaign/options.hpp"
#include "lab/check/batch.hpp"

namespace lockstep::lab {

struct Source {
  std::string name;  // for --only
  Batch batch;
  std::uint64_t weight = 0;  // its cases in each round of the mix
  bool runs_programs = false;
  bool is_private = false;
  std::chrono::seconds cpu_limit{5};  // for one case; beyond it the subject counts as hanging
  // Not 0 for a sample that goes to the driver: of the batch's cases it takes one in this many.
  std::uint64_t driver_stride = 0;
};

// Where a case runs.
struct Setup {
  bool on_driver = false;
  std::uint32_t subgroup = 32;
  std::string floats = "ieee";
  std::string target;  // empty for the host's own

  bool operator==(const Setup&) const = default;
};

struct MixTask {
  const Source& source;
  std::uint64_t index;  // in its batch
  Setup setup;
};

// The endless sequence of a campaign's cases. It depends only on the campaign's identity, and no two shards share a
// case.
class Mix {
 public:
  static Result<Mix> plan(const CampaignOptions& options, std::uint64_t seed, bool subject_is_ours,
                          std::vector<std::string>& warnings);

  [[nodiscard]] MixTask task(std::uint64_t number) const;
  [[nodiscard]] const ProbeSummary& probing() const { return probing_; }

 private:
  struct Slot {
    std::size_t source = 0;
    std::uint64_t turn = 0;  // of that source within the round
  };

  Mix(std::vector<Source> sources, std::uint64_t seed, Shard shard);

  std::vector<Source> sources_;
  std::vector<Slot> round_;
  std::uint64_t seed_;
  Shard shard_;
  ProbeSummary probing_;
  Source failed_probes_;  // they take the place of the first tasks
};

}  // namespace lockstep::lab
