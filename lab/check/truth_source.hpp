#pragma once

#include <memory>

#include "lab/check/terms.hpp"
#include "oracles/checks/truth.hpp"
#include "oracles/subjects/runner_subject.hpp"

namespace lockstep::lab {

// Where one job gets the truth that its subject is held to, on the user's terms.
class TruthSource {
 public:
  static Result<std::shared_ptr<TruthSource>> open(const Terms& terms);

  [[nodiscard]] Truth truth_of(const ProgramCase& program, const Subject& subject,
                               const interp::Options& options) const;
  // Null if the truth is the interpreter's.
  [[nodiscard]] Runner* runner() const { return runner_.get(); }

 private:
  void ask_runner(const ProgramCase& program, Truth& truth) const;

  std::unique_ptr<Runner> runner_;
  interp::Deviations deviations_;
  interp::Deviations outside_deviations_;  // for a recompiler that did not make the interpreter's choices
};

}  // namespace lockstep::lab
