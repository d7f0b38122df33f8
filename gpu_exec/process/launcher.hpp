#pragma once

#include <functional>
#include <optional>

#include "gpu_exec/process/channel.hpp"
#include "gpu_exec/process/command.hpp"

namespace lockstep::process {

// Runs outside programs, one at a time, from a small supervising process that it starts on first use. When a run
// ends, or we do (even by SIGKILL), every process that the command started is killed. Ctrl-C does not reach the
// command: what it means is for the caller to decide. Keep one launcher for many runs, and one for each thread or fork.
class Launcher {
 public:
  // Asked after each signal and several times a second; true ends the run as Interrupted.
  using Interrupted = std::function<bool()>;

  // The commands' CPU time joins getrusage(RUSAGE_CHILDREN) only when the launcher is destroyed.
  Launcher() = default;
  Launcher(const Launcher&) = delete;
  Launcher& operator=(const Launcher&) = delete;
  ~Launcher() { stop(); }

  // The command's standard input is empty.
  RunResult run(const Command& command, const Interrupted& interrupted = {});

 private:
  friend class Conversation;

  // `talk`, unless negative, becomes the command's standard input and output.
  Status begin(const Command& command, int talk = -1);
  RunResult finish(const Interrupted& interrupted);
  Status start_supervisor(int talk);
  void stop();

  std::optional<Channel> channel_;
  int socket_ = -1;  // the channel's
  int supervisor_ = 0;
  int owner_ = 0;  // the process that started the supervisor
};

}  // namespace lockstep::process
