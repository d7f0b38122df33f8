#pragma once

#include <functional>
#include <optional>
#include <string>

#include "lab/campaign/options.hpp"

namespace lockstep::lab {

struct CampaignWatcher {
  std::function<void(const Campaign& campaign, bool resumed)> started;
  // Several times a second, with the part of this run's time or cases that has gone, from 0 to 1.
  std::function<void(const Campaign& campaign, double done)> progress;
  std::function<void(const CampaignFinding& finding)> stored;
};

struct CampaignOutcome {
  Campaign campaign;
  std::optional<Error> trouble;  // what ended the run early, such as a full disk
};

// Starts the folder's campaign, or goes on with it. SIGINT, SIGTERM and SIGHUP end it early and in good order.
Result<CampaignOutcome> run_campaign(const CampaignOptions& options, const CampaignWatcher& watcher);

}  // namespace lockstep::lab
