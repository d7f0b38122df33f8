#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "lab/campaign/campaign.hpp"

// The shards of one campaign, merged. Every text in here has been through text.hpp and is fit to publish, except for
// the paths marked as local. What writes a format only has to escape its own markup.
namespace lockstep::report {

// In the order in which findings are shown.
enum class Standing : std::uint8_t { New, NotReproduced, InBase, Known };
std::string_view to_string(Standing standing);

struct Finding {
  lab::CampaignFinding record;  // the best of its signature; `file` is local, and empty if it is not there
  Standing standing = Standing::New;
  std::string id;      // from the signature; safe as an anchor and as a file name
  std::string copy;    // of the case, relative to the report's folder; empty if there is none
  std::string replay;  // to be run in the report's folder; empty without a case
  std::uint64_t shards = 0;
};

struct ShardRow {
  std::uint64_t index = 0;
  lab::CampaignState state = lab::CampaignState::Ended;
  std::string device;
  double seconds = 0;
  std::uint64_t cases = 0;
  std::uint64_t findings = 0;
};

struct Control {
  std::string id;
  bool caught = false;
  std::string check;
  double cpu_seconds = 0;
};

struct Report {
  lab::CampaignIdentity identity;
  std::map<std::string, std::string> versions;
  std::string device;
  double seconds = 0;  // of the longest shard
  double cpu_seconds = 0;
  std::vector<ShardRow> shards;
  std::string missing;            // shards, such as "2, 5-7"
  std::vector<std::string> gaps;  // why the absence of findings would prove nothing

  std::vector<lab::CheckRow> checks;
  lab::Counts total;
  std::uint64_t programs = 0;
  std::map<std::string, std::uint64_t> opcodes;
  std::vector<std::pair<std::string, std::uint64_t>> undecided;  // the commonest first
  std::vector<lab::ProgressPoint> progress;                      // `opcodes` is that of the best shard
  std::vector<Finding> findings;
  std::vector<Control> controls;
  std::vector<std::string> stale;  // in every shard
  std::vector<std::string> warnings;
};

struct Conclusion {
  enum class Kind : std::uint8_t { Passed, Failed, Undecided };

  Kind kind = Kind::Undecided;
  std::string word;
  std::string reason;
};

// Each path is a campaign's folder, or a folder of them. They must be different shards of one campaign.
Result<Report> merge_campaigns(const std::vector<std::string>& paths);

// What `lockstep controls --json` wrote.
Result<std::vector<Control>> read_controls(const std::string& path);

// A new finding or a missed control fails, even if there are gaps.
Conclusion conclude(const Report& report);

// The command that replays a finding from this file.
std::string replay_command(const Finding& finding, const std::string& file);
// Where the finding's case is, once the report has been written to `folder`; empty if nowhere.
std::string case_path(const Finding& finding, const std::string& folder);

std::string to_html(const Report& report);
std::string to_markdown(const Report& report);
std::string to_junit(const Report& report);
std::string to_json(const Report& report, const std::string& folder);

// index.html, summary.md, junit.xml, and cases/ for the findings that are not private.
Status write_report(const Report& report, const std::string& folder);

}  // namespace lockstep::report
