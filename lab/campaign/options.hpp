#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "gpu_exec/vulkan_host.hpp"
#include "lab/campaign/campaign.hpp"
#include "lab/check/terms.hpp"

namespace lockstep::lab {

struct CampaignOptions {
  std::string out;
  std::optional<std::chrono::milliseconds> time;  // of this run, whatever earlier ones took
  std::optional<std::uint64_t> cases;             // of all runs together
  std::optional<std::uint64_t> seed;              // by default the folder's, or 1 for a new one
  std::uint64_t jobs = 0;                         // 0 for one on each core
  Shard shard;
  std::string subject = "builtin";
  std::string base;
  std::string known;               // the known-findings file
  std::vector<std::string> paths;  // the user's files, to be mutated
  std::vector<std::string> only;   // names of sources; empty for all
  std::string fuzzers;             // the folder of libFuzzer targets; empty looks in the build tree
  std::string corpus;              // of those targets; empty for one in the campaign's folder
  bool use_driver = true;
  gpu::VulkanOptions vulkan;
  Terms terms;
};

}  // namespace lockstep::lab
