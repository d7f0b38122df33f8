#pragma once

#include <string_view>

#include "lab/campaign/options.hpp"

namespace lockstep::lab {

// "I/N", with I from 1 to N.
Result<Shard> parse_shard(std::string_view text);

// Reads the files of the subjects and the user's files. The seed is left 0.
Result<CampaignIdentity> identify(const CampaignOptions& options);

// The error names the first thing that differs.
Status check_same_campaign(const CampaignIdentity& stored, const CampaignIdentity& wanted);

}  // namespace lockstep::lab
