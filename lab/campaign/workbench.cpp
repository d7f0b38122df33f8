#include "lab/campaign/workbench.hpp"

#include "fuzz/reduce/isolated_check.hpp"
#include "lab/check/cost_batches.hpp"
#include "lab/check/out_of_memory_batches.hpp"
#include "lab/check/pair_batches.hpp"
#include "lab/check/program_batches.hpp"
#include "lab/jobs.hpp"
#include "oracles/checks/compiles.hpp"
#include "oracles/checks/execution.hpp"
#include "oracles/machine/machine.hpp"

namespace lockstep::lab {
namespace {

// Without the listing and the case file that a batch makes for each mismatch, which a reduction has no use for.
Verdict judge_execution(const ProgramCase& program, const FindingNote& note, Bench& bench) {
  const Result<Target> target = target_for(program, bench);
  if (!target) return Verdict::unsupported(target.error().message);
  const bool validate = note.signature == "invalid-module" || !bench.subject.options();
  return check_execution(program, run_truth(program, bench.interpreter), bench.subject, bench.host,
                         {*target, validate});
}

}  // namespace

Result<std::shared_ptr<Workbench>> Workbench::open(const CampaignOptions& options, std::shared_ptr<Host> driver) {
  auto workbench = std::make_shared<Workbench>();
  LOCKSTEP_ASSIGN(workbench->head_, open_subject(options.subject));
  if (!options.base.empty()) {
    LOCKSTEP_ASSIGN(workbench->base_, open_subject(options.base));
  }
  workbench->driver_ = std::move(driver);
  return workbench;
}

Bench Workbench::bench(const Setup& setup, Side side) {
  Subject& subject = side == Side::Head ? *head_ : *base_;
  const auto target = setup.target.empty() ? std::nullopt : std::optional{*find_target(setup.target)};
  if (setup.on_driver) return {subject, *driver_, target};
  std::unique_ptr<Host>& host = machines_[{setup.subgroup, setup.floats}];
  if (!host) host = *machine::open_machine({setup.subgroup, *machine::find_float_profile(setup.floats)});
  return {subject, *host, target};
}

Verdict Workbench::judge(const AnyCase& test, const Setup& setup, Side side) {
  Bench tools = bench(setup, side);
  const FindingNote note = std::visit([](const auto& each) { return each.finding.value_or(FindingNote{}); }, test);
  const auto* const program = std::get_if<ProgramCase>(&test);
  if (program != nullptr && note.check == "execution") return judge_execution(*program, note, tools);

  if (program != nullptr && note.check == compiles_check) {
    const Result<Target> target = target_for(*program, tools);
    if (!target) return Verdict::unsupported(target.error().message);
    return check_compiles(program->shader, tools.subject, *target).verdict;
  }
  std::optional<Batch> batch = stored_out_of_memory_case("", test);
  if (!batch) batch = stored_cost_case("", test);
  if (!batch) batch = stored_pair_case("", test);
  if (!batch && program != nullptr) batch = stored_programs("given", {""}, {*program});
  for (Judgement& judgement : batch ? batch->judge(0, tools) : std::vector<Judgement>{}) {
    if (judgement.row.find(note.check) != std::string::npos) return std::move(judgement.verdict);
  }
  return Verdict::unsupported("the check does not apply to this subject");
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
  return std::visit([](auto& each) -> FindingNote& { return each.finding ? *each.finding : each.finding.emplace(); },
                    test);
}

}  // namespace lockstep::lab
