#pragma once

#include <deque>
#include <string>

#include "oracles/subjects/adapter_process.hpp"

namespace lockstep {

// The latest requests that one adapter process was sent, to find out which of them a crash needs.
class RequestHistory {
 public:
  void add(adapter::Request request);

  // The process ended with `crash` at the last request. Replays ever more of the history in fresh processes, and
  // returns the error to report. What crashes a fresh process is written to `file`, unless that is empty.
  [[nodiscard]] Error explain(const Error& crash, const process::Command& command, const std::string& file) const;

 private:
  [[nodiscard]] Result<bool> crashes_with_last(std::size_t count, const process::Command& command) const;
  [[nodiscard]] std::string save_last(std::size_t count, const std::string& file) const;

  std::deque<adapter::Request> requests_;
  std::uint64_t bytes_ = 0;
  std::uint64_t sent_ = 0;
};

}  // namespace lockstep
