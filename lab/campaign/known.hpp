#pragma once

#include <string>
#include <vector>

#include "lab/campaign/campaign.hpp"

// The known-findings file: the line "format = 1", then one signature a line, where * stands for any text.
namespace lockstep::lab {

Result<std::vector<std::string>> read_known_findings(const std::string& path);

// Sets each finding's `known`, and the campaign's `stale`.
void mark_known(Campaign& campaign, const std::vector<std::string>& patterns);

// A file that lists the campaign's findings.
std::string known_findings_text(const Campaign& campaign);

}  // namespace lockstep::lab
