#include "lab/controls/control.hpp"

#include <algorithm>

#include "fuzz/reduce/isolated_check.hpp"
#include "gpu_exec/process/message.hpp"
#include "lab/campaign/orders.hpp"
#include "lab/provenance.hpp"

namespace lockstep::lab {
namespace {

void with_fields(auto& control, auto use) {
  use(control.id, control.caught, control.cpu_seconds, control.cases, control.not_green, control.check, control.kind,
      control.case_name, control.case_file, control.replay_flags, control.reduced, control.signature,
      control.instructions);
}

// A campaign's job for one subject.
class Searcher {
 public:
  Searcher(const Mix& mix, Workbench& workbench) : mix_(mix), workbench_(workbench) {}

  Result<Answer> search(std::uint64_t number) {
    if (!child_ || !child_->running()) {
      LOCKSTEP_ASSIGN(child_, process::Child::start([this](const process::Channel& channel) { serve(channel); }));
    }
    const MixTask task = mix_.task(number);
    const process::Reply reply =
        child_->ask(pack(Order{Order::Kind::Search, number}), limits_for(task.source.cpu_limit));
    if (reply.outcome == process::Outcome::Answered) return unpack_answer(reply.message);
    return Answer{{{task.source.batch.row, fuzz::lost_check(reply)}}};
  }

  // The child's time then shows in cpu_seconds().
  void stop() { child_.reset(); }

 private:
  void serve(const process::Channel& channel) {
    for (auto order = channel.receive(); order; order = channel.receive()) {
      if (!channel.send(carry_out(*order, mix_, "", workbench_))) return;
    }
  }

  const Mix& mix_;
  Workbench& workbench_;
  std::unique_ptr<process::Child> child_;
};

// The check that was red agrees, and no other is red.
bool is_green(const std::vector<Judgement>& judgements, const std::string& check) {
  const auto agrees = [&](const Judgement& each) { return each.row == check && each.verdict.agrees(); };
  const auto is_red = [](const Judgement& each) { return each.verdict.is_mismatch(); };
  return std::ranges::any_of(judgements, agrees) && std::ranges::none_of(judgements, is_red);
}

void describe(Examined examined, Control& control) {
  if (examined.finding.file.ends_with(".toml")) control.case_file = std::move(examined.contents);
  control.replay_flags = examined.finding.replay_flags;
  control.reduced = examined.finding.reduced;
  control.signature = examined.finding.signature;
  control.instructions = examined.finding.instructions;
}

}  // namespace

Result<Control> run_control(const std::string& id, const Mix& mix, std::chrono::duration<double> cpu_time,
                            std::chrono::milliseconds reduction_time) {
  const double start = cpu_seconds();
  const std::string subject = "fault:" + id;
  LOCKSTEP_ASSIGN(const auto faulty, Workbench::open({.subject = subject}, nullptr));
  LOCKSTEP_ASSIGN(const auto sound, Workbench::open({}, nullptr));
  Searcher with_fault{mix, *faulty};
  Control control{.id = id};
  double in_living_child = 0;
  for (std::uint64_t number = 0; cpu_seconds() - start + in_living_child < cpu_time.count(); ++number) {
    const MixTask task = mix.task(number);
    if (task.setup.on_driver) continue;
    ++control.cases;
    LOCKSTEP_ASSIGN(const Answer red, with_fault.search(number));
    in_living_child += red.cpu_seconds;
    const std::optional<Failure> failure = failure_in(red.judgements, task);
    if (!failure) continue;

    with_fault.stop();
    in_living_child = 0;
    LOCKSTEP_ASSIGN(const Answer green, Searcher{mix, *sound}.search(number));
    if (!is_green(green.judgements, failure->judgement.row)) {
      ++control.not_green;
      continue;
    }
    control.caught = true;
    control.cpu_seconds = cpu_seconds() - start;
    control.check = failure->judgement.row;
    control.kind = failure->judgement.verdict.signature;
    control.case_name = task.source.batch.name(task.index);
    describe(unexamined(*failure, subject, "not reduced"), control);
    if (reduction_time.count() == 0) return control;

    // With a base, the reducer keeps only those cases that the sound recompiler does not fail in the same way.
    LOCKSTEP_ASSIGN(const auto both, Workbench::open({.subject = subject, .base = "builtin"}, nullptr));
    const Bytes order = pack(Order{Order::Kind::Examine, number, reduction_time, red.judgements});
    if (auto examined = unpack_answer(carry_out(order, mix, "", *both)).examined)
      describe(std::move(*examined), control);
    return control;
  }
  with_fault.stop();
  control.cpu_seconds = cpu_seconds() - start;
  return control;
}

Bytes pack(const Control& control) {
  process::MessageWriter writer;
  with_fields(control, [&](const auto&... fields) { writer.put(fields...); });
  return writer.take();
}

Control unpack_control(const Bytes& bytes) {
  Control control;
  with_fields(control, [&](auto&... fields) { process::MessageReader{bytes}.get(fields...); });
  return control;
}

}  // namespace lockstep::lab
