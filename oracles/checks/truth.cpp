#include "oracles/checks/truth.hpp"

#include <algorithm>
#include <optional>

#include "oracles/checks/difference.hpp"

namespace lockstep {

Truth run_truth(const ProgramCase& program, const interp::Options& options) {
  Truth truth{.options = options};
  for (const InputSet& input : program.inputs) {
    truth.outcomes.push_back(interp::run(program.shader, initial_memory(program.shader, input), options));
  }
  return truth;
}

Verdict without_answer(const interp::Outcome& outcome) {
  switch (outcome.ending) {
    case interp::Ending::Unsupported:
      return Verdict::unsupported("the interpreter does not implement " + outcome.reason);
    case interp::Ending::OutOfFuel:
      return Verdict::inconclusive(
          fmt::format("the program did not end ({}): it loops for ever, or needs more --fuel", outcome.reason));
    case interp::Ending::Malformed: return Verdict::inconclusive("the code is malformed: " + outcome.reason);
    default: return Verdict::inconclusive("hardware leaves the result open: " + outcome.reason);
  }
}

bool has_expectations(const ProgramCase& program) {
  return std::ranges::any_of(program.inputs, [](const InputSet& input) {
    return std::ranges::any_of(input.expected, [](const Expectation& expected) { return !expected.words.empty(); });
  });
}

Verdict check_expected(const ProgramCase& program, const Truth& truth) {
  if (!has_expectations(program)) return Verdict::inconclusive("the case expects nothing");
  if (truth.withheld) return *truth.withheld;
  std::optional<Verdict> undecided;
  for (std::size_t input = 0; input < program.inputs.size(); ++input) {
    if (program.inputs[input].expected.empty()) continue;
    const interp::Outcome& outcome = truth.outcomes[input];
    if (outcome.ending != interp::Ending::Finished) {
      undecided = without_answer(outcome);
      continue;
    }
    const Comparison comparison =
        compare_memory(program.shader.regions, program.inputs[input], outcome, outcome.memory);
    if (comparison.wrong) {
      return Verdict::mismatch("truth-differs", fmt::format("the {} does not give what the case expects\n",
                                                            truth.interpreted.empty() ? "interpreter" : "hardware") +
                                                    describe(program, truth.options, input, comparison));
    }
  }
  return undecided.value_or(Verdict::agree());
}

}  // namespace lockstep
