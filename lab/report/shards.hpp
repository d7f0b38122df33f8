#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lab/campaign/campaign.hpp"

namespace lockstep::report {

struct ShardFolder {
  std::string path;
  lab::Campaign campaign;
};

struct Shards {
  std::vector<ShardFolder> folders;  // at least one, by index
  std::string missing;               // such as "2, 5-7"
  std::vector<std::string> empty;    // paths that hold no campaign, as a shard that never started leaves them
};

// Refuses a shard that comes twice, and folders of different campaigns.
Result<Shards> read_shards(const std::vector<std::string>& paths);

}  // namespace lockstep::report
