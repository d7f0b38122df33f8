#include "lab/compare/side.hpp"

#include <algorithm>
#include <map>

#include <sys/stat.h>

#include "lab/provenance.hpp"
#include "oracles/subjects/replay_tool.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::compare {
namespace {

// Empty for all but regular files.
std::string stamp_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return {};
  return fmt::format("{} {} {}.{}", status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

Result<process::CommandLine> command_line(const SideOptions& options) {
  // A program's path alone needs no quotes.
  const std::string text =
      process::find_program(options.command) ? process::shell_quoted(options.command) : options.command;
  LOCKSTEP_ASSIGN(process::CommandLine line, process::split_command_line(text));
  std::vector<std::string> flags;
  for (const std::string& some : options.flags) {
    LOCKSTEP_ASSIGN(const auto words, process::split_words(some));
    flags.insert(flags.end(), words.begin(), words.end());
  }
  auto place = std::find(line.arguments.begin() + 1, line.arguments.end(), "{flags}");
  if (place != line.arguments.end()) place = line.arguments.erase(place);
  line.arguments.insert(place, flags.begin(), flags.end());

  for (const std::string& setting : options.environment) {
    const std::size_t equals = setting.find('=');
    const std::string name = setting.substr(0, equals);
    const auto parsed = process::split_command_line(name + "=value program");
    if (equals == std::string::npos || !parsed || parsed->environment != std::vector{name + "=value"}) {
      return bad_input("the environment setting '{}' is not NAME=value", setting);
    }
    line.environment.push_back(setting);
  }
  // Parsed as a whole, so that a PATH in the environment counts, and paths among the flags become absolute.
  return process::parse_command(process::to_string(line));
}

// What a run depends on, with files known by their contents.
auto essence(const Side& side) {
  std::map<std::string, std::string> environment;
  for (const std::string& setting : side.line.environment) environment[setting.substr(0, setting.find('='))] = setting;
  std::vector<std::string> words = side.line.arguments;
  for (const HashedFile& file : side.files) std::ranges::replace(words, file.path, file.sha256);
  return std::pair{environment, words};
}

}  // namespace

Result<HashedFile> hash_file(const std::string& path) {
  std::string stamp = stamp_of(path);
  if (stamp.empty()) return bad_input("{}: not a regular file, so it cannot be read again for each run", path);
  LOCKSTEP_ASSIGN(const Bytes bytes, read_file(path));
  return HashedFile{path, lab::sha256_hex(bytes), std::move(stamp)};
}

Status check_unchanged(const HashedFile& file) {
  if (stamp_of(file.path) == file.stamp) return {};
  if (const auto now = hash_file(file.path); now && now->sha256 == file.sha256) return {};
  return environment_error("{}: it changed during the comparison; compare copies that nothing writes to", file.path);
}

Result<Side> make_side(const SideOptions& options, process::Launcher& launcher) {
  Side side{.label = options.label};
  LOCKSTEP_ASSIGN(side.line, command_line(options));
  const bool has_in = process::mentions(side.line, "{in}");
  const bool has_out = process::mentions(side.line, "{out}");
  side.is_replay_tool = !has_in && !has_out && replay_tool::is_replay_tool(side.line, launcher);
  if (!side.is_replay_tool && !(has_in && has_out)) {
    const char* missing = has_in ? "{out}" : has_out ? "{in}" : "{in} and {out}";
    return bad_input(
        "the command lacks {}; write it as 'tool {{in}} -o {{out}}', or give the path of an "
        "agc_shader_replay alone",
        missing);
  }
  if (side.is_replay_tool) {
    const std::vector<std::string> settings = replay_tool::environment();
    side.line.environment.insert(side.line.environment.begin(), settings.begin(), settings.end());
    side.line = replay_tool::command_for(std::move(side.line), "{in}");
  }
  for (const std::string& word : side.line.arguments) {
    if (!side.files.empty() && (!word.starts_with('/') || stamp_of(word).empty())) continue;
    LOCKSTEP_ASSIGN(HashedFile file, hash_file(word));
    side.files.push_back(std::move(file));
  }
  return side;
}

bool same_in_every_way(const Side& a, const Side& b) { return essence(a) == essence(b); }

}  // namespace lockstep::compare
