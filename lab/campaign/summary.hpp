#pragma once

#include <string>

#include "lab/campaign/campaign.hpp"

namespace lockstep::lab {

// `program` is how the user calls us. Empty for a finding that could not be stored.
std::string replay_command(const CampaignFinding& finding, const std::string& folder, const std::string& program);

// For --json. It holds nothing of a private finding's code.
std::string summary_json(const Campaign& campaign, const std::string& folder, const std::string& program);

}  // namespace lockstep::lab
