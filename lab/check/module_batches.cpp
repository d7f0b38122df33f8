#include "lab/check/module_batches.hpp"

#include <memory>

#include "fuzz/glsl/shader_generator.hpp"
#include "fuzz/program_generator.hpp"
#include "fuzz/reduce/module_steps.hpp"
#include "lab/inputs.hpp"
#include "oracles/checks/execute.hpp"
#include "oracles/checks/hosts_agree.hpp"
#include "recompiler/spirv/module.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::lab {
namespace {

// A finding's note names one of these, and its replay runs the same one.
constexpr const char* hosts_check = "hosts-agree";
constexpr const char* optimizer_check = "same-after-opt";

Judgement judgement_on(const ModuleCase& test, const std::string& source, const std::string& check, Verdict verdict) {
  Judgement judgement{source + ": " + check, std::move(verdict), test.inputs.size()};
  if (!judgement.verdict.is_mismatch()) return judgement;
  ModuleCase stored = test;
  stored.finding = FindingNote{.check = check, .signature = judgement.verdict.signature};
  judgement.case_file = to_toml(stored);
  judgement.instructions = fuzz::shrink::count_module_instructions(test.module);
  return judgement;
}

Judgement not_made(const std::string& source, const std::string& check, const Error& error) {
  return {source + ": " + check, Verdict::inconclusive("no module to run: " + error.message)};
}

Judgement judge_hosts(const ModuleCase& test, const std::string& source, const Bench& bench) {
  return judgement_on(test, source, hosts_check, check_hosts_agree(test, *bench.both->machine, *bench.both->driver));
}

Judgement judge_optimizer(const ModuleCase& test, const Result<Words>& optimized, const std::string& source,
                          const Bench& bench) {
  if (!optimized) return not_made(source, optimizer_check, optimized.error());
  return judgement_on(
      test, source, optimizer_check,
      check_same_results(test.module, *optimized, test.interface, initial_buffers(test), *bench.both->machine));
}

std::vector<Judgement> judge_stored(const ModuleCase& test, const std::string& source, const Bench& bench) {
  std::vector<Judgement> judgements{judge_hosts(test, source, bench)};
  // The optimizer takes its input's validity for granted.
  if (test.finding && test.finding->check == optimizer_check && spirv::validate(test.module)) {
    judgements.push_back(judge_optimizer(test, spirv::optimize(test.module, OptLevel::Full), source, bench));
  }
  return judgements;
}

std::vector<Judgement> judge_glsl(fuzz::Choices& choices, const std::string& name, const Bench& bench) {
  Result<ModuleCase> test = fuzz::generate_glsl_case(choices);
  if (!test) return {not_made("glsl", hosts_check, test.error())};
  test->name = name;
  const Result<Words> optimized = spirv::optimize(test->module, OptLevel::Full);
  std::vector<Judgement> judgements{judge_hosts(*test, "glsl", bench),
                                    judge_optimizer(*test, optimized, "glsl", bench)};
  if (optimized) {
    test->module = *optimized;
    judgements.push_back(judge_hosts(*test, "glsl -O", bench));
  }
  return judgements;
}

std::vector<Judgement> judge_recompiled(fuzz::Choices& choices, const std::string& name, const Bench& bench) {
  const ProgramCase program = fuzz::generate_program(choices);
  // This checks the hosts, so an outside subject has no part in it.
  const auto ours = builtin_subject(bench.subject.options().value_or(CompileOptions{}));
  const auto compiled = ours->compile(program.shader, bench.target.value_or(bench.both->driver->target()));
  if (!compiled) return {not_made("recompiled", hosts_check, compiled.error())};
  ModuleCase test{.name = name,
                  .module = compiled->module,
                  .interface = compiled->interface,
                  .buffer_sizes = compiled->buffer_sizes};
  for (const InputSet& input : program.inputs) {
    std::vector<Contents>& contents = test.inputs.emplace_back();
    for (const Bytes& buffer : place_regions(initial_memory(program.shader, input), *compiled)) {
      contents.push_back({.words = to_words(buffer)});
    }
  }
  return {judge_hosts(test, "recompiled", bench)};
}

using JudgeGenerated = std::vector<Judgement> (*)(fuzz::Choices& choices, const std::string& name, const Bench& bench);

Batch generated(const std::string& only, const std::string& source, std::uint64_t seed, std::uint64_t first,
                std::uint64_t count, JudgeGenerated judge) {
  const auto name = [=](std::uint64_t index) { return fmt::format("{}-{}-{}", source, seed, first + index); };
  return Batch{
      .row = source + ": " + hosts_check,
      .count = count,
      .name = name,
      .replay =
          [=](std::uint64_t index) {
            return fmt::format("--only {} --cases 1 --seed {} --first {}", only, seed, first + index);
          },
      .judge =
          [=](std::uint64_t index, Bench& bench) {
            fuzz::Choices choices = fuzz::Choices::for_case(seed, first + index);
            return judge(choices, name(index), bench);
          },
      .needs_both_hosts = true,
  };
}

}  // namespace

Batch stored_modules(const std::string& source, const std::vector<std::string>& files,
                     std::vector<ModuleCase> modules) {
  const auto tests = std::make_shared<const std::vector<ModuleCase>>(std::move(modules));
  return Batch{
      .row = source + ": " + hosts_check,
      .count = files.size(),
      .name = [tests](std::uint64_t index) { return (*tests)[index].name; },
      .replay = [files](std::uint64_t index) { return shell_quoted(files[index]); },
      .judge = [tests, source](std::uint64_t index,
                               Bench& bench) { return judge_stored((*tests)[index], source, bench); },
      .needs_both_hosts = true,
  };
}

Batch generated_glsl(std::uint64_t seed, std::uint64_t first, std::uint64_t count) {
  return generated("glsl", "glsl", seed, first, count, judge_glsl);
}

Batch recompiled_modules(std::uint64_t seed, std::uint64_t first, std::uint64_t count) {
  return generated("hosts", "recompiled", seed, first, count, judge_recompiled);
}

}  // namespace lockstep::lab
