#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lab/campaign/campaign_job.hpp"
#include "lab/campaign/ledger.hpp"
#include "lab/campaign/mix.hpp"

namespace lockstep::lab {

struct SearchPlan {
  const CampaignOptions& options;
  const Mix& mix;
  std::vector<std::string> fuzzers;
  std::shared_ptr<Host> driver;  // null if there is none
};

// Keeps the jobs busy until the time or the cases are spent, a signal asks to stop, or something cannot be written.
// The campaign is then up to date in every case, but not yet saved.
Status search(SearchPlan plan, Campaign& campaign, Ledger& ledger, const CampaignWatcher& watcher);

}  // namespace lockstep::lab
