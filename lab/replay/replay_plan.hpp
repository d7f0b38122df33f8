#pragma once

#include "lab/campaign/mix.hpp"
#include "lab/check/plan.hpp"

// What `check` and `fuzz` run when the subject is a replay tool, which takes none of their usual cases.
namespace lockstep::lab {

Result<Plan> plan_replay_check(const CheckOptions& options);

Result<std::vector<Source>> replay_sources(const CampaignOptions& options, std::uint64_t seed,
                                           std::vector<std::string>& warnings);

}  // namespace lockstep::lab
