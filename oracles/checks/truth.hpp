#pragma once

#include <optional>
#include <vector>

#include "oracles/case/program_case.hpp"
#include "oracles/interpreter/deviations.hpp"
#include "oracles/interpreter/interpreter.hpp"
#include "oracles/verdict.hpp"

namespace lockstep {

// What the interpreter made of each input set of a case. Several checks share one.
struct Truth {
  interp::Options options;
  std::vector<interp::Outcome> outcomes;
  interp::Deviations deviations;  // how a subject may differ from them

  // With a runner for the truth, its output stands in the outcomes, and this is what the interpreter left.
  std::vector<Memory> interpreted;
  std::optional<Verdict> withheld;  // why that runner gave no output
};

Truth run_truth(const ProgramCase& program, const interp::Options& options = {});

// Why an outcome that did not finish gives nothing to compare with: inconclusive or unsupported.
Verdict without_answer(const interp::Outcome& outcome);

bool has_expectations(const ProgramCase& program);

// The interpreter against the memory that the case itself expects.
Verdict check_expected(const ProgramCase& program, const Truth& truth);

}  // namespace lockstep
