#pragma once

#include <array>
#include <csignal>

namespace lockstep {

// While one lives, Ctrl-C, SIGTERM and SIGHUP ask the work to stop, and do not end the process.
class InterruptionScope {
 public:
  InterruptionScope();
  InterruptionScope(const InterruptionScope&) = delete;
  InterruptionScope& operator=(const InterruptionScope&) = delete;
  ~InterruptionScope();

 private:
  static constexpr std::array signals{SIGINT, SIGTERM, SIGHUP};

  std::array<struct sigaction, signals.size()> before_{};
};

bool interrupted();

// Names a child of ours that is waited for without polling, so that an interruption kills it; 0 for none.
void kill_on_interruption(int pid);

}  // namespace lockstep
