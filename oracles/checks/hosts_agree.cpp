#include "oracles/checks/hosts_agree.hpp"

#include <algorithm>

#include "oracles/checks/loop_cap.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep {
namespace {

using Outputs = std::vector<spirv::Buffers>;

// What it means that a run gave no result, where that can be blamed on nobody.
Verdict without_result(const RunResult& run, const Host& host) {
  const std::string reason = host.name() + ": " + run.reason;
  const bool refused = run.status == RunStatus::Unsupported || run.status == RunStatus::Rejected;
  return refused ? Verdict::unsupported(reason) : Verdict::inconclusive(reason);
}

std::optional<std::string> first_difference(const Outputs& left, std::string_view left_name, const Outputs& right,
                                            std::string_view right_name) {
  for (std::size_t input = 0; input < left.size(); ++input) {
    for (std::size_t buffer = 0; buffer < left[input].size(); ++buffer) {
      if (left[input][buffer] == right[input][buffer]) continue;
      const Words ours = to_words(left[input][buffer]);
      const Words theirs = to_words(right[input][buffer]);
      const auto [one, other] = std::ranges::mismatch(ours, theirs);
      return fmt::format("input     set {} of {}\nlocation  buffer {} + 0x{:x}\n{:9} 0x{:08x}\n{:9} 0x{:08x}",
                         input + 1, left.size(), buffer, 4 * (one - ours.begin()), left_name, *one, right_name, *other);
    }
  }
  return std::nullopt;
}

Verdict agreement(const Outputs& inputs, const Outputs& outputs) {
  return inputs == outputs ? Verdict::inconclusive("the module changes no byte that could be compared")
                           : Verdict::agree();
}

Verdict capped(const Host& host) {
  return Verdict::inconclusive(
      fmt::format("{} silently leaves loops after {} iterations, and this run could reach that", host.name(),
                  host.loop_cap().value_or(0)));
}

std::string_view float_profile_name(const gpu::DeviceProfile& driver) {
  if (!driver.keeps_nan_payload) return "nvidia";
  if (!driver.fuses_fma32) return "lavapipe22";
  return driver.keeps_denormals32 ? "ieee" : "lavapipe26";
}

}  // namespace

Result<machine::MachineOptions> machine_options_for(const gpu::DeviceProfile& driver) {
  LOCKSTEP_ASSIGN(const machine::FloatProfile profile, machine::find_float_profile(float_profile_name(driver)));
  return machine::MachineOptions{.subgroup_size = driver.subgroup_size, .profile = profile};
}

Verdict check_hosts_agree(const ModuleCase& test, Host& machine, Host& driver) {
  // A driver may do anything with an invalid module.
  if (const Status valid = spirv::validate(test.module); !valid) return Verdict::unsupported(valid.error().message);
  const Outputs inputs = initial_buffers(test);
  const RunResult ours = machine.run(test.module, test.interface, inputs);
  if (ours.status != RunStatus::Finished) return without_result(ours, machine);
  const RunResult theirs = driver.run(test.module, test.interface, inputs);
  if (theirs.status != RunStatus::Finished) return without_result(theirs, driver);

  const auto difference = first_difference(ours.outputs, "machine", theirs.outputs, "driver");
  if (!difference) return agreement(inputs, ours.outputs);
  if (loop_cap_in_reach(driver, test.module, ours.loop_turns)) return capped(driver);
  return Verdict::mismatch("hosts-differ",
                           fmt::format("the machine and {} leave different bytes\n{}", driver.name(), *difference));
}

Verdict check_same_results(const Words& a, const Words& b, const spirv::Interface& interface, const Outputs& inputs,
                           Host& host, std::optional<std::uint64_t> loop_turns) {
  if (const Status valid = spirv::validate(a); !valid) return Verdict::unsupported(valid.error().message);
  if (const Status valid = spirv::validate(b); !valid) {
    return Verdict::mismatch("invalid-module", "only the second module is " + valid.error().message);
  }
  if (loop_cap_in_reach(host, a, loop_turns) || loop_cap_in_reach(host, b, loop_turns)) return capped(host);
  const RunResult first = host.run(a, interface, inputs);
  if (first.status != RunStatus::Finished) return without_result(first, host);
  const RunResult second = host.run(b, interface, inputs);
  if (second.status == RunStatus::Undefined) {
    return Verdict::mismatch("undefined-behaviour", "only the second module is undefined: " + second.reason);
  }
  if (second.status == RunStatus::Rejected) {
    return Verdict::mismatch("rejected-module", "only the second module is rejected: " + second.reason);
  }
  if (second.status != RunStatus::Finished) return without_result(second, host);

  const auto difference = first_difference(first.outputs, "first", second.outputs, "second");
  if (!difference) return agreement(inputs, first.outputs);
  return Verdict::mismatch("modules-differ", "the two modules leave different bytes\n" + *difference);
}

}  // namespace lockstep
