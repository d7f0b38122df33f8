#include "gpu_exec/process/procfs.hpp"

#include <array>
#include <cstdlib>
#include <memory>
#include <string>

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "gpu_exec/process/channel.hpp"

namespace lockstep::process {
namespace {

std::string contents(const std::string& path) {
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; (count = read(file.number(), block.data(), block.size())) > 0;) {
    text.append(block.data(), count);
  }
  return text;
}

std::uint64_t number_after(const std::string& text, std::string_view label) {
  const std::size_t at = text.find(label);
  return at == std::string::npos ? 0 : std::strtoull(text.c_str() + at + label.size(), nullptr, 10);
}

std::vector<int> numbered_entries(const std::string& path) {
  std::vector<int> numbers;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
    if (const int number = std::atoi(entry->d_name); number > 0) numbers.push_back(number);
  }
  return numbers;
}

}  // namespace

std::vector<int> children_of(int pid) {
  static const bool kernel_lists_children = access("/proc/thread-self/children", R_OK) == 0;
  std::vector<int> children;
  if (!kernel_lists_children) {
    for (const int other : numbered_entries("/proc")) {
      const auto parent = static_cast<int>(number_after(contents(fmt::format("/proc/{}/status", other)), "\nPPid:"));
      if (parent == pid) children.push_back(other);
    }
    return children;
  }
  for (const int thread : numbered_entries(fmt::format("/proc/{}/task", pid))) {
    std::string list = contents(fmt::format("/proc/{}/task/{}/children", pid, thread));
    char* rest = list.data();
    while (const long child = std::strtol(rest, &rest, 10)) children.push_back(static_cast<int>(child));
  }
  return children;
}

std::vector<int> descendants_of(int pid) {
  std::vector<int> found = children_of(pid);
  for (std::size_t index = 0; index < found.size(); ++index) {
    for (const int child : children_of(found[index])) found.push_back(child);
  }
  return found;
}

std::uint64_t resident_bytes(int pid) {
  return number_after(contents(fmt::format("/proc/{}/statm", pid)), " ") * sysconf(_SC_PAGESIZE);
}

std::uint64_t proportional_bytes(int pid) {
  const std::uint64_t kib = number_after(contents(fmt::format("/proc/{}/smaps_rollup", pid)), "\nPss:");
  return kib != 0 ? kib << 10 : resident_bytes(pid);
}

std::uint64_t out_of_memory_kills() { return number_after(contents("/proc/vmstat"), "\noom_kill "); }

}  // namespace lockstep::process
