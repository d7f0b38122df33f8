#include "gpu_exec/device_choice.hpp"

#include "recompiler/support/text.hpp"

namespace lockstep::gpu {
namespace {

std::string number_of(std::size_t index) { return fmt::format("#{}", index + 1); }
std::string label_of(const DeviceInfo& device) { return fmt::format("{}, {}", device.name, device.driver); }

std::string listing(std::span<const DeviceInfo> devices) {
  if (devices.empty()) return "there are no Vulkan devices";
  std::string text = "the devices are:";
  for (std::size_t i = 0; i < devices.size(); ++i) text += fmt::format("\n  {} {}", number_of(i), label_of(devices[i]));
  return text;
}

Result<std::size_t> find_lavapipe(std::span<const DeviceInfo> devices) {
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (devices[i].is_lavapipe) return i;
  }
  return environment_error("lavapipe is missing: {}, or pick a device with --device; {}", install_lavapipe,
                           listing(devices));
}

}  // namespace

Result<std::size_t> choose_device(std::span<const DeviceInfo> devices, std::string_view text) {
  if (text.empty()) return find_lavapipe(devices);
  std::vector<std::size_t> matches;
  for (std::size_t i = 0; i < devices.size(); ++i) {
    if (text == number_of(i)) return i;
    if (lower_case(label_of(devices[i])).find(lower_case(text)) != std::string::npos) matches.push_back(i);
  }
  if (matches.size() == 1) return matches.front();
  return bad_input("--device '{}' {}; {}", text, matches.empty() ? "matches no device" : "is ambiguous",
                   listing(devices));
}

}  // namespace lockstep::gpu
