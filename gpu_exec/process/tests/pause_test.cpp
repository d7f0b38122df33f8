// In each test the subject stops the process that watches it, for longer than its limit, and then answers at once.
#include <csignal>
#include <cstdlib>
#include <thread>

#include <gtest/gtest.h>
#include <unistd.h>

#include "gpu_exec/process/child.hpp"
#include "gpu_exec/process/conversation.hpp"

namespace lockstep::process {
namespace {

using namespace std::chrono_literals;

constexpr auto limit = 2s;

Command pausing(const std::string& watcher) {
  const std::string script =
      fmt::format("sleep 0.1; kill -STOP {0}; sleep 2.5; kill -CONT {0}; sleep 0.1; echo done", watcher);
  return {.line = {.arguments = {"sh", "-c", script}}, .timeout = limit};
}

bool child_answers() {
  const auto child = *Child::start([](const Channel& channel) {
    const auto request = channel.receive();
    kill(getppid(), SIGSTOP);
    std::this_thread::sleep_for(2500ms);
    kill(getppid(), SIGCONT);
    std::this_thread::sleep_for(100ms);
    std::ignore = request && channel.send(*request);
  });
  return child->ask(Bytes{1}, {.wall_time = limit}).outcome == Outcome::Answered;
}

bool program_answers() { return (*Conversation::start(pausing(std::to_string(getpid()))))->read_line() == "done"; }

// The watcher is a fork, so that no shell sees the test itself stop.
TEST(Pause, IsNoHangOfAChild) { EXPECT_EXIT(_exit(child_answers() ? 0 : 1), testing::ExitedWithCode(0), ""); }

TEST(Pause, IsNoHangInAConversation) { EXPECT_EXIT(_exit(program_answers() ? 0 : 1), testing::ExitedWithCode(0), ""); }

TEST(Pause, IsNoHangOfACommand) { EXPECT_EQ(Launcher{}.run(pausing("$PPID")).ending, Ending::Exited); }

}  // namespace
}  // namespace lockstep::process
