#include "gpu_exec/process/command.hpp"

#include <charconv>
#include <cstring>

namespace lockstep::process {
namespace {

Result<std::uint64_t> limit_in(const CommandLine& line, const std::string& name, std::uint64_t limit) {
  for (const std::string& setting : line.environment) {
    if (!setting.starts_with(name + "=")) continue;
    std::uint32_t value = 0;
    const char* const end = setting.data() + setting.size();
    if (std::from_chars(setting.data() + name.size() + 1, end, value).ptr != end || value == 0) {
      return bad_input("'{}' needs a whole number above 0", setting);
    }
    limit = value;
  }
  return limit;
}

}  // namespace

Result<Command> parse_limited_command(std::string_view text, Command command) {
  LOCKSTEP_ASSIGN(command.line, parse_command(text));
  LOCKSTEP_ASSIGN(const auto time, limit_in(command.line, "LOCKSTEP_TIMEOUT_MS", command.timeout.count()));
  LOCKSTEP_ASSIGN(const auto memory, limit_in(command.line, "LOCKSTEP_MEMORY_MIB", command.memory_cap >> 20));
  command.timeout = std::chrono::milliseconds(time);
  command.memory_cap = memory << 20;
  return command;
}

std::string describe(const RunResult& result) {
  switch (result.ending) {
    case Ending::Exited: return fmt::format("exited with status {}", result.code);
    case Ending::Signalled: return fmt::format("was killed by signal {} ({})", result.code, strsignal(result.code));
    case Ending::TimedOut: return fmt::format("timed out after {:.1f} s", result.wall_seconds);
    case Ending::OutOfMemory: return fmt::format("ran out of memory at {} MiB", result.peak_bytes >> 20);
    case Ending::NotStarted: return "could not start: " + result.errors;
    case Ending::Flooded: return "flooded its output";
    case Ending::Interrupted: break;
  }
  return "was interrupted";
}

}  // namespace lockstep::process
