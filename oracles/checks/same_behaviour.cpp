#include "oracles/checks/same_behaviour.hpp"

#include <algorithm>

#include "oracles/checks/hosts_agree.hpp"
#include "oracles/checks/loop_cap.hpp"
#include "recompiler/spirv/descriptors.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep {
namespace {

// A driver that silently leaves loops can be trusted only once the machine has counted the turns.
std::optional<std::uint64_t> loop_turns(const ModuleCase& test, const Words& changed, const Host& host) {
  if (!loop_cap_in_reach(host, test.module, std::nullopt) && !loop_cap_in_reach(host, changed, std::nullopt)) return 0;
  machine::MachineOptions options;
  if (test.interface.subgroup_size != 0) options.subgroup_size = test.interface.subgroup_size;
  const auto counter = machine::open_machine(options);
  if (!counter) return std::nullopt;
  std::uint64_t most = 0;
  for (const Words* module : {&test.module, &changed}) {
    const RunResult run = (*counter)->run(*module, test.interface, initial_buffers(test));
    if (run.status != RunStatus::Finished || !run.loop_turns) return std::nullopt;
    most = std::max(most, *run.loop_turns);
  }
  return most;
}

// A module that comes without buffers has nothing to be run on.
Verdict check_results(const ModuleCase& test, const Words& changed, Host& host) {
  if (!test.buffer_sizes.empty()) {
    return check_same_results(test.module, changed, test.interface, initial_buffers(test), host,
                              loop_turns(test, changed, host));
  }
  const auto client = spirv::validate(test.module) ? spirv::ValidFor::Vulkan : spirv::ValidFor::AnyClient;
  const Status valid = spirv::validate(changed, client);
  if (valid) return Verdict::agree();
  if (!spirv::validate(test.module, client)) return Verdict::unsupported("the module was invalid before the change");
  return Verdict::mismatch("invalid-module", valid.error().message);
}

}  // namespace

Verdict check_same_behaviour(const ModuleCase& test, const Words& changed, Host& host) {
  const auto before = spirv::Module::parse(test.module);
  if (!before) return Verdict::unsupported(before.error().message);
  const auto after = spirv::Module::parse(changed);
  if (!after) return Verdict::mismatch("invalid-module", "the changed module is malformed: " + after.error().message);

  const auto changes = spirv::interface_changes(descriptor_interface(*before), descriptor_interface(*after));
  Verdict verdict = std::ranges::any_of(changes, &spirv::DescriptorChange::widens)
                        ? Verdict::mismatch("interface-widened", "the changed module needs more descriptors")
                        : check_results(test, changed, host);
  for (const spirv::DescriptorChange& change : changes) {
    verdict.explanation += fmt::format("{}interface {}", verdict.explanation.empty() ? "" : "\n", change.text);
  }
  return verdict;
}

}  // namespace lockstep
