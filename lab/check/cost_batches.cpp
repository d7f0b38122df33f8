#include "lab/check/cost_batches.hpp"

#include "fuzz/large_programs.hpp"
#include "fuzz/program_generator.hpp"
#include "lab/check/program_batches.hpp"
#include "lab/inputs.hpp"
#include "oracles/case/case_file.hpp"
#include "oracles/checks/compile_cost.hpp"
#include "oracles/checks/sound_ir.hpp"

namespace lockstep::lab {
namespace {

// A check that compiles programs with the built-in recompiler, and runs nothing.
struct CompileCheck {
  std::string_view name;
  ProgramCase (*generate)(fuzz::Choices& choices);
  Verdict (*check)(const Shader& shader, const CompileOptions& options);
  const char* why_only_ours;
};

constexpr CompileCheck cost{
    cost_check, fuzz::generate_large_program,
    [](const Shader& shader, const CompileOptions& options) { return check_compile_cost(shader, options); },
    "work can be counted only in the built-in recompiler"};
constexpr CompileCheck sound_ir{
    sound_ir_check, [](fuzz::Choices& choices) { return fuzz::generate_program(choices); },
    [](const Shader& shader, const CompileOptions& options) { return check_sound_ir(shader, options); },
    "only the built-in recompiler shows its IR"};

std::string name_of(const CompileCheck& check, std::uint64_t seed, std::uint64_t number) {
  return fmt::format("{}-{}-{}", check.name, seed, number);
}

ProgramCase program_for(const CompileCheck& check, std::uint64_t seed, std::uint64_t number) {
  fuzz::Choices choices = fuzz::Choices::for_case(seed, number);
  ProgramCase program = check.generate(choices);
  program.name = name_of(check, seed, number);
  program.finding = FindingNote{std::string{check.name}};
  return program;
}

std::vector<Judgement> judge(const CompileCheck& check, ProgramCase program, const Bench& bench) {
  const std::string row{check.name};
  std::optional<CompileOptions> options = bench.subject.options();
  if (!options) return {{row, Verdict::unsupported(check.why_only_ours)}};
  const Result<Target> target = target_for(program, bench);
  if (!target) return {{row, Verdict::unsupported(target.error().message)}};
  options->target = *target;

  Judgement judgement{row, check.check(program.shader, *options)};
  if (judgement.verdict.is_mismatch()) {
    program.finding = {row, judgement.verdict.signature, bench.subject.name(), target->name};
    judgement.case_file = to_toml(program);
  }
  return {std::move(judgement)};
}

Batch generated_cases(const CompileCheck& check, std::uint64_t seed, std::uint64_t first, std::uint64_t count) {
  const auto make = [=](std::uint64_t index) { return program_for(check, seed, first + index); };
  return Batch{
      .row = std::string{check.name},
      .count = count,
      .name = [=](std::uint64_t index) { return name_of(check, seed, first + index); },
      .replay =
          [=](std::uint64_t index) {
            return fmt::format("--only {} --cases 1 --seed {} --first {}", check.name, seed, first + index);
          },
      .judge = [=](std::uint64_t index, Bench& bench) { return judge(check, make(index), bench); },
      .case_file = [=](std::uint64_t index) { return to_toml(make(index)); },
  };
}

}  // namespace

Batch generated_cost_cases(std::uint64_t seed, std::uint64_t first, std::uint64_t count) {
  return generated_cases(cost, seed, first, count);
}

Batch generated_ir_cases(std::uint64_t seed, std::uint64_t first, std::uint64_t count) {
  return generated_cases(sound_ir, seed, first, count);
}

std::optional<Batch> stored_cost_case(const std::string& file, const AnyCase& test) {
  const auto* const program = std::get_if<ProgramCase>(&test);
  if (program == nullptr || !program->finding) return std::nullopt;
  const CompileCheck& check = program->finding->check == sound_ir.name ? sound_ir : cost;
  if (program->finding->check != check.name) return std::nullopt;
  return Batch{
      .row = std::string{check.name},
      .count = 1,
      .name = [name = program->name](std::uint64_t) { return name; },
      .replay = [file](std::uint64_t) { return shell_quoted(file); },
      .judge = [check, stored = *program](std::uint64_t, Bench& bench) { return judge(check, stored, bench); },
  };
}

}  // namespace lockstep::lab
