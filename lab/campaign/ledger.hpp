#pragma once

#include <string>
#include <vector>

#include "lab/campaign/folder.hpp"
#include "lab/campaign/triage.hpp"

namespace lockstep::lab {

// A campaign's counts and findings, in memory that does not grow with the number of cases.
class Ledger {
 public:
  Ledger(Campaign& campaign, const CampaignFolder& folder, std::vector<std::string> known);

  void count(const Judgement& judgement, bool is_private);

  // An earlier finding that would explain this failure: same check and kind, and the case has every operation that the
  // signature names.
  CampaignFinding* suspect_for(const Judgement& failure, bool in_base);
  // The findings of this check and kind that fail the run.
  std::vector<CampaignFinding*> failing_like(const Judgement& failure);

  // Stores it, unless its signature is there already. Gives the finding if it is new. One that cannot be written is
  // still kept in memory, without a file.
  Result<const CampaignFinding*> add(Examined examined);
  // Drops what an earlier run stored of this case before it could be examined.
  void drop_unexamined(const std::string& case_name);

  Status save();

 private:
  Campaign& campaign_;
  const CampaignFolder& folder_;
  std::vector<std::string> known_;
};

}  // namespace lockstep::lab
