#include "lab/reduce/hasty_reduction.hpp"

#include "fuzz/reduce/isolated_check.hpp"
#include "oracles/machine/haste.hpp"
#include "oracles/subjects/runner_subject.hpp"

namespace lockstep::lab {

Bench in_haste(const Bench& bench) {
  if (is_runner(bench.subject.name())) return bench;
  return {bench.subject, machine::hasty(bench.host), bench.target, bench.interpreter, bench.both, bench.truths};
}

Result<fuzz::Reduced<AnyCase>> reduce_hastily(const AnyCase& test, const CheckOnBench& check, Bench bench,
                                              fuzz::ReduceOptions options) {
  const auto reduce_on = [&](Bench used) {
    options.hangs_are_quick = &used.host != &bench.host;
    return fuzz::reduce_case(test, [&](const AnyCase& candidate) { return check(candidate, used); }, options);
  };
  Result<fuzz::Reduced<AnyCase>> reduced = reduce_on(in_haste(bench));
  if (!reduced || !options.hangs_are_quick || reduced->verdict.signature != "hang") return reduced;
  const Verdict patient =
      fuzz::IsolatedCheck{[&](const Bytes&) { return check(reduced->test, bench); }, options.isolation}({});
  // The whole fuel may outlast the limit on CPU time.
  return patient.signature.ends_with("hang") ? std::move(reduced) : reduce_on(bench);
}

}  // namespace lockstep::lab
