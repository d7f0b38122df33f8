#include "lab/check/cost_batches.hpp"

#include "fuzz/large_programs.hpp"
#include "lab/check/program_batches.hpp"
#include "lab/inputs.hpp"
#include "oracles/case/case_file.hpp"
#include "oracles/checks/compile_cost.hpp"

namespace lockstep::lab {
namespace {

std::string name_of(std::uint64_t seed, std::uint64_t number) {
  return fmt::format("{}-{}-{}", cost_check, seed, number);
}

ProgramCase program_for(std::uint64_t seed, std::uint64_t number) {
  fuzz::Choices choices = fuzz::Choices::for_case(seed, number);
  ProgramCase program = fuzz::generate_large_program(choices);
  program.name = name_of(seed, number);
  program.finding = FindingNote{std::string{cost_check}};
  return program;
}

std::vector<Judgement> judge(ProgramCase program, const Bench& bench) {
  const std::string row{cost_check};
  std::optional<CompileOptions> options = bench.subject.options();
  if (!options) return {{row, Verdict::unsupported("work can be counted only in the built-in recompiler")}};
  const Result<Target> target = target_for(program, bench);
  if (!target) return {{row, Verdict::unsupported(target.error().message)}};
  options->target = *target;

  Judgement judgement{row, check_compile_cost(program.shader, *options)};
  if (judgement.verdict.is_mismatch()) {
    program.finding = {row, judgement.verdict.signature, bench.subject.name(), target->name};
    judgement.case_file = to_toml(program);
  }
  return {std::move(judgement)};
}

}  // namespace

Batch generated_cost_cases(std::uint64_t seed, std::uint64_t first, std::uint64_t count) {
  return Batch{
      .row = std::string{cost_check},
      .count = count,
      .name = [=](std::uint64_t index) { return name_of(seed, first + index); },
      .replay =
          [=](std::uint64_t index) {
            return fmt::format("--only {} --cases 1 --seed {} --first {}", cost_check, seed, first + index);
          },
      .judge = [=](std::uint64_t index, Bench& bench) { return judge(program_for(seed, first + index), bench); },
      .case_file = [=](std::uint64_t index) { return to_toml(program_for(seed, first + index)); },
  };
}

std::optional<Batch> stored_cost_case(const std::string& file, const AnyCase& test) {
  const auto* const program = std::get_if<ProgramCase>(&test);
  if (program == nullptr || !program->finding || program->finding->check != cost_check) return std::nullopt;
  return Batch{
      .row = std::string{cost_check},
      .count = 1,
      .name = [name = program->name](std::uint64_t) { return name; },
      .replay = [file](std::uint64_t) { return shell_quoted(file); },
      .judge = [stored = *program](std::uint64_t, Bench& bench) { return judge(stored, bench); },
  };
}

}  // namespace lockstep::lab
