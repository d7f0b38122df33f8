#include "gpu_exec/process/command.hpp"

#include <cstring>

#include "recompiler/support/text.hpp"

namespace lockstep::process {
namespace {

Result<std::uint64_t> limit_in(const CommandLine& line, const std::string& name, std::uint64_t limit) {
  for (const std::string& setting : line.environment) {
    if (!setting.starts_with(name + "=")) continue;
    limit = number_from<std::uint32_t>(setting.substr(name.size() + 1)).value_or(0);
    if (limit == 0) return bad_input("'{}' needs a whole number above 0", setting);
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
