#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "gpu_exec/process/command_line.hpp"

namespace lockstep::process {

// Leaves room for a baseline that needs 9 GiB.
constexpr std::uint64_t default_memory_cap = 12ULL << 30;

struct Command {
  CommandLine line;                           // from parse_command, so that the program is a path
  std::string directory;                      // empty: ours
  std::chrono::milliseconds timeout{60'000};  // by the wall clock; zero: none
  // Resident memory of the command and its descendants together; zero: no cap.
  std::uint64_t memory_cap = default_memory_cap;
  std::uint64_t capture_bytes = 16 << 10;  // of each stream; from a longer one, the start and the end are kept
  std::uint64_t output_cap = 0;            // of both streams together; zero: no cap
};

// parse_command(), with LOCKSTEP_TIMEOUT_MS and LOCKSTEP_MEMORY_MIB in place of those limits of `command`. They stand
// in the line, as NAME=value, so that every replay of a finding has them too.
Result<Command> parse_limited_command(std::string_view text, Command command = {});

enum class Ending : std::uint8_t {
  Exited,
  Signalled,
  TimedOut,
  OutOfMemory,
  NotStarted,   // `errors` says why
  Interrupted,  // we gave up on it, so this says nothing about the command
  Flooded,      // it passed its output_cap
};

struct RunResult {
  Ending ending = Ending::NotStarted;
  int code = 0;            // the exit status, or the signal
  double cpu_seconds = 0;  // user and system, descendants included
  double wall_seconds = 0;
  std::uint64_t peak_bytes = 0;  // resident, of its largest process; none of it is ours
  std::string output;
  std::string errors;

  [[nodiscard]] bool succeeded() const { return ending == Ending::Exited && code == 0; }
};

// "exited with status 3", "was killed by signal 11 (Segmentation fault)" ... It never quotes what the command printed.
std::string describe(const RunResult& result);

}  // namespace lockstep::process
