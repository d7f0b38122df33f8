#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "gpu_exec/process/child.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep::lab {

// Far above what a case within the limits needs; a runaway subject must not take the machine down.
inline constexpr std::uint64_t job_memory_bytes = 12ULL << 30;

std::uint64_t usable_cores();

// Child processes that each work on one request at a time. None waits for another, and one that has died is replaced
// when it is next given work. The caller must be single-threaded.
class Jobs {
 public:
  using Runner = std::function<Bytes(const Bytes& request)>;

  struct Finished {
    std::size_t job = 0;
    process::Reply reply;
  };

  // `start` runs in each child, once.
  Jobs(std::size_t count, std::function<Result<Runner>()> start);
  Jobs(const Jobs&) = delete;
  Jobs& operator=(const Jobs&) = delete;
  // Kills the jobs that are busy. Idle ones first reap their own children, so that their CPU time is counted.
  ~Jobs();

  [[nodiscard]] std::optional<std::size_t> idle_job() const;

  Status give(std::size_t job, Bytes request, const process::Limits& limits);
  // Waits a few milliseconds at most. An error is that of a job's start.
  Result<std::vector<Finished>> collect();

 private:
  enum class State : std::uint8_t { Idle, Starting, Working };

  struct Job {
    std::unique_ptr<process::Child> child;
    State state = State::Idle;
    Bytes request;
    process::Limits limits;
  };

  std::function<Result<Runner>()> start_;
  std::vector<Job> jobs_;
  std::chrono::steady_clock::time_point limits_checked_;
};

}  // namespace lockstep::lab
