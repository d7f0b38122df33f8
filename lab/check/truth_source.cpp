#include "lab/check/truth_source.hpp"

#include "lab/check/batch.hpp"

namespace lockstep::lab {

Result<std::shared_ptr<TruthSource>> TruthSource::open(const Terms& terms) {
  if (!terms.truth.empty()) return bad_input("unknown truth '{}'", terms.truth);
  auto source = std::make_shared<TruthSource>();
  source->deviations_ = source->outside_deviations_ = terms.deviations();
  source->outside_deviations_.allow_everywhere(interp::Unpinned);
  return source;
}

Truth TruthSource::truth_of(const ProgramCase& program, const Subject& subject, const interp::Options& options) const {
  Truth truth = run_truth(program, options);
  truth.deviations = subject.options() ? deviations_ : outside_deviations_;
  return truth;
}

Truth Bench::truth_of(const ProgramCase& program) const {
  return truths != nullptr ? truths->truth_of(program, subject, interpreter) : run_truth(program, interpreter);
}

}  // namespace lockstep::lab
