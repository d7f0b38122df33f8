#pragma once

#include <algorithm>
#include <chrono>

namespace lockstep::process {

// A limit by the clock that leaves out pauses, so that Ctrl-Z or a frozen container is not taken for a hang. Its owner
// asks several times a second; a longer gap means that the owner was not running, and counts only in part.
class TimeLimit {
 public:
  using Clock = std::chrono::steady_clock;

  TimeLimit() = default;  // never passes
  explicit TimeLimit(std::chrono::milliseconds allowed) : allowed_(allowed) {}

  // For settings where zero means no limit.
  static TimeLimit unless_zero(std::chrono::milliseconds allowed) {
    return allowed.count() > 0 ? TimeLimit{allowed} : TimeLimit{};
  }

  [[nodiscard]] bool has_passed() {
    const Clock::time_point now = Clock::now();
    spent_ += std::min<Clock::duration>(now - last_look_, longest_gap);
    last_look_ = now;
    return std::chrono::duration_cast<std::chrono::milliseconds>(spent_) >= allowed_;
  }

 private:
  static constexpr std::chrono::milliseconds longest_gap{250};

  std::chrono::milliseconds allowed_ = std::chrono::milliseconds::max();
  Clock::duration spent_{};
  Clock::time_point last_look_ = Clock::now();
};

}  // namespace lockstep::process
