#include "lab/check/truth_source.hpp"

#include "lab/check/batch.hpp"

namespace lockstep::lab {

Result<std::shared_ptr<TruthSource>> TruthSource::open(const Terms& terms) {
  auto source = std::make_shared<TruthSource>();
  if (is_runner(terms.truth)) {
    LOCKSTEP_ASSIGN(source->runner_, Runner::open(terms.truth.substr(runner_prefix.size()), Runner::Role::Hardware));
  } else if (!terms.truth.empty()) {
    return bad_input("unknown truth '{}'; use runner:COMMAND", terms.truth);
  }
  source->deviations_ = source->outside_deviations_ = terms.deviations();
  source->outside_deviations_.allow_everywhere(interp::Unpinned);
  return source;
}

Truth TruthSource::truth_of(const ProgramCase& program, const Subject& subject, const interp::Options& options) const {
  Truth truth = run_truth(program, options);
  truth.deviations = subject.options() && !runner_ ? deviations_ : outside_deviations_;
  if (runner_) ask_runner(program, truth);
  return truth;
}

// Only about inputs on which the interpreter has ended: a GPU may never come back from the others.
void TruthSource::ask_runner(const ProgramCase& program, Truth& truth) const {
  for (std::size_t input = 0; input < program.inputs.size(); ++input) {
    interp::Outcome& outcome = truth.outcomes[input];
    truth.interpreted.push_back(outcome.memory);
    if (outcome.ending != interp::Ending::Finished) continue;
    const Memory before = initial_memory(program.shader, program.inputs[input]);
    RunnerResult result = runner_->execute(program.shader, before, outcome.control_steps);
    if (const std::optional<Verdict>& failure = result.failure) {
      const std::string reason = "no truth from the runner: " + failure->explanation;
      const bool is_unsupported = failure->kind == Verdict::Kind::Unsupported;
      truth.withheld = is_unsupported ? Verdict::unsupported(reason) : Verdict::inconclusive(reason);
      return;
    }
    outcome.memory = std::move(result.memory);
  }
}

Truth Bench::truth_of(const ProgramCase& program) const {
  return truths != nullptr ? truths->truth_of(program, subject, interpreter) : run_truth(program, interpreter);
}

}  // namespace lockstep::lab
