#include "lab/cli/shared_arguments.hpp"

#include "oracles/subjects/kinds.hpp"

namespace lockstep::cli {

Argument subject_argument(std::string& subject) {
  return text("--subject", "S", subject,
              fmt::format("The recompiler under test: {} (default: builtin)", subject_forms()));
}

Argument pair_argument(std::vector<std::string>& settings) {
  return texts("--pair", "NAME=old", settings, "Use the old form of one algorithm; may be repeated");
}

Argument device_argument(std::string& device) {
  return text("--device", "TEXT", device, "Part of a Vulkan device's name (default: lavapipe)");
}

Argument seed_argument(std::uint64_t& seed) {
  return number("--seed", 0, unbounded, into(seed), fmt::format("The seed of all that is random (default {})", seed));
}

Argument fuel_argument(std::uint64_t& fuel) {
  return number("--fuel", 1, unbounded, into(fuel),
                fmt::format("Instructions that a wave may run before it counts as endless (default {})", fuel));
}

Argument json_argument(std::string& file) { return output_file("--json", file, "Also write the results as JSON"); }

Argument float_argument(lab::Terms& terms) {
  return {
      .names = "--float",
      .placeholder = "KINDS",
      .help =
          "How floats may differ: exact (default), none, relaxed, or any of nan-payload,zero-sign,denormals,rounding",
      .take = [&terms](const std::string& word) { return terms.set_floats(word); }};
}

Argument deviations_argument(lab::Terms& terms) {
  return {.names = "--deviations",
          .placeholder = "FILE",
          .help = "The subject's known deviations, which are then no findings",
          .take = [&terms](const std::string& word) { return terms.read_deviations(word); }};
}

Argument truth_argument(lab::Terms& terms) {
  return text("--truth", "runner:COMMAND", terms.truth, "Compare with a runner's results (default: the interpreter's)");
}

void add_host_arguments(std::vector<Argument>& arguments, lab::HostOptions& options, bool with_interpreter) {
  std::vector<std::string> hosts{"vulkan", "machine"};
  if (with_interpreter) hosts.insert(hosts.begin(), "interp");
  arguments.push_back(choice("--on", hosts, options.on, fmt::format("Where to run (default {})", options.on)));
  arguments.push_back(number("--subgroup", 4, 64, into(options.subgroup),
                             "The machine's subgroup width: 4, 8, 16, 32 (default) or 64"));
  arguments.push_back(text("--float-profile", "NAME", options.floats,
                           "The machine's floats: ieee (default), lavapipe22, lavapipe26 or nvidia"));
  arguments.push_back(device_argument(options.vulkan.device));
  arguments.push_back(
      duration("--timeout", options.vulkan.time_limit, "The driver's time for one module (default 60s)"));
  arguments.push_back(
      flag("--no-validation-layer", options.vulkan.validation, "Run Vulkan without its validation layer", false));
}

}  // namespace lockstep::cli
