#include "gpu_exec/process/scratch_directory.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

namespace lockstep::process {
namespace {

namespace fs = std::filesystem;

// A program may leave folders that even their owner cannot list or empty.
void unlock_folders(const fs::path& root) {
  std::error_code error;
  fs::permissions(root, fs::perms::owner_all, fs::perm_options::add, error);
  std::error_code ignored;
  for (fs::recursive_directory_iterator entry(root, error), end; !error && entry != end; entry.increment(error)) {
    if (fs::is_directory(entry->symlink_status(ignored))) {
      fs::permissions(entry->path(), fs::perms::owner_all, fs::perm_options::add, ignored);
    }
  }
}

}  // namespace

Result<ScratchDirectory> ScratchDirectory::create(const std::string& parent) {
  const char* preferred = std::getenv("TMPDIR");
  const std::string place = !parent.empty() ? parent : preferred != nullptr && *preferred != 0 ? preferred : "/tmp";
  std::error_code error;
  std::string path = (fs::absolute(place, error) / "lockstep-XXXXXX").string();
  if (error || mkdtemp(path.data()) == nullptr) {
    return environment_error("cannot make a scratch folder in {}: {}{}", place,
                             error ? error.message() : std::strerror(errno),
                             parent.empty() ? "; set TMPDIR to a folder that can be written" : "");
  }
  return ScratchDirectory(std::move(path));
}

ScratchDirectory::~ScratchDirectory() {
  if (path_.empty()) return;
  std::error_code error;
  fs::remove_all(path_, error);
  if (!error) return;
  unlock_folders(path_);
  fs::remove_all(path_, error);
}

}  // namespace lockstep::process
