#include "lab/campaign/folder.hpp"

#include <cerrno>
#include <cstring>
#include <filesystem>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "lab/inputs.hpp"
#include "lab/provenance.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::lab {
namespace {

namespace fs = std::filesystem;

Error cannot_write(const std::string& path) {
  return environment_error("{}: cannot write it: {}", path, std::strerror(errno));
}

// Empty when it is made, and gone afterwards.
class Staging {
 public:
  explicit Staging(const std::string& folder) : path_(folder + "/.staging") { clear(); }
  Staging(const Staging&) = delete;
  Staging& operator=(const Staging&) = delete;
  ~Staging() { clear(); }

  [[nodiscard]] const std::string& path() const { return path_; }

  Status add(const std::string& name, std::string_view text) const {
    LOCKSTEP_TRY(make_folder(path_));
    const std::string path = path_ + "/" + name;
    LOCKSTEP_TRY(write_text_file(path, text));
    const process::FileDescriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
    return fsync(file.number()) == 0 || errno == EINVAL ? Status{} : cannot_write(path);
  }

 private:
  void clear() const {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  std::string path_;
};

Status move(const std::string& from, const std::string& to) {
  return std::rename(from.c_str(), to.c_str()) == 0 ? Status{} : cannot_write(to);
}

std::string folder_name(const CampaignFinding& finding) {
  constexpr std::size_t longest = 60;
  std::string name;
  for (const unsigned char letter : finding.signature.substr(0, longest)) {
    if (std::isalnum(letter) != 0 || letter == '_') {
      name += static_cast<char>(letter);
    } else if (!name.empty() && name.back() != '-') {
      name += '-';
    }
  }
  const std::string key = finding.signature + (finding.in_base ? "\nin base" : "");
  return name + (name.ends_with('-') ? "" : "-") + sha256_hex(Bytes(key.begin(), key.end())).substr(0, 8);
}

}  // namespace

Result<CampaignFolder> CampaignFolder::lock(const std::string& path) {
  LOCKSTEP_TRY(make_folder(path));
  process::FileDescriptor folder{open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
  if (folder.number() < 0) return cannot_write(path);
  if (flock(folder.number(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return environment_error("{}: cannot lock it: {}", path, std::strerror(errno));
    return bad_input("{}: another campaign is running in this folder; give each its own --out", path);
  }
  std::error_code absent;
  if (!is_campaign_folder(path) && (fs::exists(path + "/findings", absent) || fs::exists(path + "/private", absent))) {
    return bad_input("{}: it has findings but no campaign.json to say whose they are; use another --out", path);
  }
  return CampaignFolder{path, std::move(folder)};
}

Status CampaignFolder::save(const Campaign& campaign) const { return write("campaign.json", state_text(campaign)); }

Status CampaignFolder::write(const std::string& name, std::string_view text) const {
  const Staging staging{path_};
  LOCKSTEP_TRY(staging.add(name, text));
  return move(staging.path() + "/" + name, path_ + "/" + name);
}

Status CampaignFolder::store(CampaignFinding& finding, std::string_view contents) const {
  const Staging staging{path_};
  LOCKSTEP_TRY(staging.add(finding.file, contents));
  LOCKSTEP_TRY(staging.add("finding.json", finding_text(finding)));
  const std::string part = finding.is_private ? "private" : "findings";
  LOCKSTEP_TRY(make_folder(path_ + "/" + part));
  const std::string place = part + "/" + folder_name(finding);
  // Only a folder without a record, such as one that the user half emptied, can be in the way.
  std::error_code ignored;
  if (!fs::exists(path_ + "/" + place + "/finding.json", ignored)) fs::remove_all(path_ + "/" + place, ignored);
  LOCKSTEP_TRY(move(staging.path(), path_ + "/" + place));
  finding.file = place + "/" + finding.file;
  return {};
}

void CampaignFolder::remove(const CampaignFinding& finding) const {
  if (finding.file.empty()) return;
  const Staging staging{path_};
  std::error_code ignored;
  fs::rename((fs::path{path_} / finding.file).parent_path(), staging.path(), ignored);
}

}  // namespace lockstep::lab
