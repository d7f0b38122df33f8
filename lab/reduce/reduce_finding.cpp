#include "lab/reduce/reduce_finding.hpp"

#include "fuzz/reduce/isolated_check.hpp"
#include "lab/check/open_bench.hpp"
#include "lab/check/program_batches.hpp"
#include "lab/reduce/hasty_reduction.hpp"
#include "lab/reduce/noted_check.hpp"
#include "lab/replay/replay_reduction.hpp"
#include "oracles/checks/growth.hpp"

namespace lockstep::lab {
namespace {

// In `check`, where a reduction holds up the run. Programs on the machine seldom need more than the first; all other
// checks take ten to a thousand times as long.
constexpr std::uint64_t checks_for_programs = 1000;
constexpr std::uint64_t checks_for_requests = 300;
constexpr std::uint64_t checks_for_others = 100;
constexpr std::uint64_t checks_for_allocations = 20;

Result<fuzz::Reduced<AnyCase>> reduce_on(const AnyCase& test, const OpenBench& opened,
                                         const fuzz::ReduceOptions& budget) {
  return reduce_hastily(test, run_noted_check, opened.bench(), budget);
}

// Nothing, unless both the case and the result fail on the driver as they do on the machine.
std::optional<fuzz::Reduced<AnyCase>> reduce_on_stand_in(const AnyCase& test, const CheckOptions& options,
                                                         const OpenBench& driver, const fuzz::ReduceOptions& budget) {
  const Result<OpenBench> machine = open_bench(on_the_machine(options, test), false);
  if (!machine) return std::nullopt;
  Result<fuzz::Reduced<AnyCase>> reduced = reduce_on(test, *machine, budget);
  if (!reduced) return std::nullopt;
  Bench bench = driver.bench();
  const auto check = [&](const Bytes& which) { return run_noted_check(which.empty() ? test : reduced->test, bench); };
  fuzz::IsolatedCheck on_driver{check, budget.isolation};
  const auto same = [&](const Verdict& verdict) { return verdict.signature == reduced->verdict.signature; };
  if (!same(on_driver({})) || !same(on_driver({1}))) return std::nullopt;
  return std::move(*reduced);
}

}  // namespace

CheckOptions on_the_machine(CheckOptions options, const AnyCase& test) {
  options.host.on = "machine";
  const std::optional<FindingNote>& note = finding_of(test);
  const Result<Target> target = find_target(options.target.empty() && note ? note->target : options.target);
  if (target && target->subgroup_size != 0) options.host.subgroup = target->subgroup_size;
  return options;
}

Result<fuzz::Reduced<AnyCase>> reduce_finding(AnyCase test, const CheckOptions& options, fuzz::ReduceOptions budget) {
  const bool both = needs_both_hosts(test);
  LOCKSTEP_ASSIGN(const OpenBench opened, open_bench(options, both));
  if (ReplaySubject* const tool = replay_tool_of(*opened.subject)) return reduce_on_replay_tool(test, *tool, budget);
  Bench bench = opened.bench();
  budget.interpreter = options.interpreter;
  if (auto* program = std::get_if<ProgramCase>(&test)) {
    LOCKSTEP_ASSIGN(const Target target, target_for(*program, bench));
    program->finding->target = target.name;
  }
  std::optional<fuzz::Reduced<AnyCase>> reduced;
  if (options.host.on != "machine" && !both) reduced = reduce_on_stand_in(test, options, opened, budget);
  if (!reduced) {
    LOCKSTEP_ASSIGN(reduced, reduce_on(test, opened, budget));
  }
  FindingNote& note = *finding_of(reduced->test);
  note.signature = reduced->signature;
  note.subject = opened.subject->name();
  if (note.failing_allocation) note.failing_allocation = failing_allocation(reduced->test, bench);
  return std::move(*reduced);
}

Judgement with_reduced_case(Judgement judgement, const CheckOptions& options) {
  Result<AnyCase> test = parse_case(judgement.case_file);
  if (!test || !finding_of(*test) || judgement.verdict.signature == growth_signature) return judgement;
  const std::uint64_t checks = finding_of(*test)->failing_allocation        ? checks_for_allocations
                               : std::holds_alternative<ProgramCase>(*test) ? checks_for_programs
                               : std::holds_alternative<RequestCase>(*test) ? checks_for_requests
                                                                            : checks_for_others;
  Result<fuzz::Reduced<AnyCase>> reduced = reduce_finding(std::move(*test), options, {.checks = checks});
  if (!reduced || reduced->verdict.signature != judgement.verdict.signature) return judgement;
  judgement.verdict = Verdict::mismatch(reduced->signature, reduced->verdict.explanation);
  judgement.case_file = case_text(reduced->test);
  judgement.instructions = reduced->instructions;
  if (const auto* request = std::get_if<RequestCase>(&reduced->test)) judgement.listing = short_listing(*request);
  if (const auto* program = std::get_if<ProgramCase>(&reduced->test);
      program != nullptr && !judgement.listing.empty()) {
    judgement.listing = program_listing(program->shader);
  }
  return judgement;
}

}  // namespace lockstep::lab
