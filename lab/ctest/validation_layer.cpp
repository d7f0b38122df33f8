#include "lab/ctest/validation_layer.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>

#include "oracles/subjects/replay_tool.hpp"
#include "recompiler/support/files.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::ctest {
namespace {

constexpr std::string_view layer_name = "VK_LAYER_KHRONOS_validation";
constexpr std::size_t longest_vuid = 160;
// Vulkan has some tens of thousands; more are a flood.
constexpr std::size_t most_vuids = 10'000;

// Named outright, the log is written even where the program listens to the layer itself, and keeps quiet.
constexpr std::string_view settings = R"(khronos_validation.debug_action = VK_DBG_LAYER_ACTION_LOG_MSG
khronos_validation.log_filename = stdout
khronos_validation.report_flags = error
khronos_validation.disables = VK_VALIDATION_FEATURE_DISABLE_SHADER_VALIDATION_CACHE_EXT
)";

// Such as "INFO | LAYER:  ...", which newer loaders put behind "[Vulkan Loader] ".
bool is_from_loader(std::string_view line) {
  if (line.starts_with("[Vulkan Loader] ")) return true;
  const std::string_view head = line.substr(0, line.find(':'));
  return head.size() < line.size() && contains(head, "LAYER") &&
         head.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ |") == std::string_view::npos;
}

void note_line(std::string_view line, LayerEvidence& evidence) {
  evidence.loaded |= contains(line, "Insert instance layer") && contains(line, layer_name);
  constexpr std::string_view before = "Using \"";
  const std::size_t end = line.find("\" with driver");
  const std::size_t start = line.find(before);
  if (end == std::string_view::npos || start >= end) return;
  evidence.devices.emplace(line.substr(start + before.size(), end - start - before.size()));
}

void note_vuids(std::string_view text, std::set<std::string>& vuids) {
  const auto is_part = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == ':';
  };
  constexpr std::string_view prefix = "VUID-";
  for (auto at = text.find(prefix); at != std::string_view::npos && vuids.size() < most_vuids;
       at = text.find(prefix, at + 1)) {
    std::string_view name = text.substr(at, longest_vuid);
    name = name.substr(0, static_cast<std::size_t>(std::ranges::find_if_not(name, is_part) - name.begin()));
    name = name.substr(0, name.find_last_not_of(":-") + 1);
    if (name.size() > prefix.size()) vuids.emplace(name);
  }
}

}  // namespace

Result<std::vector<std::string>> layer_environment(const std::string& folder) {
  const std::string file = folder + "/vk_layer_settings.txt";
  LOCKSTEP_TRY(write_text_file(file, settings));
  const char* const given = std::getenv("VK_INSTANCE_LAYERS");
  std::string layers = given != nullptr ? given : "";
  if (!contains(layers, layer_name)) layers += fmt::format("{}{}", layers.empty() ? "" : ":", layer_name);
  return std::vector<std::string>{"VK_INSTANCE_LAYERS=" + layers,   "VK_LAYER_SETTINGS_PATH=" + file,
                                  "VK_LOADER_DEBUG=layer",          std::string(replay_tool::cache_off),
                                  "MESA_SHADER_CACHE_DISABLE=true", "__GL_SHADER_DISK_CACHE=0"};
}

void LayerEvidence::operator+=(const LayerEvidence& more) {
  used_vulkan |= more.used_vulkan;
  loaded |= more.loaded;
  devices.insert(more.devices.begin(), more.devices.end());
  vuids.insert(more.vuids.begin(), more.vuids.end());
}

LayerEvidence take_evidence(std::string& output) {
  LayerEvidence evidence;
  note_vuids(output, evidence.vuids);
  std::string kept;
  for (std::string_view rest = output; !rest.empty();) {
    const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
    rest.remove_prefix(line.size());
    note_line(line, evidence);
    if (is_from_loader(line)) {
      evidence.used_vulkan = true;
    } else {
      kept += line;
    }
  }
  output = std::move(kept);
  return evidence;
}

}  // namespace lockstep::ctest
