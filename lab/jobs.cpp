#include "lab/jobs.hpp"

#include <algorithm>

#include <malloc.h>
#include <poll.h>
#include <sched.h>

#include "gpu_exec/process/message.hpp"

namespace lockstep::lab {
namespace {

constexpr std::chrono::milliseconds limit_check_interval{20};
constexpr std::chrono::seconds trim_interval{1};
constexpr process::Limits start_limits{.wall_time = std::chrono::minutes{5}, .memory_bytes = job_memory_bytes};
constexpr process::Limits stop_limits{.wall_time = std::chrono::seconds{10}};

enum class Order : std::uint8_t { Start, Work, Stop };

Bytes order(Order kind, const Bytes& request = {}) { return process::MessageWriter{}.put(kind, request).take(); }

void serve(const std::function<Result<Jobs::Runner>()>& start, const process::Channel& channel) {
  Jobs::Runner runner;
  auto trimmed = std::chrono::steady_clock::now();
  while (const std::optional<Bytes> message = channel.receive()) {
    Order kind{};
    Bytes request;
    process::MessageReader{*message}.get(kind, request);
    Bytes reply;
    if (kind == Order::Work) {
      reply = runner(request);
    } else if (kind == Order::Stop) {
      runner = nullptr;
    } else if (auto started = start()) {
      runner = std::move(*started);
    } else {
      reply = process::MessageWriter{}.put(started.error().kind, started.error().message).take();
    }
    if (!channel.send(reply)) return;
    // Or the heap stays as large as the largest case so far has made it, and so does each fork's copy.
    if (const auto now = std::chrono::steady_clock::now(); now - trimmed >= trim_interval) {
      malloc_trim(0);
      trimmed = now;
    }
  }
}

Status status_of_start(const process::Reply& reply) {
  if (reply.outcome != process::Outcome::Answered) return environment_error("a starting job {}", reply.reason);
  if (reply.message.empty()) return {};
  Error error;
  process::MessageReader{reply.message}.get(error.kind, error.message);
  return error;
}

}  // namespace

std::uint64_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

Jobs::Jobs(std::size_t count, std::function<Result<Runner>()> start) : start_(std::move(start)), jobs_(count) {}

Jobs::~Jobs() {
  for (Job& job : jobs_) {
    if (job.state == State::Idle && job.child && job.child->running()) job.child->ask(order(Order::Stop), stop_limits);
  }
}

std::optional<std::size_t> Jobs::idle_job() const {
  const auto idle = std::ranges::find(jobs_, State::Idle, &Job::state);
  if (idle == jobs_.end()) return std::nullopt;
  return idle - jobs_.begin();
}

Status Jobs::give(std::size_t job, Bytes request, const process::Limits& limits) {
  Job& chosen = jobs_[job];
  if (chosen.child && chosen.child->running()) {
    chosen.state = State::Working;
    chosen.child->post(order(Order::Work, request), limits);
    return {};
  }
  LOCKSTEP_ASSIGN(auto child,
                  process::Child::start([this](const process::Channel& channel) { serve(start_, channel); }));
  chosen = {std::move(child), State::Starting, std::move(request), limits};
  chosen.child->post(order(Order::Start), start_limits);
  return {};
}

Result<std::vector<Jobs::Finished>> Jobs::collect() {
  std::vector<pollfd> sockets;
  for (Job& job : jobs_) sockets.push_back({job.state == State::Idle ? -1 : job.child->socket(), POLLIN, 0});
  poll(sockets.data(), sockets.size(), static_cast<int>(limit_check_interval.count()));
  // Checking limits reads /proc, which costs too much to do for every job after every answer.
  const auto now = std::chrono::steady_clock::now();
  const bool check_limits = now - limits_checked_ >= limit_check_interval;
  if (check_limits) limits_checked_ = now;

  std::vector<Finished> finished;
  for (std::size_t i = 0; i < jobs_.size(); ++i) {
    Job& job = jobs_[i];
    if (job.state == State::Idle || (sockets[i].revents == 0 && !check_limits)) continue;
    std::optional<process::Reply> reply = job.child->poll();
    if (!reply) continue;
    if (job.state == State::Starting) {
      LOCKSTEP_TRY(status_of_start(*reply));
      job.state = State::Working;
      job.child->post(order(Order::Work, job.request), job.limits);
    } else {
      job.state = State::Idle;
      finished.push_back({i, std::move(*reply)});
    }
  }
  return finished;
}

}  // namespace lockstep::lab
