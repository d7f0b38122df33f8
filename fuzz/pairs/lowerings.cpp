#include "fuzz/pairs/lowerings.hpp"

#include <algorithm>
#include <limits>

#include "oracles/checks/difference.hpp"
#include "oracles/checks/execute.hpp"
#include "oracles/checks/truth.hpp"
#include "oracles/machine/machine.hpp"

namespace lockstep::fuzz {
namespace {

Execution execute(const ProgramCase& program, std::uint64_t control_steps, const CompileOptions& options, Host& host) {
  std::vector<Memory> memories;
  memories.reserve(program.inputs.size());
  for (const InputSet& input : program.inputs) memories.push_back(initial_memory(program.shader, input));
  return compile_and_execute(program.shader, std::move(memories), control_steps, *builtin_subject(options), host,
                             {.target = options.target});
}

// With the new form, then with the old.
std::pair<Execution, Execution> execute_both(const Lowerings& forms, const ProgramCase& program,
                                             std::uint64_t control_steps, const PairBench& bench) {
  CompileOptions options = bench.options;
  forms.use(Side::New, options);
  Execution with_new = execute(program, control_steps, options, bench.host);
  forms.use(Side::Old, options);
  return {std::move(with_new), execute(program, control_steps, options, bench.host)};
}

std::optional<Verdict> without_comparison(const Execution& with_new, const Execution& with_old) {
  if (with_new.failure) return with_new.failure;
  if (with_old.failure) return with_old.failure;
  if (with_new.module == with_old.module) return Verdict::inconclusive("no instruction has two lowerings");
  return std::nullopt;
}

// The two sides differ on this input. The interpreter only says which is to blame.
Verdict blame(const Lowerings& forms, const ProgramCase& program, const Truth& truth, std::size_t input,
              const Memory& with_new, const Memory& with_old) {
  for (const Memory* memory : {&with_new, &with_old}) {
    const Comparison comparison = compare_memory(program.shader.regions, {}, truth.outcomes[input], *memory);
    if (!comparison.wrong) continue;
    return Verdict::mismatch(
        forms.signature,
        fmt::format("the {} and the {} lowerings leave different bits; the {} ones are wrong\n{}", forms.new_name,
                    forms.old_name, memory == &with_new ? forms.new_name : forms.old_name,
                    describe(program, truth.options, input, comparison)));
  }
  return Verdict::inconclusive("the two sides differ only in bits that hardware leaves open");
}

// For instructions that the interpreter lacks. Nothing then says that the program ends, or that it is free of races.
Verdict compare_without_truth(const Lowerings& forms, const ProgramCase& program, const PairBench& bench) {
  const auto [with_new, with_old] = execute_both(forms, program, std::numeric_limits<std::uint32_t>::max(), bench);
  if (with_new.failure && with_old.failure) return Verdict::inconclusive(with_new.failure->explanation);
  if (auto verdict = without_comparison(with_new, with_old)) return *verdict;
  for (std::size_t input = 0; input < program.inputs.size(); ++input) {
    for (std::size_t region = 0; region < program.shader.regions.size(); ++region) {
      const Words one = to_words(with_new.memories[input][region]);
      const Words other = to_words(with_old.memories[input][region]);
      const auto [new_word, old_word] = std::ranges::mismatch(one, other);
      if (new_word == one.end()) continue;
      return Verdict::mismatch(
          forms.signature,
          fmt::format("in input set {}, {} + 0x{:x} is 0x{:08x} with the {} lowerings and 0x{:08x} with the {} ones",
                      input + 1, program.shader.regions[region].name, 4 * (new_word - one.begin()), *new_word,
                      forms.new_name, *old_word, forms.old_name));
    }
  }
  return Verdict::agree();
}

}  // namespace

PairResult compare_lowerings(const Lowerings& forms, const AnyCase& test, const PairBench& bench) {
  const auto* program = std::get_if<ProgramCase>(&test);
  if (program == nullptr) return {Verdict::unsupported("lowerings are compared on programs")};
  const Truth truth = run_truth(*program);
  std::uint64_t control_steps = 0;
  std::uint64_t stored_words = 0;
  for (const interp::Outcome& outcome : truth.outcomes) {
    if (outcome.ending == interp::Ending::Unsupported) return {compare_without_truth(forms, *program, bench)};
    if (outcome.ending != interp::Ending::Finished) return {without_answer(outcome)};
    control_steps = std::max(control_steps, outcome.control_steps);
    stored_words += outcome.stored_words;
  }
  if (stored_words == 0) return {Verdict::inconclusive("the program stores nothing that could be compared")};

  const auto [with_new, with_old] = execute_both(forms, *program, control_steps, bench);
  if (auto verdict = without_comparison(with_new, with_old)) return {std::move(*verdict)};
  for (std::size_t input = 0; input < program->inputs.size(); ++input) {
    if (with_new.memories[input] == with_old.memories[input]) continue;
    return {blame(forms, *program, truth, input, with_new.memories[input], with_old.memories[input])};
  }
  return {Verdict::agree(), stored_words};
}

std::function<void()> lowerings_workload(const Lowerings& forms, Side side, std::size_t size) {
  std::vector<ProgramCase> programs;
  for (std::size_t index = 0; index < size; ++index) {
    Choices choices = Choices::for_case(1, index);
    programs.push_back(forms.generate(choices));
  }
  const std::shared_ptr<Host> host = *machine::open_machine({});
  CompileOptions options{.target = host->target()};
  forms.use(side, options);
  return [programs = std::move(programs), host, options] {
    for (const ProgramCase& program : programs) execute(program, 0, options, *host);
  };
}

}  // namespace lockstep::fuzz
