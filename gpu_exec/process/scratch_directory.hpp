#pragma once

#include <string>
#include <string_view>
#include <utility>

#include "recompiler/support/result.hpp"

namespace lockstep::process {

// A new, private, empty directory that is removed with all that it holds.
class ScratchDirectory {
 public:
  // Inside `parent`; by default $TMPDIR, else /dev/shm if it has ample room, else /tmp.
  static Result<ScratchDirectory> create(const std::string& parent = {});

  ScratchDirectory(ScratchDirectory&& other) noexcept : path_(std::exchange(other.path_, {})) {}
  ScratchDirectory& operator=(ScratchDirectory&&) = delete;
  ~ScratchDirectory();

  // Absolute, and as long as that of every other in the same parent.
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string file(std::string_view name) const { return path_ + '/' + std::string(name); }

 private:
  explicit ScratchDirectory(std::string path) : path_(std::move(path)) {}

  std::string path_;
};

}  // namespace lockstep::process
