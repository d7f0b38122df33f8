#include "oracles/checks/execution.hpp"

#include <algorithm>

#include "oracles/checks/difference.hpp"
#include "recompiler/rdna/codec.hpp"

namespace lockstep {
namespace {

constexpr const char* within_tolerance = "within tolerance";

// Whether the run has a result that a wrong subject could get wrong.
bool shows_something(const Shader& shader, const InputSet& input, const interp::Outcome& truth) {
  std::uint64_t open_words = 0;
  for (const Words& marks : truth.open) open_words += std::ranges::count(marks, ~0U);
  if (open_words == 0 && truth.stored_words != 0) return true;
  if (std::ranges::any_of(input.expected, [](const Expectation& each) { return !each.words.empty(); })) return true;

  const Memory before = initial_memory(shader, input);
  for (std::size_t region = 0; region < before.size(); ++region) {
    if (shader.regions[region].scratch) continue;
    for (std::size_t offset = 0; offset < before[region].size(); offset += 4) {
      const auto change =
          load<std::uint32_t>(before[region], offset) ^ load<std::uint32_t>(truth.memory[region], offset);
      if ((change & ~truth.open[region][offset / 4]) != 0) return true;
    }
  }
  return false;
}

bool leaves_open_bits(const Shader& shader, const interp::Outcome& outcome) {
  for (std::size_t region = 0; region < outcome.open.size(); ++region) {
    const bool open = std::ranges::any_of(outcome.open[region], [](std::uint32_t bits) { return bits != 0; });
    if (open && !shader.regions[region].scratch) return true;
  }
  return false;
}

// A module is not to blame for a race or an uninitialised read that the guest program has too.
std::optional<Verdict> guests_own_fault(const Verdict& failure, const Shader& shader, const Truth& truth) {
  const auto shared = [&](std::string_view report, bool interp::Outcome::* happened) {
    return failure.signature == "undefined-behaviour" && failure.explanation.find(report) != std::string::npos &&
           std::ranges::any_of(truth.outcomes, happened);
  };
  if (shared(": race: ", &interp::Outcome::raced)) return Verdict::inconclusive("the program itself has a data race");
  if (shared("uninitialised memory", &interp::Outcome::read_open_lds)) {
    return Verdict::inconclusive("the program itself reads LDS that it has not defined");
  }
  // Scratch may be a variable, and a lane without a thread has no invocation.
  const auto says = [&](std::string_view text) { return failure.explanation.find(text) != std::string::npos; };
  if (says("stores an undefined value") && (says("uninitialised memory") || says("nonexistent lane")) &&
      std::ranges::any_of(truth.outcomes,
                          [&](const interp::Outcome& each) { return leaves_open_bits(shader, each); })) {
    return Verdict::inconclusive("the program itself stores a value that it has not defined");
  }
  return std::nullopt;
}

std::optional<rdna::Opcode> first_waived(const Words& code, const interp::Deviations& deviations) {
  for (const rdna::Instruction& instruction : rdna::instructions_in(code)) {
    if ((deviations.of(instruction.opcode) & interp::Anything) != 0) return instruction.opcode;
  }
  return std::nullopt;
}

// A waived opcode may fail in any way, and other deviations may send a module astray.
std::optional<Verdict> deviations_fault(const Verdict& failure, const ProgramCase& program, const Truth& truth) {
  if (!failure.is_mismatch()) return std::nullopt;
  if (const auto opcode = first_waived(program.shader.code, truth.deviations)) {
    return Verdict::inconclusive(
        fmt::format("it fails ({}), but holds {}, which is waived", failure.signature, rdna::info(*opcode).mnemonic));
  }
  if (failure.signature != "hang" && failure.signature != "undefined-behaviour") return std::nullopt;
  const auto reason = steered_by_deviation(program, truth);
  if (!reason) return std::nullopt;
  return Verdict::inconclusive(fmt::format("it fails ({}), but {}", failure.signature, *reason));
}

// A subject that does what the interpreter does is not the first to blame when hardware does something else.
Verdict wrong_result(const ProgramCase& program, const Truth& truth, std::size_t input, const Comparison& comparison) {
  const std::string place = describe(program, truth.options, input, comparison);
  const WordDifference word = comparison.wrong.value_or(WordDifference{});
  if (!truth.interpreted.empty() &&
      load<std::uint32_t>(truth.interpreted[input][word.region], word.offset) == word.actual) {
    return Verdict::mismatch(
        "interpreter-differs",
        "the interpreter differs from the hardware (expected), and the subject follows it (actual)\n" + place);
  }
  return Verdict::mismatch("wrong-result", "the recompiled program leaves other bits than RDNA does\n" + place);
}

Verdict judge(const ProgramCase& program, const Truth& truth, const std::vector<std::size_t>& inputs,
              const std::vector<Memory>& results) {
  std::optional<Verdict> undecided;
  bool compared = false;
  bool deviates = false;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    const InputSet& input = program.inputs[inputs[i]];
    const interp::Outcome& outcome = truth.outcomes[inputs[i]];
    const Comparison comparison = compare_result(program, truth, inputs[i], results[i]);
    if (comparison.wrong) return wrong_result(program, truth, inputs[i], comparison);
    if (const auto& word = comparison.open) {
      undecided = Verdict::inconclusive(fmt::format("{} + 0x{:x} differs, but hardware leaves it open",
                                                    program.shader.regions[word->region].name, word->offset));
    }
    if (!comparison.unexplained.empty()) undecided = Verdict::inconclusive(comparison.unexplained);
    deviates = deviates || comparison.deviates;
    compared = compared || shows_something(program.shader, input, outcome);
  }
  if (undecided) return *undecided;
  if (deviates) return {Verdict::Kind::Agree, {}, within_tolerance};
  return compared ? Verdict::agree() : Verdict::inconclusive("the program stores nothing that could be compared");
}

}  // namespace

bool is_within_tolerance(const Verdict& verdict) { return verdict.agrees() && verdict.explanation == within_tolerance; }

std::string tolerant_row(const std::string& source) {
  return fmt::format("{}, {}: execution", source, within_tolerance);
}

Verdict check_execution(const ProgramCase& program, const Truth& truth, Subject& subject, Host& host,
                        const ExecutionOptions& options) {
  if (truth.withheld) return *truth.withheld;
  std::optional<Verdict> undecided;
  std::vector<std::size_t> inputs;
  std::vector<Memory> memories;
  std::uint64_t control_steps = 0;
  for (std::size_t input = 0; input < program.inputs.size(); ++input) {
    const interp::Outcome& outcome = truth.outcomes[input];
    if (outcome.ending != interp::Ending::Finished) {
      undecided = without_answer(outcome);
    } else {
      control_steps = std::max(control_steps, outcome.control_steps);
      inputs.push_back(input);
      memories.push_back(initial_memory(program.shader, program.inputs[input]));
    }
  }
  if (inputs.empty()) return undecided.value_or(Verdict::inconclusive("the case has no input"));

  const Execution execution =
      compile_and_execute(program.shader, std::move(memories), control_steps, subject, host, options);
  if (const auto& failure = execution.failure) {
    if (auto excused = guests_own_fault(*failure, program.shader, truth)) return std::move(*excused);
    return deviations_fault(*failure, program, truth).value_or(*failure);
  }
  Verdict verdict = judge(program, truth, inputs, execution.memories);
  if (verdict.agrees()) return undecided.value_or(verdict);
  return options.validate || execution.module.empty() ? verdict : invalidity(execution.module).value_or(verdict);
}

Verdict check_execution(const ProgramCase& program, Host& host) {
  return check_execution(program, run_truth(program), *builtin_subject(), host);
}

}  // namespace lockstep
