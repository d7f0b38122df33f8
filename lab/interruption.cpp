#include "lab/interruption.hpp"

#include <atomic>

namespace lockstep {
namespace {

std::atomic<bool> asked_to_stop = false;
std::atomic<int> child_to_kill = 0;

void stop(int /*signal*/) {
  asked_to_stop = true;
  if (const int pid = child_to_kill.exchange(0); pid != 0) kill(pid, SIGKILL);
}

}  // namespace

InterruptionScope::InterruptionScope() {
  struct sigaction action{};
  action.sa_handler = stop;
  action.sa_flags = SA_RESTART;
  for (std::size_t i = 0; i < signals.size(); ++i) {
    sigaction(signals[i], nullptr, &before_[i]);
    const bool under_nohup = signals[i] == SIGHUP && before_[i].sa_handler == SIG_IGN;
    if (!under_nohup) sigaction(signals[i], &action, nullptr);
  }
}

InterruptionScope::~InterruptionScope() {
  for (std::size_t i = 0; i < signals.size(); ++i) sigaction(signals[i], &before_[i], nullptr);
  asked_to_stop = false;
}

bool interrupted() { return asked_to_stop; }

void kill_on_interruption(int pid) {
  child_to_kill = pid;
  if (asked_to_stop) stop(0);
}

}  // namespace lockstep
