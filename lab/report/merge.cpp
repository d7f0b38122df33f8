#include <algorithm>
#include <cctype>
#include <filesystem>
#include <set>
#include <tuple>

#include <fmt/format.h>

#include "lab/check/acceptance.hpp"
#include "lab/provenance.hpp"
#include "lab/report/report.hpp"
#include "lab/report/shards.hpp"
#include "lab/report/text.hpp"
#include "recompiler/support/bytes.hpp"

namespace lockstep::report {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t progress_steps = 120;
constexpr std::size_t shown_lanes = 16;
constexpr std::size_t shown_reasons = 12;

Standing standing_of(const lab::Campaign& campaign, const lab::CampaignFinding& finding) {
  if (campaign.fails_on(finding)) return Standing::New;
  return finding.known ? Standing::Known : finding.in_base ? Standing::InBase : Standing::NotReproduced;
}

// Lower is better. A case that fails the run comes first, then one that can be shown, then the smallest.
auto rank(const Finding& finding) {
  const lab::CampaignFinding& record = finding.record;
  return std::tuple{finding.standing, record.is_private, record.file.empty(), !record.reproduced,
                    !record.reduced,  record.driver,     record.instructions};
}

// Letters and digits, with one dash for each run of anything else.
std::string slug(std::string_view text) {
  std::string result;
  for (const unsigned char letter : text.substr(0, 40)) {
    if (std::isalnum(letter) != 0 || letter == '_') {
      result += static_cast<char>(letter);
    } else if (!result.empty() && !result.ends_with('-')) {
      result += '-';
    }
  }
  if (result.ends_with('-')) result.pop_back();
  return result;
}

void make_public(Finding& finding) {
  lab::CampaignFinding& record = finding.record;
  const std::string hash = lab::sha256_hex(Bytes(record.signature.begin(), record.signature.end())).substr(0, 12);
  for (std::string* text : {&record.signature, &record.check, &record.name, &record.replay_flags, &record.fuzzer}) {
    *text = public_line(*text);
  }
  const std::string stem = slug(record.signature);
  finding.id = stem.empty() ? hash : stem + "-" + hash;

  record.explanation = record.is_private ? "" : public_block(record.explanation);
  record.listing = record.is_private ? "" : public_block(record.listing);
  record.lanes.resize(record.is_private ? 0 : std::min(record.lanes.size(), shown_lanes));
  for (lab::LaneDifference& lane : record.lanes) lane.place = public_line(lane.place);

  if (record.file.empty()) return;
  if (record.is_private) {
    finding.replay = replay_command(finding, public_line(fs::absolute(record.file).lexically_normal().string()));
  } else {
    const std::string ending = slug(fs::path{record.file}.extension().string());
    finding.copy = fmt::format("cases/{}{}{}", finding.id, ending.empty() ? "" : ".", ending);
    finding.replay = replay_command(finding, finding.copy);
  }
}

std::vector<Finding> merge_findings(const std::vector<ShardFolder>& folders) {
  std::map<std::string, Finding> by_signature;
  for (const auto& [path, campaign] : folders) {
    std::set<std::string> counted_here;
    for (const auto* records : {&campaign.findings, &campaign.absent}) {
      for (const lab::CampaignFinding& record : *records) {
        Finding next{.record = record, .standing = standing_of(campaign, record)};
        const fs::path file = fs::path{path} / record.file;
        std::error_code absent;
        // A link could lead to something private.
        next.record.file = fs::is_regular_file(fs::symlink_status(file, absent)) ? file.string() : "";

        const auto [place, is_first] = by_signature.try_emplace(record.signature, next);
        Finding& kept = place->second;
        if (!is_first) {
          if (rank(next) < rank(kept)) std::swap(kept, next);
          kept.record.hits += next.record.hits;
          kept.record.seconds = std::min(kept.record.seconds, next.record.seconds);
          kept.shards += next.shards;
        }
        kept.shards += counted_here.insert(record.signature).second;
      }
    }
  }
  std::vector<Finding> findings;
  for (auto& [signature, finding] : by_signature) make_public(findings.emplace_back(std::move(finding)));
  std::ranges::sort(findings, {}, [](const Finding& finding) {
    return std::tie(finding.standing, finding.record.is_private, finding.record.driver, finding.record.signature,
                    finding.id);
  });
  return findings;
}

// Between two of its points, a shard is taken to have advanced evenly.
std::uint64_t value_at(const std::vector<lab::ProgressPoint>& points, double seconds,
                       std::uint64_t lab::ProgressPoint::* field) {
  lab::ProgressPoint before;
  for (const lab::ProgressPoint& point : points) {
    if (point.seconds > seconds) {
      const double share = (seconds - before.seconds) / (point.seconds - before.seconds);
      const std::uint64_t growth = point.*field - std::min(point.*field, before.*field);
      return before.*field + static_cast<std::uint64_t>(share * static_cast<double>(growth));
    }
    before = point;
  }
  return before.*field;
}

// Shards run side by side, so their clocks are laid over each other.
std::vector<lab::ProgressPoint> merge_progress(const std::vector<ShardFolder>& folders, const Report& report) {
  std::vector<lab::ProgressPoint> merged;
  for (std::size_t step = 0; step <= progress_steps && report.seconds > 0; ++step) {
    lab::ProgressPoint& sum = merged.emplace_back();
    sum.seconds = report.seconds * (static_cast<double>(step) / progress_steps);
    for (const ShardFolder& folder : folders) {
      sum.cases += value_at(folder.campaign.progress, sum.seconds, &lab::ProgressPoint::cases);
      sum.opcodes =
          std::max(sum.opcodes, value_at(folder.campaign.progress, sum.seconds, &lab::ProgressPoint::opcodes));
    }
    sum.findings = std::ranges::count_if(report.findings, [&](const Finding& finding) {
      return std::min(finding.record.seconds, report.seconds) <= sum.seconds;
    });
  }
  return merged;
}

void add_checks(std::vector<lab::CheckRow>& rows, const std::vector<lab::CheckRow>& more) {
  for (const auto& [raw_name, counts] : more) {
    const std::string name = public_line(raw_name);
    const auto row = std::ranges::find(rows, name, &lab::CheckRow::name);
    (row == rows.end() ? rows.emplace_back(lab::CheckRow{name, {}}) : *row).counts += counts;
  }
}

void add_shard(Report& report, const lab::Campaign& campaign) {
  const std::uint64_t index = campaign.identity.shard.index;
  const lab::Counts total = campaign.total();
  const std::uint64_t findings = campaign.findings.size() + campaign.absent.size();
  report.shards.push_back(
      {index, campaign.state, public_line(campaign.device), campaign.seconds, total.verdicts(), findings});
  report.seconds = std::max(report.seconds, campaign.seconds);
  report.cpu_seconds += campaign.cpu_seconds;
  report.total += total;
  add_checks(report.checks, campaign.checks);
  for (const auto& [mnemonic, programs] : campaign.opcodes) report.opcodes[public_line(mnemonic)] += programs;
  if (report.device.empty()) report.device = report.shards.back().device;

  if (campaign.state == lab::CampaignState::Running) {
    report.gaps.push_back(fmt::format("shard {} was killed, or is still running", index));
  } else if (!campaign.decided) {
    report.gaps.push_back(fmt::format("shard {} could compare no result of the subject", index));
  } else if (const auto reason =
                 lab::too_little_accepted(campaign.identity.subject, campaign.checks, campaign.probing)) {
    report.gaps.push_back(fmt::format("in shard {}, {}", index, *reason));
  } else if (total.mismatch != 0 && findings == 0) {
    report.gaps.push_back(fmt::format("shard {} counted mismatches, but stored no finding", index));
  }
  if (campaign.state == lab::CampaignState::Interrupted) {
    report.warnings.push_back(fmt::format("shard {} was interrupted after {}", index, time_text(campaign.seconds)));
  }
  for (const std::string& warning : campaign.warnings) {
    std::string shown = public_line(warning);
    if (std::ranges::count(report.warnings, shown) == 0) report.warnings.push_back(std::move(shown));
  }
}

std::vector<std::pair<std::string, std::uint64_t>> commonest_reasons(const std::vector<ShardFolder>& folders) {
  std::map<std::string, std::uint64_t> sums;
  for (const ShardFolder& folder : folders) {
    for (const auto& [reason, cases] : folder.campaign.undecided) sums[public_line(reason)] += cases;
  }
  std::vector<std::pair<std::string, std::uint64_t>> reasons(sums.begin(), sums.end());
  std::ranges::sort(
      reasons, [](const auto& a, const auto& b) { return std::tie(b.second, a.first) < std::tie(a.second, b.first); });
  reasons.resize(std::min(reasons.size(), shown_reasons));
  return reasons;
}

std::vector<std::string> stale_everywhere(const std::vector<ShardFolder>& folders) {
  std::vector<std::string> stale;
  for (const std::string& entry : folders.front().campaign.stale) {
    const auto lists_it = [&](const ShardFolder& folder) { return std::ranges::count(folder.campaign.stale, entry); };
    if (std::ranges::all_of(folders, lists_it)) stale.push_back(public_line(entry));
  }
  return stale;
}

}  // namespace

Result<Report> merge_campaigns(const std::vector<std::string>& paths) {
  LOCKSTEP_ASSIGN(const Shards shards, read_shards(paths));
  const lab::Campaign& first = shards.folders.front().campaign;
  Report report{.identity = first.identity, .missing = shards.missing};
  lab::CampaignIdentity& identity = report.identity;
  for (std::string* text :
       {&identity.subject, &identity.subject_hash, &identity.base, &identity.base_hash, &identity.workload}) {
    *text = public_line(*text);
  }
  for (const auto& [name, version] : first.versions) report.versions[public_line(name)] = public_line(version);

  if (!shards.missing.empty()) {
    const bool one = identity.shard.count - shards.folders.size() == 1;
    report.gaps.push_back(fmt::format("shard{} {} of {} {} missing", one ? "" : "s", shards.missing,
                                      identity.shard.count, one ? "is" : "are"));
  }
  for (const std::string& path : shards.empty) report.warnings.push_back(public_line(path) + " holds no campaign");

  lab::DistinctCount programs;
  for (const ShardFolder& folder : shards.folders) {
    add_shard(report, folder.campaign);
    programs.merge(folder.campaign.programs);
  }
  report.programs = programs.count();
  report.findings = merge_findings(shards.folders);
  report.progress = merge_progress(shards.folders, report);
  report.undecided = commonest_reasons(shards.folders);
  // A shard that is not here may have matched any entry.
  if (shards.missing.empty()) report.stale = stale_everywhere(shards.folders);
  return report;
}

}  // namespace lockstep::report
