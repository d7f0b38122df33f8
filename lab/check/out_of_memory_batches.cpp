#include "lab/check/out_of_memory_batches.hpp"

#include "fuzz/program_generator.hpp"
#include "lab/check/program_batches.hpp"
#include "lab/inputs.hpp"
#include "oracles/case/case_file.hpp"
#include "oracles/checks/out_of_memory.hpp"

namespace lockstep::lab {
namespace {

// The check's time grows with the square of a program's size. So a run starts with short programs, made from few
// choices, and works up to full ones.
ProgramCase program_for(std::uint64_t seed, std::uint64_t index) {
  constexpr std::size_t fewest_choices = 48;
  fuzz::Choices source = fuzz::Choices::for_case(seed, index);
  Bytes bytes(fewest_choices << (index % 8));
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(source.word());
  fuzz::Choices choices{std::span<const std::uint8_t>{bytes}};
  return fuzz::generate_program(choices);
}

Judgement judge(ProgramCase program, const Bench& bench) {
  const std::string row{out_of_memory_check};
  std::optional<CompileOptions> options = bench.subject.options();
  if (!options) return {row, Verdict::unsupported("allocations can be made to fail only in the built-in recompiler")};
  const FindingNote note = program.finding.value_or(FindingNote{});
  const Result<Target> target = target_for(program, bench);
  if (!target) return {row, Verdict::unsupported(target.error().message)};
  options->target = *target;

  const OutOfMemoryResult result =
      check_out_of_memory([&] { return compile(program.shader, *options); }, note.failing_allocation);
  Judgement judgement{row, result.verdict, result.failures};
  if (result.verdict.is_mismatch()) {
    program.finding = {row, result.verdict.signature, bench.subject.name(), target->name, result.failing_allocation};
    judgement.case_file = to_toml(program);
  }
  return judgement;
}

}  // namespace

Batch generated_out_of_memory_cases(std::uint64_t seed, std::uint64_t first, std::uint64_t count) {
  const auto name = [=](std::uint64_t index) {
    return fmt::format("{}-{}-{}", out_of_memory_check, seed, first + index);
  };
  return Batch{
      .row = std::string{out_of_memory_check},
      .count = count,
      .name = name,
      .replay =
          [=](std::uint64_t index) {
            return fmt::format("--only {} --cases 1 --seed {} --first {}", out_of_memory_check, seed, first + index);
          },
      .judge =
          [=](std::uint64_t index, Bench& bench) {
            ProgramCase program = program_for(seed, first + index);
            program.name = name(index);
            return std::vector{judge(std::move(program), bench)};
          },
      .case_file =
          [=](std::uint64_t index) {
            ProgramCase program = program_for(seed, first + index);
            program.finding = FindingNote{std::string{out_of_memory_check}};
            return to_toml(program);
          },
  };
}

std::optional<Batch> stored_out_of_memory_case(const std::string& file, const AnyCase& test) {
  const auto* const program = std::get_if<ProgramCase>(&test);
  if (program == nullptr || !program->finding || program->finding->check != out_of_memory_check) return std::nullopt;
  return Batch{
      .row = std::string{out_of_memory_check},
      .count = 1,
      .name = [name = program->name](std::uint64_t) { return name; },
      .replay = [file](std::uint64_t) { return shell_quoted(file); },
      .judge = [stored = *program](std::uint64_t, Bench& bench) { return std::vector{judge(stored, bench)}; },
  };
}

}  // namespace lockstep::lab
