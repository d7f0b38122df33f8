#include "oracles/subjects/replay_tool.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <cstddef>

#include <unistd.h>

#include "gpu_exec/process/scratch_directory.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::replay_tool {
namespace {

constexpr std::string_view load_error = ": could not load request";
constexpr int usage_status = 2;

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

bool starts_a_line(std::string_view text, const std::string& start) {
  return text.starts_with(start) || contains(text, "\n" + start);
}

bool is_base64(unsigned char letter) { return std::isalnum(letter) != 0 || contains("+/=", std::string(1, letter)); }

// Every request starts with the same letters, but a quotation may have lost its start. A path can be as long, and is
// told apart by its many slashes.
bool is_request_text(std::string_view word) {
  constexpr std::size_t longest_plain_word = 64;
  const auto slashes = static_cast<std::size_t>(std::ranges::count(word, '/'));
  return contains(word, "NVNQQ") || (word.size() > longest_plain_word && (slashes < 4 || word.size() > 255));
}

}  // namespace

std::vector<std::string> environment() {
  std::vector<std::string> settings;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with("APS5_")) settings.emplace_back(*entry);
  }
  std::ranges::sort(settings);
  settings.emplace_back(cache_off);
  return settings;
}

bool is_replay_tool(const process::CommandLine& tool, process::Launcher& launcher) {
  if (contains(file_name(tool.arguments.front()), "shader_replay")) return true;
  const auto directory = process::ScratchDirectory::create();
  if (!directory) return false;
  process::Command bare{.line = tool, .directory = directory->path(), .timeout = std::chrono::seconds(10)};
  std::vector<std::string>& words = bare.line.arguments;
  words.erase(std::ranges::find_if(words, [](const std::string& word) { return word.starts_with('-'); }), words.end());
  const process::RunResult run = launcher.run(bare);
  const std::string usage = run.errors + run.output;
  return run.ending == process::Ending::Exited && run.code == usage_status &&
         (contains(usage, "replay") || contains(usage, input_ending));
}

process::CommandLine command_for(process::CommandLine tool, const std::string& request) {
  // A flag affects only the files after it.
  if (std::ranges::count(tool.arguments, "--spv") == 0) tool.arguments.emplace_back("--spv");
  tool.arguments.push_back(request);
  return tool;
}

std::string output_name(const std::string& request) { return std::string(file_name(request)) + ".spv"; }

std::optional<std::string> unknown_flag(const process::CommandLine& command, std::string_view output) {
  for (const std::string& word : command.arguments) {
    if (word.starts_with('-') && starts_a_line(output, word + std::string(load_error))) return word;
  }
  return std::nullopt;
}

std::optional<std::string_view> failed_phase(std::string_view output) {
  static constexpr std::array<std::string_view, 7> phases{
      "resource analysis", "recompile", "structurization", "prepare", "prepared invocation", "capture", "materialize"};
  for (const std::string_view phase : phases) {
    if (starts_a_line(output, fmt::format("  {} failed:", phase))) return phase;
  }
  if (contains(output, load_error)) return "loading the request";
  if (contains(output, "could not write ")) return "writing the module";
  return std::nullopt;
}

std::string without_request_text(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    const auto length = std::max<std::ptrdiff_t>(std::ranges::find_if_not(text, is_base64) - text.begin(), 1);
    const std::string_view word = text.substr(0, length);
    kept += is_request_text(word) ? "[request text removed]" : word;
    text.remove_prefix(word.size());
  }
  return kept;
}

}  // namespace lockstep::replay_tool
