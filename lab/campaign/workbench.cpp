#include "lab/campaign/workbench.hpp"

#include "fuzz/reduce/isolated_check.hpp"
#include "lab/check/truth_source.hpp"
#include "lab/jobs.hpp"
#include "lab/reduce/noted_check.hpp"
#include "oracles/machine/machine.hpp"

namespace lockstep::lab {

Result<std::shared_ptr<Workbench>> Workbench::open(const CampaignOptions& options, std::shared_ptr<Host> driver) {
  auto workbench = std::make_shared<Workbench>();
  LOCKSTEP_ASSIGN(workbench->head_, open_subject(options.subject));
  if (!options.base.empty()) {
    LOCKSTEP_ASSIGN(workbench->base_, open_subject(options.base));
  }
  LOCKSTEP_ASSIGN(workbench->truths_, TruthSource::open(options.terms));
  workbench->driver_ = std::move(driver);
  return workbench;
}

Bench Workbench::bench(const Setup& setup, Side side) {
  Subject& subject = side == Side::Head ? *head_ : *base_;
  const auto target = setup.target.empty() ? std::nullopt : std::optional{*find_target(setup.target)};
  if (setup.on_driver) return {.subject = subject, .host = *driver_, .target = target, .truths = truths_.get()};
  std::unique_ptr<Host>& host = machines_[{setup.subgroup, setup.floats}];
  if (!host) host = *machine::open_machine({setup.subgroup, *machine::find_float_profile(setup.floats)});
  return {.subject = subject, .host = *host, .target = target, .truths = truths_.get()};
}

Verdict Workbench::judge(const AnyCase& test, const Setup& setup, Side side) {
  Bench tools = bench(setup, side);
  return run_noted_check(test, tools);
}

Verdict Workbench::judge_isolated(const AnyCase& test, const Setup& setup, Side side, const process::Limits& limits) {
  return fuzz::IsolatedCheck{[&](const Bytes&) { return judge(test, setup, side); }, limits}({});
}

process::Limits limits_for(std::chrono::seconds cpu_time) {
  // Drivers and outside subjects have limits of their own, and the machine may be busy.
  return {std::chrono::minutes{10}, cpu_time, job_memory_bytes};
}

Result<process::Reply> in_child(const std::function<Bytes()>& work, const process::Limits& limits) {
  LOCKSTEP_ASSIGN(const auto child, process::Child::start([&](const process::Channel& channel) {
                    while (channel.receive() && channel.send(work())) {
                    }
                  }));
  return child->ask({}, limits);
}

FindingNote& note_of(AnyCase& test) {
  std::optional<FindingNote>& note = finding_of(test);
  return note ? *note : note.emplace();
}

}  // namespace lockstep::lab
