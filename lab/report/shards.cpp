#include "lab/report/shards.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lab/report/text.hpp"

namespace lockstep::report {
namespace {

std::vector<std::string> campaigns_at(const std::string& path) {
  if (lab::is_campaign_folder(path)) return {path};
  std::vector<std::string> found;
  std::error_code not_a_folder;
  for (const auto& entry : std::filesystem::directory_iterator{path, not_a_folder}) {
    if (lab::is_campaign_folder(entry.path())) found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

auto traits_of(const lab::CampaignIdentity& identity) {
  return std::to_array<std::pair<std::string_view, std::string>>({
      {"subject", identity.subject},
      {"subject's build", identity.subject_hash},
      {"base", identity.base},
      {"base's build", identity.base_hash},
      {"seed", std::to_string(identity.seed)},
      {"number of shards", std::to_string(identity.shard.count)},
      {"workload", identity.workload},
  });
}

Status check_one_campaign(const ShardFolder& first, const ShardFolder& other) {
  const auto ours = traits_of(first.campaign.identity);
  const auto theirs = traits_of(other.campaign.identity);
  const auto [our, their] = std::ranges::mismatch(ours, theirs);
  if (our == ours.end()) return {};
  return bad_input("{} and {} are different campaigns: the {} is '{}' in one and '{}' in the other; report each alone",
                   public_line(first.path), public_line(other.path), our->first, public_line(our->second),
                   public_line(their->second));
}

std::uint64_t index_of(const ShardFolder& folder) { return folder.campaign.identity.shard.index; }

std::string missing_ranges(const std::vector<ShardFolder>& folders, std::uint64_t count) {
  std::vector<std::string> ranges;
  std::uint64_t seen = 0;
  const auto missing_up_to = [&](std::uint64_t last) {
    if (last > seen) ranges.push_back(last == seen + 1 ? std::to_string(last) : fmt::format("{}-{}", seen + 1, last));
  };
  for (const ShardFolder& folder : folders) {
    missing_up_to(index_of(folder) - 1);
    seen = index_of(folder);
  }
  missing_up_to(count);
  return fmt::format("{}", fmt::join(ranges, ", "));
}

}  // namespace

Result<Shards> read_shards(const std::vector<std::string>& paths) {
  Shards shards;
  for (const std::string& path : paths) {
    const std::vector<std::string> found = campaigns_at(path);
    if (found.empty()) shards.empty.push_back(path);
    for (const std::string& folder : found) {
      LOCKSTEP_ASSIGN(lab::Campaign campaign, lab::read_campaign(folder));
      shards.folders.push_back({folder, std::move(campaign)});
      LOCKSTEP_TRY(check_one_campaign(shards.folders.front(), shards.folders.back()));
    }
  }

  std::ranges::sort(shards.folders, {}, index_of);
  const std::uint64_t count = shards.folders.empty() ? 0 : shards.folders.front().campaign.identity.shard.count;
  if (const auto twin = std::ranges::adjacent_find(shards.folders, {}, index_of); twin != shards.folders.end()) {
    return bad_input("{} and {} are both shard {}/{}; give each shard once", public_line(twin[0].path),
                     public_line(twin[1].path), index_of(*twin), count);
  }
  // More such paths than missing shards means that one of them is a mistake.
  if (shards.empty.size() > count - shards.folders.size()) {
    return bad_input("{}: there is no campaign.json in it or one level below; give what `fuzz --out` wrote",
                     public_line(shards.empty.front()));
  }
  if (shards.folders.empty()) return bad_input("give at least one campaign's folder");
  shards.missing = missing_ranges(shards.folders, count);
  return shards;
}

}  // namespace lockstep::report
