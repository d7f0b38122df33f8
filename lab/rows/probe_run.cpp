#include "lab/rows/probe_run.hpp"

#include "lab/replay/replay_check.hpp"
#include "lab/rows/buffer_wrapper.hpp"
#include "oracles/case/probe.hpp"
#include "oracles/checks/execute.hpp"
#include "oracles/checks/truth.hpp"
#include "oracles/subjects/adapter_subject.hpp"
#include "oracles/subjects/runner_subject.hpp"

namespace lockstep::lab {

Result<ProbeRunner> ProbeRunner::open(const ProbeOptions& options) {
  if (is_replay(options.subject)) {
    return bad_input("a replay tool only compiles and runs nothing, so it has no rows; use runner:COMMAND for those");
  }
  ProbeRunner runner;
  runner.interpreter_ = options.interpreter;
  LOCKSTEP_ASSIGN(runner.subject_, open_subject(options.subject));
  if (is_runner(options.subject)) {
    LOCKSTEP_ASSIGN(runner.host_, open_host({.on = "machine"}));  // which it will not use
  } else if (options.host.on != "interp") {
    LOCKSTEP_ASSIGN(runner.host_, open_host(options.host));
  } else if (options.subject != "builtin") {
    return bad_input("the interpreter runs no subject; to run '{}', choose a host with --on", options.subject);
  }
  return runner;
}

std::string ProbeRunner::name() const {
  if (is_runner(subject_->name())) return "runner";
  return host_ ? host_->name() : "interpreter";
}

ProbeOutput ProbeRunner::run(const ProgramCase& probe) {
  // The interpreter goes first on every host: it sees an endless loop that a driver would cut short in silence.
  interp::Outcome truth = interp::run(probe.shader, initial_memory(probe.shader, probe.inputs.front()), interpreter_);
  if (truth.ending != interp::Ending::Finished) return {without_answer(truth)};
  if (!host_) {
    return {Verdict::agree(), to_words(truth.memory[probe_output_region]), std::move(truth.open[probe_output_region])};
  }
  ProbeOutput output = run_recompiled(probe, truth);
  const bool may_be_the_wrapper =
      output.verdict.kind == Verdict::Kind::Unsupported && subject_->name().starts_with(adapter_prefix);
  if (!may_be_the_wrapper) return output;
  const std::optional<ProgramCase> other = in_buffer_wrapper(probe);
  return other && gives_the_same(*other, truth) ? run_recompiled(*other, truth) : output;
}

bool ProbeRunner::gives_the_same(const ProgramCase& probe, const interp::Outcome& truth) const {
  const interp::Outcome own =
      interp::run(probe.shader, initial_memory(probe.shader, probe.inputs.front()), interpreter_);
  return own.ending == interp::Ending::Finished && own.memory == truth.memory && own.open == truth.open;
}

ProbeOutput ProbeRunner::run_recompiled(const ProgramCase& probe, const interp::Outcome& truth) {
  const Execution execution = compile_and_execute(probe.shader, {initial_memory(probe.shader, probe.inputs.front())},
                                                  truth.control_steps, *subject_, *host_);
  if (execution.failure) return {*execution.failure};
  return {Verdict::agree(), to_words(execution.memories.front()[probe_output_region]), truth.open[probe_output_region]};
}

}  // namespace lockstep::lab
