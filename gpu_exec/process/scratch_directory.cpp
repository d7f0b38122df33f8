#include "gpu_exec/process/scratch_directory.hpp"

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include <sys/statvfs.h>
#include <unistd.h>

namespace lockstep::process {
namespace {

namespace fs = std::filesystem;

// On a disk that discards freed blocks, removing even an empty folder waits for milliseconds. Memory does not.
std::string default_parent() {
  if (const char* chosen = std::getenv("TMPDIR"); chosen != nullptr && *chosen != 0) return chosen;
  constexpr const char* memory = "/dev/shm";
  constexpr std::uint64_t ample_bytes = 2ULL << 30;  // containers give it only 64 MiB
  struct statvfs volume{};
  const bool fit = access(memory, W_OK | X_OK) == 0 && statvfs(memory, &volume) == 0 &&
                   (volume.f_flag & ST_NOEXEC) == 0 && volume.f_bavail * volume.f_frsize >= ample_bytes;
  return fit ? memory : "/tmp";
}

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
  const std::string place = parent.empty() ? default_parent() : parent;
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
