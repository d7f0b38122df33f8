#pragma once

#include <string>
#include <utility>
#include <vector>

#include "gpu_exec/process/channel.hpp"
#include "lab/compare/input_result.hpp"

namespace lockstep::compare {

// All that results depend on, as pairs of a name for messages ("the inputs") and a value.
using Fingerprint = std::vector<std::pair<std::string, std::string>>;

// The results of one comparison as they come, in a folder of its own below `out`, so that no comparison overwrites
// another. It is locked while open.
class Journal {
 public:
  static Result<Journal> start(const std::string& out, const Fingerprint& fingerprint);
  // Opens the latest unfinished comparison with this fingerprint. If there is none, the error says what has changed.
  static Result<Journal> resume(const std::string& out, const Fingerprint& fingerprint);

  [[nodiscard]] const std::string& folder() const { return folder_; }
  // A later result for an input replaces an earlier one.
  [[nodiscard]] const std::vector<InputResult>& earlier_results() const { return earlier_; }

  Status append(const InputResult& result);

  // Removes the journal, and the folders if nothing else was kept in them.
  void discard();

 private:
  Journal(std::string folder, process::FileDescriptor file) : folder_(std::move(folder)), file_(std::move(file)) {}

  static Result<Journal> open_locked(const std::string& folder);
  Status read(const Fingerprint& fingerprint);
  Status write_text(std::string_view text);

  std::string folder_;
  process::FileDescriptor file_;
  std::vector<InputResult> earlier_;
};

}  // namespace lockstep::compare
