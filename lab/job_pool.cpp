// A thread waits on each child. Forking needs a single thread, so the run goes in rounds: when a child dies, the others
// finish the task in hand, the threads end, and the child is replaced.
#include "lab/job_pool.hpp"

#include <algorithm>
#include <future>
#include <map>
#include <mutex>
#include <optional>

#include <sched.h>

#include "gpu_exec/process/child.hpp"
#include "gpu_exec/process/message.hpp"

namespace lockstep::lab {
namespace {

// Far above what a case within the limits needs; a runaway subject must not take the machine down.
constexpr std::uint64_t job_memory_bytes = 12ULL << 30;

enum class Request : std::uint8_t { Start, Task, Stop };

Bytes request(Request kind, std::uint64_t task = 0) { return process::MessageWriter{}.put(kind, task).take(); }

std::uint64_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void serve(const JobPool& pool, const process::Channel& channel) {
  TaskRunner runner;
  while (const std::optional<Bytes> message = channel.receive()) {
    Request kind{};
    std::uint64_t task = 0;
    process::MessageReader{*message}.get(kind, task);
    Bytes reply;
    if (kind == Request::Task) {
      reply = runner(task);
    } else if (kind == Request::Stop) {
      runner = nullptr;  // reaps the job's own children, so that their CPU time is counted
    } else if (auto started = pool.start_job()) {
      runner = std::move(*started);
    } else {
      reply = process::MessageWriter{}.put(started.error().kind, started.error().message).take();
    }
    if (!channel.send(reply)) return;
  }
}

class PoolRun {
 public:
  explicit PoolRun(const JobPool& pool)
      : pool_(pool),
        limits_{.wall_time = pool.task_limit, .memory_bytes = job_memory_bytes},
        children_(std::min(pool.tasks, pool.jobs != 0 ? pool.jobs : usable_cores())) {}

  Status run() {
    while (next_task_ < pool_.tasks) LOCKSTEP_TRY(run_round());
    for (const auto& child : children_) {
      if (child->running()) child->ask(request(Request::Stop), limits_);
    }
    return {};
  }

 private:
  Status run_round() {
    std::vector<bool> fresh;
    for (auto& child : children_) {
      fresh.push_back(!child || !child->running());
      if (!fresh.back()) continue;
      LOCKSTEP_ASSIGN(child, process::Child::start([this](const process::Channel& channel) { serve(pool_, channel); }));
    }
    round_over_ = false;
    std::vector<std::future<Status>> threads;
    for (std::size_t i = 0; i < children_.size(); ++i) {
      threads.push_back(std::async(std::launch::async, &PoolRun::feed, this, children_[i].get(), bool{fresh[i]}));
    }
    for (auto& thread : threads) LOCKSTEP_TRY(thread.get());
    return {};
  }

  Status feed(process::Child* child, bool fresh) {
    if (Status started = fresh ? start(*child) : Status{}; !started) {
      const std::scoped_lock lock{mutex_};
      round_over_ = true;
      return started;
    }
    while (const std::optional<std::uint64_t> task = take_task()) {
      finish(*task, child->ask(request(Request::Task, *task), limits_));
    }
    return {};
  }

  Status start(process::Child& child) const {
    const process::Reply reply = child.ask(request(Request::Start), limits_);
    if (reply.outcome != process::Outcome::Answered) return environment_error("a starting job {}", reply.reason);
    if (reply.message.empty()) return {};
    Error error;
    process::MessageReader{reply.message}.get(error.kind, error.message);
    return error;
  }

  std::optional<std::uint64_t> take_task() {
    const std::scoped_lock lock{mutex_};
    if (round_over_ || next_task_ == pool_.tasks) return std::nullopt;
    return next_task_++;
  }

  void finish(std::uint64_t task, process::Reply reply) {
    const std::scoped_lock lock{mutex_};
    round_over_ = round_over_ || reply.outcome != process::Outcome::Answered;
    waiting_.emplace(task, std::move(reply));
    while (!waiting_.empty() && waiting_.begin()->first == next_reported_) {
      pool_.finish_task(next_reported_++, waiting_.begin()->second);
      waiting_.erase(waiting_.begin());
    }
  }

  const JobPool& pool_;
  process::Limits limits_;
  std::vector<std::unique_ptr<process::Child>> children_;

  std::mutex mutex_;
  bool round_over_ = false;
  std::uint64_t next_task_ = 0;
  std::uint64_t next_reported_ = 0;
  std::map<std::uint64_t, process::Reply> waiting_;
};

}  // namespace

Status run(const JobPool& pool) { return PoolRun{pool}.run(); }

}  // namespace lockstep::lab
