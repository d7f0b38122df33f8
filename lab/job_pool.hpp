#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

#include "gpu_exec/process/child.hpp"
#include "recompiler/support/result.hpp"

// Numbered tasks spread over child processes, so that a crash or a hang costs one task and not the run.
namespace lockstep::lab {

using TaskRunner = std::function<Bytes(std::uint64_t task)>;

struct JobPool {
  std::uint64_t tasks = 0;
  std::uint64_t jobs = 0;  // 0 for one on each core
  std::chrono::milliseconds task_limit{};
  // Runs in each child, once. Its error ends the whole run.
  std::function<Result<TaskRunner>()> start_job;
  // Runs in the caller's process, for one task at a time and in their order.
  std::function<void(std::uint64_t task, const process::Reply& reply)> finish_task;
};

Status run(const JobPool& pool);

}  // namespace lockstep::lab
