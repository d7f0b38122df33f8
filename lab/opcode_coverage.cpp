#include "lab/opcode_coverage.hpp"

#include <algorithm>

#include "fuzz/sweeps/sweep.hpp"
#include "oracles/checks/execution.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::lab {
namespace {

// A sweep may rightly not notice: no lane is active, or an atomic leaves memory as it was.
constexpr std::uint64_t rounds_to_go_red = 8;

Verdict execute(const fuzz::Sweep& sweep, const Truth& truth, Host& host, bool corrupted) {
  CompileOptions options;
  if (corrupted) options.corrupt = sweep.instruction;
  return check_execution(sweep.program, truth, *builtin_subject(options), host, {.validate = false});
}

Coverage coverage_of(const fuzz::Sweep& sweep, Host& host, bool try_corrupted) {
  const Truth truth = run_truth(sweep.program);
  const Verdict verdict = execute(sweep, truth, host, false);
  if (verdict.agrees())
    return {try_corrupted && execute(sweep, truth, host, true).is_mismatch() ? Reach::Judged : Reach::Agrees};

  const std::string reason{first_line(verdict.explanation)};
  if (verdict.is_mismatch()) return {Reach::Mismatch, reason};
  if (verdict.kind == Verdict::Kind::Inconclusive) return {Reach::Inconclusive, reason};
  const bool interpreted =
      std::ranges::count(truth.outcomes, interp::Ending::Unsupported, &interp::Outcome::ending) == 0;
  return {interpreted ? Reach::NotRecompiled : Reach::NotInterpreted, reason};
}

}  // namespace

std::string_view name_of(Reach reach) {
  constexpr std::string_view names[] = {"mismatch",     "not-interpreted", "not-recompiled",
                                        "inconclusive", "agrees",          "judged"};
  return names[static_cast<std::size_t>(reach)];
}

Coverage measure_coverage(rdna::Opcode opcode, Host& host, const CoverageOptions& options) {
  Coverage best;
  for (std::uint64_t round = 0; round < options.rounds || (round < rounds_to_go_red && best.reach != Reach::Judged);
       ++round) {
    Coverage coverage =
        coverage_of(fuzz::numbered_sweep(opcode, options.seed, round), host, best.reach != Reach::Judged);
    if (coverage.reach == Reach::Mismatch) return coverage;
    if (round == 0 || coverage.reach > best.reach) best = std::move(coverage);
  }
  return best;
}

}  // namespace lockstep::lab
