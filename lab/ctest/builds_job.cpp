#include "lab/ctest/builds_job.hpp"

#include <algorithm>
#include <iterator>

#include "gpu_exec/process/scratch_directory.hpp"
#include "lab/ctest/pattern.hpp"

namespace lockstep::ctest {
namespace {

Result<std::vector<TestResult>> select_tests(const BuildsJob& job, const Build& base, const Build& head) {
  std::vector<TestResult> tests;
  std::set<std::string> seen;
  for (const Build* build : {&head, &base}) {
    for (const Test& test : build->tests) {
      const Result<bool> selected = contains_match(test.name, job.tests);
      if (!selected) return selected.error().within("--tests");
      if (*selected && seen.insert(test.name).second) tests.push_back({test.name});
    }
  }
  if (!tests.empty()) return tests;
  if (job.tests.empty())
    return bad_input("{} and {} have no tests; a multi-config build needs --config", job.base, job.head);
  return bad_input("--tests: no test in {} or {} matches '{}'", job.base, job.head, job.tests);
}

void add(Side& side, const Run& run) {
  ++(run.outcome == Outcome::Passed ? side.passed : run.outcome == Outcome::Failed ? side.failed : side.skipped);
  if (!run.reason.empty()) side.reasons.insert(run.reason);
  side.layer += run.layer;
  side.output_cut |= run.output_cut;
}

}  // namespace

Change TestResult::change() const {
  if (!base.ran() || !head.ran()) return Change::Skipped;
  if (base.is_flaky() || head.is_flaky()) return Change::Flaky;
  if (base.failed != 0) return head.failed != 0 ? Change::BothFailing : Change::Fixed;
  return head.failed != 0 ? Change::Broken : Change::BothPassing;
}

std::vector<std::string> TestResult::vuids_only_on_head() const {
  std::vector<std::string> vuids;
  std::ranges::set_difference(head.layer.vuids, base.layer.vuids, std::back_inserter(vuids));
  return vuids;
}

Result<BuildsReport> run_builds(const BuildsJob& job,
                                const std::function<void(std::uint64_t done, std::uint64_t total)>& progress) {
  process::Launcher launcher;
  LOCKSTEP_ASSIGN(const Build base, list_tests(job.base, job.config, launcher));
  LOCKSTEP_ASSIGN(const Build head, list_tests(job.head, job.config, launcher));
  if (base.folder == head.folder) return bad_input("{}: --base and --head are the same folder", job.head);
  BuildsReport report{job};
  LOCKSTEP_ASSIGN(report.tests, select_tests(job, base, head));

  LOCKSTEP_ASSIGN(const auto scratch, process::ScratchDirectory::create());
  LOCKSTEP_ASSIGN(auto environment, layer_environment(scratch.path()));
  TestRunner runner{{std::move(environment), job.time_limit}, launcher};
  std::uint64_t done = 0;
  for (std::uint64_t round = 0; round < job.runs; ++round) {
    for (TestResult& result : report.tests) {
      // The sides take turns to go first, so that neither always meets what the other left behind.
      for (const bool on_base : {round % 2 == 0, round % 2 != 0}) {
        const Build& build = on_base ? base : head;
        const Test* const test = build.find(result.name);
        add(on_base ? result.base : result.head,
            test != nullptr ? runner.run(*test, build, on_base ? head : base)
                            : Run{Outcome::Skipped, on_base ? "only on head" : "only on base"});
      }
      progress(++done, job.runs * report.tests.size());
    }
  }
  std::ranges::sort(report.tests, {},
                    [](const TestResult& each) { return std::pair{each.change(), std::string_view{each.name}}; });
  return report;
}

}  // namespace lockstep::ctest
