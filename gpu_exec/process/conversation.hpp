#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "gpu_exec/process/launcher.hpp"
#include "gpu_exec/process/time_limit.hpp"

namespace lockstep::process {

// A program that stays running and talks on its standard input and output, supervised as by a Launcher. The command's
// timeout holds for each call here, and not for its whole life. When a call fails, end() says why.
class Conversation {
 public:
  static Result<std::unique_ptr<Conversation>> start(Command command, Launcher::Interrupted interrupted = {});

  void set_timeout(std::chrono::milliseconds timeout) { timeout_ = timeout; }

  [[nodiscard]] bool write(std::string_view bytes);
  // Without its line end. A line longer than `most_bytes` is a failure, and so is one that never ends.
  [[nodiscard]] std::optional<std::string> read_line(std::size_t most_bytes = 64 << 20);
  [[nodiscard]] std::optional<std::string> read(std::size_t bytes);

  // Closes the program's input, gives it a moment to leave, and kills it otherwise (TimedOut). Call it once.
  // `output` holds the start of what was not read.
  RunResult end();

 private:
  Conversation(FileDescriptor socket, const Command& command, Launcher::Interrupted interrupted);

  bool wait(short events, TimeLimit& limit);
  bool receive_more(TimeLimit& limit);
  std::string take(std::size_t bytes);

  FileDescriptor socket_;
  Launcher launcher_;
  std::chrono::milliseconds timeout_;
  std::uint64_t capture_bytes_;
  Launcher::Interrupted interrupted_;
  std::string received_;
  std::size_t taken_ = 0;  // of received_
  bool timed_out_ = false;
};

}  // namespace lockstep::process
