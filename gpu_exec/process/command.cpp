#include "gpu_exec/process/command.hpp"

#include <cstring>

namespace lockstep::process {

std::string describe(const RunResult& result) {
  switch (result.ending) {
    case Ending::Exited: return fmt::format("exited with status {}", result.code);
    case Ending::Signalled: return fmt::format("was killed by signal {} ({})", result.code, strsignal(result.code));
    case Ending::TimedOut: return fmt::format("timed out after {:.1f} s", result.wall_seconds);
    case Ending::OutOfMemory: return fmt::format("ran out of memory at {} MiB", result.peak_bytes >> 20);
    case Ending::NotStarted: return "could not start: " + result.errors;
    case Ending::Interrupted: break;
  }
  return "was interrupted";
}

}  // namespace lockstep::process
