#include "lab/check/open_bench.hpp"

#include "fuzz/pairs/pair.hpp"
#include "lab/check/truth_source.hpp"
#include "oracles/checks/hosts_agree.hpp"
#include "oracles/subjects/replay_subject.hpp"

namespace lockstep::lab {
namespace {

// Opens the driver only if the job's own host is not that already.
Result<HostPair> open_both_hosts(const std::shared_ptr<Host>& own, const HostOptions& options) {
  std::shared_ptr<gpu::VulkanHost> driver = std::dynamic_pointer_cast<gpu::VulkanHost>(own);
  if (!driver) {
    LOCKSTEP_ASSIGN(driver, gpu::open_vulkan(options.vulkan));
  }
  LOCKSTEP_ASSIGN(const machine::MachineOptions alike, machine_options_for(driver->profile()));
  LOCKSTEP_ASSIGN(std::shared_ptr<Host> machine, machine::open_machine(alike));
  return HostPair{std::move(machine), std::move(driver)};
}

}  // namespace

Result<OpenBench> open_bench(const CheckOptions& options, bool with_both_hosts) {
  OpenBench opened{.interpreter = options.interpreter};
  CompileOptions base;
  LOCKSTEP_TRY(fuzz::apply_pair_settings(options.pairs, base));
  LOCKSTEP_ASSIGN(opened.subject, open_subject(options.subject, base));
  LOCKSTEP_ASSIGN(opened.truths, TruthSource::open(options.terms));
  if (!options.target.empty()) {
    LOCKSTEP_ASSIGN(opened.target, find_target(options.target));
  }
  // Nothing of a replay tool is run, and a runner brings its own driver.
  const bool needs_no_host = is_replay(options.subject) || is_runner(options.subject);
  LOCKSTEP_ASSIGN(opened.host, open_host(needs_no_host ? HostOptions{.on = "machine"} : options.host));
  if (with_both_hosts) {
    LOCKSTEP_ASSIGN(opened.both, open_both_hosts(opened.host, options.host));
  }
  return opened;
}

}  // namespace lockstep::lab
