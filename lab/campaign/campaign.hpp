#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "lab/campaign/distinct_count.hpp"
#include "lab/check/report.hpp"
#include "recompiler/support/result.hpp"

// What a campaign's folder holds:
//   campaign.json    all but the findings, replaced in one step every few seconds
//   findings/NAME/   finding.json and the case, which appear together in one step
//   private/NAME/    the same for findings derived from the user's files; never to be uploaded
//   corpus/TARGET/   the inputs that libFuzzer has kept
namespace lockstep::lab {

inline constexpr std::uint64_t campaign_format = 1;

struct Shard {
  std::uint64_t index = 1;  // from 1 to count
  std::uint64_t count = 1;

  bool operator==(const Shard&) const = default;
};

// A folder resumes only under the same identity.
struct CampaignIdentity {
  std::string subject;
  std::string subject_hash;  // of the files that implement it
  std::string base;          // empty without --base
  std::string base_hash;
  std::uint64_t seed = 0;
  Shard shard;
  std::string workload;  // the other options that decide which cases are made
};

enum class DriverLabel : std::uint8_t { Confirmed, MachineOnly, CannotRun };
std::string_view to_string(DriverLabel label);

struct LaneDifference {
  std::string place;  // the lane and the word that it stored
  std::uint32_t expected = 0;
  std::uint32_t actual = 0;
};

struct CampaignFinding {
  std::string signature;
  std::string kind;  // the signature of the verdict alone, such as "wrong-result"
  std::string check;
  std::string name;  // of the case that showed it first
  std::string file;  // the case, relative to the campaign's folder
  std::string explanation;
  std::string listing;
  std::vector<LaneDifference> lanes;  // the first few
  std::uint64_t instructions = 0;
  std::string replay_flags;  // each after a space; `lockstep check FILE` and these replay it
  std::string fuzzer;        // if not empty, the file is a raw input, which only this libFuzzer target replays
  DriverLabel driver = DriverLabel::CannotRun;
  bool examined = true;     // false if the run stopped first; a resumed run then replaces it
  bool reproduced = true;   // it failed again when it was run a second time
  bool reduced = false;     // or else the file is the case as it was found
  bool is_private = false;  // its explanation, listing, lanes and file may hold the user's code
  bool known = false;       // the known-findings file lists it
  bool in_base = false;     // --base fails this case too
  std::uint64_t hits = 1;   // failing cases that were put down to it
  double seconds = 0;       // into the campaign, when it was found
};

struct ProgressPoint {
  double seconds = 0;
  std::uint64_t cases = 0;  // verdicts of any kind
  std::uint64_t programs = 0;
  std::uint64_t opcodes = 0;
  std::uint64_t findings = 0;
};

// Running is also what a killed campaign leaves behind.
enum class CampaignState : std::uint8_t { Running, Interrupted, Ended };
std::string_view to_string(CampaignState state);

// Sums are over all the runs that have used the folder.
struct Campaign {
  CampaignIdentity identity;
  std::map<std::string, std::string> versions;
  std::string device;  // the driver; empty if there was none
  CampaignState state = CampaignState::Running;
  double seconds = 0;
  double cpu_seconds = 0;
  std::uint64_t next_task = 0;         // where a resumed run goes on
  std::set<std::uint64_t> unfinished;  // earlier tasks, which it takes first

  std::vector<CheckRow> checks;
  bool decided = false;  // some check of the subject's results agreed
  DistinctCount programs;
  std::map<std::string, std::uint64_t> opcodes;    // mnemonic -> compared programs that hold it; none are 0
  std::map<std::string, std::uint64_t> undecided;  // the commonest reasons -> cases
  std::vector<ProgressPoint> progress;             // a few hundred at most, evenly spread
  std::vector<CampaignFinding> findings;           // by signature
  std::vector<CampaignFinding> absent;             // tallied, but left behind, as private/ is by an upload
  std::vector<std::string> stale;                  // entries of the known-findings file that nothing matched
  std::vector<std::string> warnings;
  ProbeSummary probing;  // of the last run

  [[nodiscard]] Counts total() const;
  [[nodiscard]] ProgressPoint so_far() const;
  // Whether it makes the run exit 1: not known, and under --base reproduced and absent from the base.
  [[nodiscard]] bool fails_on(const CampaignFinding& finding) const;
};

bool is_campaign_folder(const std::string& folder);
// Safe while the campaign runs.
Result<Campaign> read_campaign(const std::string& folder);

// The texts of campaign.json and finding.json.
std::string state_text(const Campaign& campaign);
std::string finding_text(const CampaignFinding& finding);

}  // namespace lockstep::lab
