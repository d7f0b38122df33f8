#pragma once

#include <string>
#include <string_view>

#include "gpu_exec/process/channel.hpp"
#include "lab/campaign/campaign.hpp"

namespace lockstep::lab {

// The only writer of a campaign's folder, for as long as it lives. Everything is written aside, flushed to the disk
// and then renamed, so a kill or a full disk leaves what was there before.
class CampaignFolder {
 public:
  // Makes the folder if need be. It is an error if another process has it.
  static Result<CampaignFolder> lock(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }

  Status save(const Campaign& campaign) const;
  Status write(const std::string& name, std::string_view text) const;
  // `finding.file` comes as the case's bare name, and becomes its path in the folder.
  Status store(CampaignFinding& finding, std::string_view contents) const;
  void remove(const CampaignFinding& finding) const;

 private:
  CampaignFolder(std::string path, process::FileDescriptor lock) : path_(std::move(path)), lock_(std::move(lock)) {}

  std::string path_;
  process::FileDescriptor lock_;
};

}  // namespace lockstep::lab
