#include "lab/job_pool.hpp"

#include <algorithm>
#include <map>

#include "gpu_exec/process/message.hpp"
#include "lab/jobs.hpp"

namespace lockstep::lab {
namespace {

Result<Jobs::Runner> start_job(const JobPool& pool) {
  LOCKSTEP_ASSIGN(TaskRunner runner, pool.start_job());
  return Jobs::Runner{[runner = std::move(runner)](const Bytes& request) {
    std::uint64_t task = 0;
    process::MessageReader{request}.get(task);
    return runner(task);
  }};
}

}  // namespace

Status run(const JobPool& pool) {
  const process::Limits limits{.wall_time = pool.task_limit, .memory_bytes = job_memory_bytes};
  std::vector<std::uint64_t> task_of_job(std::min(pool.tasks, pool.jobs != 0 ? pool.jobs : usable_cores()));
  Jobs jobs{task_of_job.size(), [&] { return start_job(pool); }};
  std::map<std::uint64_t, process::Reply> waiting;
  std::uint64_t next_task = 0;
  std::uint64_t next_reported = 0;
  while (next_reported < pool.tasks) {
    for (auto job = jobs.idle_job(); job && next_task < pool.tasks; job = jobs.idle_job()) {
      task_of_job[*job] = next_task;
      LOCKSTEP_TRY(jobs.give(*job, process::MessageWriter{}.put(next_task++).take(), limits));
    }
    LOCKSTEP_ASSIGN(auto finished, jobs.collect());
    for (Jobs::Finished& each : finished) waiting.emplace(task_of_job[each.job], std::move(each.reply));
    while (!waiting.empty() && waiting.begin()->first == next_reported) {
      pool.finish_task(next_reported++, waiting.begin()->second);
      waiting.erase(waiting.begin());
    }
  }
  return {};
}

}  // namespace lockstep::lab
