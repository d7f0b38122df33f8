#include "lab/check_job/check_job.hpp"

#include <algorithm>

#include "fuzz/reduce/isolated_check.hpp"
#include "lab/check/open_bench.hpp"
#include "lab/check/tally.hpp"
#include "lab/check/wire.hpp"
#include "lab/check_job/plan_check.hpp"
#include "lab/inputs.hpp"
#include "lab/job_pool.hpp"
#include "lab/reduce/reduce_finding.hpp"
#include "lab/replay/replay_check.hpp"
#include "lab/replay/replay_plan.hpp"
#include "oracles/subjects/adapter_subject.hpp"
#include "oracles/subjects/runner_subject.hpp"

namespace lockstep::lab {
namespace {

// For all of a case but the driver's part, which has its own limit.
constexpr std::chrono::minutes case_time_limit{5};

struct Task {
  const Batch& batch;
  std::uint64_t index;
};

Task locate(const std::vector<Batch>& batches, std::uint64_t task) {
  auto batch = batches.begin();
  for (; task >= batch->count; ++batch) task -= batch->count;
  return {*batch, task};
}

Result<TaskRunner> start_job(const CheckOptions& options, const std::vector<Batch>& batches) {
  LOCKSTEP_ASSIGN(const OpenBench opened, open_bench(options, std::ranges::any_of(batches, &Batch::needs_both_hosts)));
  return TaskRunner{[opened, &batches](std::uint64_t number) {
    Bench bench = opened.bench();
    const Task task = locate(batches, number);
    return pack({opened.host->name(), task.batch.judge(task.index, bench), declared_version(bench.subject)});
  }};
}

}  // namespace

Result<CheckReport> run_check(const CheckOptions& options, const ProgressCallback& progress) {
  LOCKSTEP_ASSIGN(const Plan plan, is_replay(options.subject) ? plan_replay_check(options) : plan_check(options));
  const std::vector<Batch>& batches = plan.batches;
  Tally tally{options.out, shell_quoted(options.program) + " check", replay_flags(options),
              [&](const Judgement& found) { return options.reduce ? with_reduced_case(found, options) : found; }};
  std::string device = options.host.on;
  std::string subject_version;

  JobPool pool{.jobs = options.jobs, .task_limit = case_time_limit + 2 * options.host.vulkan.time_limit};
  for (const Batch& batch : batches) pool.tasks += batch.count;
  pool.start_job = [&] { return start_job(options, batches); };
  pool.finish_task = [&](std::uint64_t number, const process::Reply& result) {
    const Task task = locate(batches, number);
    if (result.outcome == process::Outcome::Answered) {
      JobReply reply = unpack(result.message);
      device = std::move(reply.device);
      subject_version = std::move(reply.subject_version);
      for (const Judgement& judgement : reply.judgements) tally.add(task.batch, task.index, judgement);
    } else {
      Judgement lost{task.batch.row, fuzz::lost_check(result)};
      if (task.batch.case_file) lost.case_file = task.batch.case_file(task.index);
      tally.add(task.batch, task.index, lost);
    }
    progress(number + 1, pool.tasks);
  };
  LOCKSTEP_TRY(run(pool));

  CheckReport report = std::move(tally).finish();
  report.warnings.insert(report.warnings.begin(), plan.warnings.begin(), plan.warnings.end());
  report.subject = options.subject;
  report.subject_version = subject_version;
  report.probing = plan.probing;
  report.device = is_runner(options.subject) ? "the runner's own device" : device;
  report.seed = options.seed;
  return report;
}

}  // namespace lockstep::lab
