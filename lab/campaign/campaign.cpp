#include "lab/campaign/campaign.hpp"

#include <algorithm>
#include <filesystem>

#include <nlohmann/json.hpp>

#include "lab/stored_json.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::lab {

using Json = nlohmann::json;

// Keys that a file lacks keep their defaults, so that later versions can add some.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Shard, index, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CampaignIdentity, subject, subject_hash, base, base_hash, seed, shard,
                                                workload)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Counts, agree, mismatch, inconclusive, unsupported, comparisons)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CheckRow, name, counts)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ProbeSummary, probes, opcodes, opcodes_accepted, programs,
                                                programs_accepted, features_accepted, features_refused, failed, decides)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(DistinctCount, smallest, added)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(LaneDifference, place, expected, actual)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ProgressPoint, seconds, cases, programs, opcodes, findings)
NLOHMANN_JSON_SERIALIZE_ENUM(DriverLabel, {{DriverLabel::CannotRun, to_string(DriverLabel::CannotRun)},
                                           {DriverLabel::MachineOnly, to_string(DriverLabel::MachineOnly)},
                                           {DriverLabel::Confirmed, to_string(DriverLabel::Confirmed)}})
NLOHMANN_JSON_SERIALIZE_ENUM(CampaignState, {{CampaignState::Running, to_string(CampaignState::Running)},
                                             {CampaignState::Interrupted, to_string(CampaignState::Interrupted)},
                                             {CampaignState::Ended, to_string(CampaignState::Ended)}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CampaignFinding, signature, kind, fuzzer, examined, check, name, file,
                                                explanation, listing, lanes, instructions, replay_flags, driver,
                                                reproduced, reduced, is_private, in_base, seconds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Campaign, identity, versions, device, state, seconds, cpu_seconds,
                                                next_task, unfinished, checks, decided, programs, opcodes, undecided,
                                                progress, stale, warnings, probing)

namespace {

namespace fs = std::filesystem;

// Fills `value`, and hands the file's object to `read_more`, which may throw what the JSON library throws.
Status read_json(const std::string& path, auto& value, const auto& read_more) {
  LOCKSTEP_ASSIGN(const std::string text, read_text_file(path));
  const Error wild = bad_input("{}: damaged: a number is out of range, or it nests too deep", path);
  try {
    const Json json = Json::parse(text);
    if (!is_safe_to_convert(json)) return wild;
    if (const auto format = json.at("format").get<std::uint64_t>(); format != campaign_format) {
      return bad_input("{}: it has format {}, and this Lockstep reads format {}", path, format, campaign_format);
    }
    json.get_to(value);
    read_more(json);
    // Seconds may have been written as a whole number.
    return is_safe_to_convert(Json(value)) ? Status{} : wild;
  } catch (const Json::exception& failure) {
    return bad_input("{}: not a campaign's file, or damaged: {}", path, failure.what());
  }
}

Status read_findings(const std::string& folder, const std::string& part, std::vector<CampaignFinding>& findings) {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator{fs::path{folder} / part, absent}) {
    const fs::path record = entry.path() / "finding.json";
    if (!fs::exists(record, absent)) continue;
    CampaignFinding& finding = findings.emplace_back();
    LOCKSTEP_TRY(read_json(record, finding, [](const Json&) {}));
    // Where it lies counts, so that a record cannot point outside its folder.
    finding.file = fs::path{part} / entry.path().filename() / fs::path{finding.file}.filename();
    finding.is_private = finding.is_private || part == "private";
  }
  return {};
}

std::string versioned_text(Json json, int indent) {
  json["format"] = campaign_format;
  return json.dump(indent, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace

std::string_view to_string(DriverLabel label) {
  return label == DriverLabel::Confirmed     ? "confirmed"
         : label == DriverLabel::MachineOnly ? "machine only"
                                             : "driver cannot run";
}

std::string_view to_string(CampaignState state) {
  return state == CampaignState::Running ? "running" : state == CampaignState::Interrupted ? "interrupted" : "ended";
}

Counts Campaign::total() const {
  Counts sum;
  for (const CheckRow& row : checks) sum += row.counts;
  return sum;
}

ProgressPoint Campaign::so_far() const {
  const Counts sum = total();
  return {seconds, sum.agree + sum.mismatch + sum.inconclusive + sum.unsupported, programs.count(), opcodes.size(),
          findings.size()};
}

bool Campaign::fails_on(const CampaignFinding& finding) const {
  return !finding.known && (identity.base.empty() || (finding.reproduced && !finding.in_base));
}

bool is_campaign_folder(const std::string& folder) {
  std::error_code absent;
  return fs::exists(folder + "/campaign.json", absent);
}

Result<Campaign> read_campaign(const std::string& folder) {
  if (!is_campaign_folder(folder)) return bad_input("{}: not a campaign's folder: it has no campaign.json", folder);
  Campaign campaign;
  std::vector<CampaignFinding> findings;
  LOCKSTEP_TRY(read_findings(folder, "findings", findings));
  LOCKSTEP_TRY(read_findings(folder, "private", findings));
  LOCKSTEP_TRY(read_json(folder + "/campaign.json", campaign, [&](const Json& json) {
    json.at("identity");
    const Json tallies = json.value("findings", Json::object());
    for (CampaignFinding& finding : findings) {
      const Json tally = tallies.value(finding.file, Json::object());
      finding.hits = tally.value("hits", finding.hits);
      finding.known = tally.value("known", false);
    }
    for (const auto& [file, tally] : tallies.items()) {
      const fs::path place = fs::path{file}.parent_path();
      if (std::error_code absent; fs::exists(folder / place / "finding.json", absent)) continue;
      campaign.absent.push_back({.signature = file.empty() ? "a finding that could not be stored" : place.string(),
                                 .is_private = file.starts_with("private/"),
                                 .known = tally.value("known", false),
                                 .hits = tally.value("hits", std::uint64_t{1})});
    }
  }));
  const Shard& shard = campaign.identity.shard;
  if (shard.index == 0 || shard.index > shard.count) {
    return bad_input("{}/campaign.json: there is no shard {}/{}", folder, shard.index, shard.count);
  }
  // A run that was killed while it replaced a finding that the base has leaves both.
  std::ranges::sort(findings, {}, [](const CampaignFinding& each) { return std::tie(each.signature, each.in_base); });
  const auto same = [](const CampaignFinding& a, const CampaignFinding& b) { return a.signature == b.signature; };
  findings.erase(std::unique(findings.begin(), findings.end(), same), findings.end());
  campaign.findings = std::move(findings);
  return campaign;
}

std::string state_text(const Campaign& campaign) {
  Json json = campaign;
  // What changes about a finding is kept here, so that its own folder is written once.
  json["findings"] = Json::object();
  for (const CampaignFinding& finding : campaign.findings) {
    json["findings"][finding.file] = {{"hits", finding.hits}, {"known", finding.known}};
  }
  return versioned_text(std::move(json), -1);
}

std::string finding_text(const CampaignFinding& finding) { return versioned_text(finding, 2); }

}  // namespace lockstep::lab
