#include "lab/check/options.hpp"

#include "lab/inputs.hpp"

namespace lockstep::lab {

std::string replay_flags(const CheckOptions& options) {
  const CheckOptions defaults;
  std::string flags;
  const auto add = [&](std::string_view flag, const std::string& value, const std::string& fallback) {
    if (value != fallback) flags += fmt::format(" {} {}", flag, shell_quoted(value));
  };
  add("--subject", options.subject, defaults.subject);
  for (const std::string& setting : options.pairs) add("--pair", setting, "");
  add("--target", options.target, defaults.target);
  add("--fuel", std::to_string(options.interpreter.fuel), std::to_string(defaults.interpreter.fuel));
  add("--on", options.host.on, defaults.host.on);
  add("--subgroup", std::to_string(options.host.subgroup), std::to_string(defaults.host.subgroup));
  add("--float-profile", options.host.floats, defaults.host.floats);
  add("--device", options.host.vulkan.device, defaults.host.vulkan.device);
  if (!options.host.vulkan.validation) flags += " --no-validation-layer";
  return flags + options.terms.flags();
}

}  // namespace lockstep::lab
