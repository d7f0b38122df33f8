#pragma once

#include <string>
#include <vector>

#include "lab/campaign/folder.hpp"
#include "lab/campaign/sieve.hpp"

namespace lockstep::lab {

// A campaign's counts and findings, in memory that does not grow with the number of cases.
class Ledger {
 public:
  Ledger(Campaign& campaign, const CampaignFolder& folder, std::vector<std::string> known);

  void count(const Judgement& judgement, bool is_private);

  struct Failing {
    std::size_t findings = 0;
    std::size_t unreduced = 0;
  };

  // The earlier findings that could explain this failure.
  [[nodiscard]] Suspects suspects_for(const Judgement& failure, bool in_base) const;
  // The reproduced findings of this check and kind that fail the run.
  [[nodiscard]] Failing failing_like(const Judgement& failure) const;
  [[nodiscard]] bool has_confirmed_hang() const;
  // That of its rarest opcode, which in a sweep is the swept one, such as "ds" or "v_f16".
  [[nodiscard]] std::string family_of(const Judgement& failure) const;
  // Does nothing if no finding has the signature.
  void add_hits(const std::string& signature, int hits);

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
  std::vector<std::uint64_t*> programs_with_;  // by opcode, into campaign_.opcodes: looking names up is slow
};

}  // namespace lockstep::lab
