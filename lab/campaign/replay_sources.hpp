#pragma once

#include "lab/campaign/mix.hpp"

namespace lockstep::lab {

// What a campaign runs when the subject is a replay tool, which takes none of the usual cases.
Result<std::vector<Source>> replay_sources(const CampaignOptions& options, std::uint64_t seed,
                                           std::vector<std::string>& warnings);

}  // namespace lockstep::lab
