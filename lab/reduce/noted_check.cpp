#include "lab/reduce/noted_check.hpp"

#include <algorithm>

#include "lab/check/cost_batches.hpp"
#include "lab/check/module_batches.hpp"
#include "lab/check/out_of_memory_batches.hpp"
#include "lab/check/pair_batches.hpp"
#include "lab/check/program_batches.hpp"
#include "lab/replay/replay_check.hpp"
#include "oracles/checks/compiles.hpp"
#include "oracles/checks/execution.hpp"
#include "oracles/checks/same_bytes.hpp"

namespace lockstep::lab {
namespace {

// Nothing for the checks of programs, which are called directly: a batch would print each mismatch, through LLVM.
std::optional<Batch> batch_for(const AnyCase& test) {
  std::optional<Batch> batch = stored_out_of_memory_case("", test);
  if (!batch) batch = stored_cost_case("", test);
  if (!batch) batch = stored_pair_case("", test);
  const auto* module = std::get_if<ModuleCase>(&test);
  if (!batch && module != nullptr) batch = stored_modules("given", {""}, {*module});
  return batch;
}

// The last mismatch is that of the noted check, where a batch runs several.
Judgement decisive_of(std::vector<Judgement> judgements) {
  if (judgements.empty()) return {"", Verdict::unsupported("no check takes this case")};
  const auto failed = std::find_if(judgements.rbegin(), judgements.rend(),
                                   [](const Judgement& each) { return each.verdict.is_mismatch(); });
  return std::move(failed != judgements.rend() ? *failed : judgements.back());
}

Verdict check_program(const ProgramCase& program, Bench& bench) {
  const Result<Target> target = target_for(program, bench);
  if (!target) return Verdict::unsupported(target.error().message);
  const std::string& check = program.finding->check;
  std::optional<CompileOptions> own = bench.subject.options();
  if (check == compiles_check) return check_compiles(program.shader, bench.subject, *target).verdict;
  if (check == "same-bytes") {
    if (!own) return Verdict::unsupported("only the built-in recompiler has reference algorithms");
    own->target = *target;
    return check_same_bytes(program.shader, *own);
  }
  const Truth truth = bench.truth_of(program);
  if (check == "expected") return check_expected(program, truth);
  // Validation costs more than all the rest, and our own module is validated anyway once it misbehaves.
  const bool validate = !own || !program.finding->signature.starts_with("wrong-result");
  return check_execution(program, truth, bench.subject, bench.host, {*target, validate});
}

}  // namespace

std::optional<FindingNote>& finding_of(AnyCase& test) {
  return std::visit([](auto& each) -> auto& { return each.finding; }, test);
}

const std::optional<FindingNote>& finding_of(const AnyCase& test) {
  return std::visit([](const auto& each) -> auto& { return each.finding; }, test);
}

std::vector<std::string> checks_for(const AnyCase& test) {
  std::vector<std::string> checks;
  if (const auto& note = finding_of(test); note && !note->check.empty()) checks.push_back(note->check);
  const auto add = [&](std::string_view check) {
    if (std::ranges::find(checks, check) == checks.end()) checks.emplace_back(check);
  };
  if (const auto* program = std::get_if<ProgramCase>(&test)) {
    add("execution");
    add("same-bytes");
    if (has_expectations(*program)) add("expected");
  } else if (checks.empty()) {
    for (const fuzz::Pair& pair : fuzz::all_pairs()) add(pair.name);
    if (std::holds_alternative<ModuleCase>(test)) add("hosts-agree");
  }
  return checks;
}

bool needs_both_hosts(const AnyCase& test) {
  const std::optional<Batch> batch = batch_for(test);
  return batch && batch->needs_both_hosts;
}

Verdict run_noted_check(const AnyCase& test, Bench& bench) {
  if (ReplaySubject* const tool = replay_tool_of(bench.subject)) {
    if (auto request = as_request(test, *tool)) return check_on_replay_tool(std::move(*request), *tool).verdict;
  }
  if (const std::optional<Batch> batch = batch_for(test)) return decisive_of(batch->judge(0, bench)).verdict;
  const auto* program = std::get_if<ProgramCase>(&test);
  return program != nullptr ? check_program(*program, bench) : Verdict::unsupported("no check takes this case");
}

std::optional<std::uint64_t> failing_allocation(const AnyCase& test, Bench& bench) {
  const std::optional<Batch> batch = batch_for(test);
  if (!batch) return std::nullopt;
  const Result<AnyCase> stored = parse_case(decisive_of(batch->judge(0, bench)).case_file);
  return stored && finding_of(*stored) ? finding_of(*stored)->failing_allocation : std::nullopt;
}

}  // namespace lockstep::lab
