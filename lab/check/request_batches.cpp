#include "lab/check/request_batches.hpp"

#include <algorithm>
#include <memory>

#include "fuzz/mutators/listing.hpp"
#include "fuzz/mutators/mutants.hpp"
#include "lab/check/corpus.hpp"
#include "lab/check/program_batches.hpp"
#include "lab/inputs.hpp"
#include "oracles/case/case_file.hpp"
#include "oracles/checks/compiles.hpp"
#include "oracles/requests/request_program.hpp"

namespace lockstep::lab {
namespace {

std::string row_of(std::string_view source, bool compiled) {
  return fmt::format("{}: {}", source, compiled ? "compiled" : "refused");
}

// A finding is stored as a program, which every other command takes. Its memory does not matter, as it is never run.
std::string finding_file(ProgramCase program, FindingNote note) {
  note.check = compiles_check;
  program.finding = std::move(note);
  program.inputs = {InputSet{.contents = std::vector<Contents>(program.shader.regions.size())}};
  return to_toml(program);
}

Judgement judge_compile(std::string_view source, const ProgramCase& program, Bench& bench) {
  const Result<Target> target = target_for(program, bench);
  if (!target) return {row_of(source, false), Verdict::unsupported(target.error().message)};
  CompileVerdict result = check_compiles(program.shader, bench.subject, *target);
  Judgement judgement{row_of(source, result.compiled), std::move(result.verdict)};
  judgement.decisive = result.compiled;
  if (judgement.verdict.is_mismatch()) {
    judgement.case_file = finding_file(program, {{}, judgement.verdict.signature, bench.subject.name(), target->name});
    judgement.instructions = fuzz::Listing{program.shader.code}.size();
    judgement.is_private = program.is_private;
  }
  return judgement;
}

Judgement judge_compile(std::string_view source, const RequestCase& test, Bench& bench) {
  Result<Shader> shader = mapped_shader(test.request);
  if (!shader) return {row_of(source, false), Verdict::unsupported(shader.error().message)};
  return judge_compile(source, {.name = test.name, .shader = std::move(*shader), .is_private = test.is_private}, bench);
}

Result<std::vector<RequestCase>> corpus_seeds() {
  const Result<std::vector<ProgramCase>>& programs = corpus_programs();
  if (!programs) return programs.error();
  std::vector<RequestCase> seeds;
  for (const ProgramCase& program : *programs) seeds.push_back({.request = to_request(program)});
  return seeds;
}

Result<std::vector<RequestCase>> private_seeds(const std::vector<std::string>& paths) {
  LOCKSTEP_ASSIGN(const auto files, expand_paths(paths, {".toml", ".req"}));
  std::vector<RequestCase> seeds;
  std::vector<std::string> warnings;  // the check of these same files gives them
  for (const std::string& file : files) {
    LOCKSTEP_ASSIGN(const std::vector<AnyCase> cases, load_cases(file, warnings));
    for (const AnyCase& any : cases) {
      if (const auto* program = std::get_if<ProgramCase>(&any)) seeds.push_back({.request = to_request(*program)});
      if (const auto* given = std::get_if<RequestCase>(&any); given && mapped_shader(given->request)) {
        seeds.push_back(*given);
      }
    }
  }
  for (RequestCase& seed : seeds) seed.is_private = true;
  if (seeds.empty()) return bad_input("--only requests: the given files hold no compute request or program to mutate");
  return seeds;
}

}  // namespace

Batch stored_requests(const std::string& source, const std::vector<std::string>& files,
                      std::vector<RequestCase> cases) {
  const auto requests = std::make_shared<const std::vector<RequestCase>>(std::move(cases));
  const std::string row = source + ": execution";
  const auto judge = [=](std::uint64_t index, Bench& bench) -> std::vector<Judgement> {
    const RequestCase& test = (*requests)[index];
    Result<ProgramCase> program = to_program(test, bench.interpreter);
    if (!program) return {{row, Verdict::unsupported(program.error().message)}};
    std::vector<Judgement> judgements = stored_programs(source, {files[index]}, {std::move(*program)}).judge(0, bench);
    // What the interpreter cannot finish has not been compiled yet, or not validated.
    if (std::ranges::none_of(judgements, &Judgement::program)) {
      judgements.push_back(judge_compile(source, test, bench));
      judgements.back().decisive = false;
    }
    return judgements;
  };
  return Batch{
      .row = row,
      .count = files.size(),
      .name = [requests](std::uint64_t index) { return (*requests)[index].name; },
      .replay = [files](std::uint64_t index) { return shell_quoted(files[index]); },
      .judge = judge,
  };
}

Result<Batch> mutated_requests(const std::vector<std::string>& paths, std::uint64_t seed, std::uint64_t first,
                               std::uint64_t count) {
  const bool own = paths.empty();
  LOCKSTEP_ASSIGN(std::vector<RequestCase> loaded, own ? corpus_seeds() : private_seeds(paths));
  const auto seeds = std::make_shared<const std::vector<RequestCase>>(std::move(loaded));
  std::string picked;
  for (const std::string& path : paths) picked += shell_quoted(path) + ' ';

  const auto name = [=](std::uint64_t index) { return fmt::format("mutant-{}-{}", seed, first + index); };
  return Batch{
      .row = row_of(requests_batch, false),
      .count = count,
      .name = name,
      .replay =
          [=](std::uint64_t index) {
            return fmt::format("{}--only {} --cases 1 --seed {} --first {}", picked, requests_batch, seed,
                               first + index);
          },
      .judge =
          [=](std::uint64_t index, Bench& bench) {
            fuzz::Choices choices = fuzz::Choices::for_case(seed, first + index);
            RequestCase mutant = fuzz::mutated_request(*seeds, own, choices);
            mutant.name = name(index);
            return std::vector{judge_compile(requests_batch, mutant, bench)};
          },
      .case_file =
          [=](std::uint64_t index) {
            fuzz::Choices choices = fuzz::Choices::for_case(seed, first + index);
            const RequestCase mutant = fuzz::mutated_request(*seeds, own, choices);
            Result<Shader> shader = mapped_shader(mutant.request);
            if (!shader) return std::string{};
            return finding_file({.name = name(index), .shader = std::move(*shader), .is_private = mutant.is_private},
                                {});
          },
  };
}

std::optional<Batch> stored_compile_finding(const std::string& file, const AnyCase& test) {
  const auto* const program = std::get_if<ProgramCase>(&test);
  if (program == nullptr || !program->finding || program->finding->check != compiles_check) return std::nullopt;
  return Batch{
      .row = row_of("given", false),
      .count = 1,
      .name = [name = program->name](std::uint64_t) { return name; },
      .replay = [file](std::uint64_t) { return shell_quoted(file); },
      .judge =
          [stored = *program](std::uint64_t, Bench& bench) {
            Judgement judgement = judge_compile("given", stored, bench);
            judgement.decisive = true;  // a plain refusal can be the mend
            return std::vector{std::move(judgement)};
          },
  };
}

std::string compiled_share(const CheckReport& report) {
  const auto cases_in = [&](bool compiled) -> std::uint64_t {
    const auto row = std::ranges::find(report.rows, row_of(requests_batch, compiled), &CheckRow::name);
    if (row == report.rows.end()) return 0;
    return row->counts.agree + row->counts.mismatch + row->counts.inconclusive + row->counts.unsupported;
  };
  const std::uint64_t compiled = cases_in(true);
  const std::uint64_t all = compiled + cases_in(false);
  if (all == 0) return {};
  return fmt::format("{} of {} mutated requests compiled ({:.1f}%)\n", compiled, all,
                     100.0 * static_cast<double>(compiled) / static_cast<double>(all));
}

}  // namespace lockstep::lab
