#include <algorithm>
#include <limits>

#include "fuzz/float_programs.hpp"
#include "fuzz/pairs/pair.hpp"
#include "oracles/checks/difference.hpp"
#include "oracles/checks/execute.hpp"
#include "oracles/checks/truth.hpp"
#include "oracles/machine/machine.hpp"
#include "oracles/reference/plain_floats.hpp"
#include "recompiler/faults.hpp"

namespace lockstep::fuzz {
namespace {

constexpr const char* signature = "float-lowerings-differ";

void use_plain(CompileOptions& options) { options.switches.float_forms = &reference::plain_floats(); }

Execution execute(const ProgramCase& program, std::uint64_t control_steps, const CompileOptions& options, Host& host) {
  std::vector<Memory> memories;
  memories.reserve(program.inputs.size());
  for (const InputSet& input : program.inputs) memories.push_back(initial_memory(program.shader, input));
  return compile_and_execute(program.shader, std::move(memories), control_steps, *builtin_subject(options), host,
                             {.target = options.target});
}

// With the short lowerings, then with the plain ones.
std::pair<Execution, Execution> execute_both(const ProgramCase& program, std::uint64_t control_steps,
                                             const PairBench& bench) {
  CompileOptions options = bench.options;
  options.switches.float_forms = nullptr;
  Execution with_short = execute(program, control_steps, options, bench.host);
  use_plain(options);
  return {std::move(with_short), execute(program, control_steps, options, bench.host)};
}

std::optional<Verdict> without_comparison(const Execution& with_short, const Execution& with_plain) {
  if (with_short.failure) return with_short.failure;
  if (with_plain.failure) return with_plain.failure;
  if (with_short.module == with_plain.module) return Verdict::inconclusive("no instruction has two lowerings");
  return std::nullopt;
}

// The two sides differ on this input. The interpreter only says which is to blame.
Verdict blame(const ProgramCase& program, const Truth& truth, std::size_t input, const Memory& with_short,
              const Memory& with_plain) {
  for (const Memory* memory : {&with_short, &with_plain}) {
    const Comparison comparison = compare_memory(program.shader.regions, {}, truth.outcomes[input], *memory);
    if (!comparison.wrong) continue;
    return Verdict::mismatch(
        signature,
        fmt::format("the short and the plain lowerings leave different bits; the {} ones are wrong\n{}",
                    memory == &with_short ? "short" : "plain", describe(program, truth.options, input, comparison)));
  }
  return Verdict::inconclusive("the two sides differ only in bits that hardware leaves open");
}

// For instructions that the interpreter lacks. Nothing then says that the program ends, or that it is free of races.
Verdict compare_without_truth(const ProgramCase& program, const PairBench& bench) {
  const auto [with_short, with_plain] = execute_both(program, std::numeric_limits<std::uint32_t>::max(), bench);
  if (with_short.failure && with_plain.failure) return Verdict::inconclusive(with_short.failure->explanation);
  if (auto verdict = without_comparison(with_short, with_plain)) return *verdict;
  for (std::size_t input = 0; input < program.inputs.size(); ++input) {
    for (std::size_t region = 0; region < program.shader.regions.size(); ++region) {
      const Words one = to_words(with_short.memories[input][region]);
      const Words other = to_words(with_plain.memories[input][region]);
      const auto [short_word, plain_word] = std::ranges::mismatch(one, other);
      if (short_word == one.end()) continue;
      return Verdict::mismatch(
          signature,
          fmt::format(
              "in input set {}, {} + 0x{:x} is 0x{:08x} with the short lowerings and 0x{:08x} with the plain ones",
              input + 1, program.shader.regions[region].name, 4 * (short_word - one.begin()), *short_word,
              *plain_word));
    }
  }
  return Verdict::agree();
}

PairResult check(const AnyCase& test, const PairBench& bench) {
  const auto* program = std::get_if<ProgramCase>(&test);
  if (program == nullptr) return {Verdict::unsupported("the float lowerings are compared on programs")};
  const Truth truth = run_truth(*program);
  std::uint64_t control_steps = 0;
  std::uint64_t stored_words = 0;
  for (const interp::Outcome& outcome : truth.outcomes) {
    if (outcome.ending == interp::Ending::Unsupported) return {compare_without_truth(*program, bench)};
    if (outcome.ending != interp::Ending::Finished) return {without_answer(outcome)};
    control_steps = std::max(control_steps, outcome.control_steps);
    stored_words += outcome.stored_words;
  }
  if (stored_words == 0) return {Verdict::inconclusive("the program stores nothing that could be compared")};

  const auto [with_short, with_plain] = execute_both(*program, control_steps, bench);
  if (auto verdict = without_comparison(with_short, with_plain)) return {std::move(*verdict)};
  for (std::size_t input = 0; input < program->inputs.size(); ++input) {
    if (with_short.memories[input] == with_plain.memories[input]) continue;
    return {blame(*program, truth, input, with_short.memories[input], with_plain.memories[input])};
  }
  return {Verdict::agree(), stored_words};
}

// Compiles this many programs, and runs them on the machine.
std::function<void()> workload(Side side, std::size_t size) {
  std::vector<ProgramCase> programs;
  for (std::size_t index = 0; index < size; ++index) {
    Choices choices = Choices::for_case(1, index);
    programs.push_back(generate_float_program(choices));
  }
  const std::shared_ptr<Host> host = *machine::open_machine({});
  CompileOptions options{.target = host->target()};
  if (side == Side::Old) use_plain(options);
  return [programs = std::move(programs), host, options] {
    for (const ProgramCase& program : programs) execute(program, 0, options, *host);
  };
}

}  // namespace

Pair float_lowerings_pair() {
  return {.name = "float-lowerings",
          .summary = "plain integer float lowerings against short ones: the same bits when run",
          .default_cases = 100,
          .runs_modules = true,
          .generate = [](Choices& choices) -> Result<AnyCase> { return AnyCase{generate_float_program(choices)}; },
          .check = check,
          .use_old = use_plain,
          .workload = workload,
          .sizes = {20},
          .faults = {Fault::SecondNanWins, Fault::HalfMinMaxZerosEqual, Fault::HostProductNotFlushed}};
}

}  // namespace lockstep::fuzz
