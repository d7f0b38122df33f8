#include "lab/job_pool.hpp"

#include <csignal>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

namespace lockstep::lab {
namespace {

using process::Outcome;

TEST(JobPool, ACrashOrAHangCostsOneTaskAndOrderIsKept) {
  JobPool pool{.tasks = 20, .jobs = 3, .task_limit = std::chrono::seconds{2}};
  pool.start_job = [] {
    return TaskRunner{[](std::uint64_t task) {
      if (task == 4) std::raise(SIGKILL);
      if (task == 9) pause();
      return Bytes{static_cast<std::uint8_t>(task)};
    }};
  };
  std::uint64_t next = 0;
  pool.finish_task = [&](std::uint64_t task, const process::Reply& reply) {
    EXPECT_EQ(task, next++);
    EXPECT_EQ(reply.outcome, task == 4 ? Outcome::Died : task == 9 ? Outcome::TimedOut : Outcome::Answered);
    if (reply.outcome == Outcome::Answered) {
      EXPECT_THAT(reply.message, testing::ElementsAre(task));
    }
  };
  EXPECT_TRUE(run(pool));
  EXPECT_EQ(next, 20);
}

TEST(JobPool, AJobThatCannotStartEndsTheRun) {
  JobPool pool{.tasks = 5, .jobs = 2, .task_limit = std::chrono::seconds{60}};
  pool.start_job = []() -> Result<TaskRunner> { return environment_error("no device"); };
  pool.finish_task = [](std::uint64_t, const process::Reply&) { ADD_FAILURE(); };
  const Status status = run(pool);
  ASSERT_FALSE(status);
  EXPECT_EQ(status.error().message, "no device");
}

}  // namespace
}  // namespace lockstep::lab
