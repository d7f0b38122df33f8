#include "gpu_exec/process/child.hpp"

#include <csignal>
#include <cstdio>

#include <gmock/gmock.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "gpu_exec/process/message.hpp"

namespace lockstep::process {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

void echo(const Channel& channel) {
  while (const auto request = channel.receive()) {
    if (!channel.send(*request)) return;
  }
}

[[noreturn]] void hang(const Channel& /*channel*/) {
  for (;;) pause();
}

[[noreturn]] void spin(const Channel& /*channel*/) {
  for (;;) getppid();
}

// The request is far larger than a socket's buffer, so sending it waits on the child too.
Reply ask_once(const std::function<void(const Channel&)>& serve, const Limits& limits = {}) {
  const auto child = *Child::start(serve);
  Reply reply = child->ask(Bytes(3'000'000, 7), limits);
  EXPECT_EQ(child->running(), reply.outcome == Outcome::Answered);
  return reply;
}

std::chrono::microseconds cpu_time_of_children() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return std::chrono::seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         std::chrono::microseconds(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

TEST(Child, AnswersEmptyAndLargeRequests) {
  const auto child = *Child::start(echo);
  for (const std::size_t size : {0, 5, 5'000'000}) {
    Bytes request(size);
    for (std::size_t i = 0; i < size; ++i) request[i] = i % 251;
    const Reply reply = child->ask(request, {});
    EXPECT_EQ(reply.outcome, Outcome::Answered);
    EXPECT_TRUE(reply.message == request);
  }
}

TEST(Child, IsKilledAtTheDeadline) { EXPECT_EQ(ask_once(hang, {.wall_time = 50ms}).outcome, Outcome::TimedOut); }

TEST(Child, IsKilledAtTheCpuLimitAndAccountedFor) {
  const auto before = cpu_time_of_children();
  const Reply reply = ask_once(spin, {.cpu_time = 100ms});
  EXPECT_EQ(reply.outcome, Outcome::TimedOut);
  EXPECT_THAT(reply.reason, HasSubstr("CPU"));
  EXPECT_GE(cpu_time_of_children() - before, 90ms);
}

TEST(Child, IsKilledAtTheMemoryLimit) {
  const auto hoard = [](const Channel& channel) {
    const Bytes touched(100 << 20, 1);
    std::ignore = channel.send(touched);
    hang(channel);
  };
  EXPECT_EQ(ask_once(hoard, {.memory_bytes = 20 << 20}).outcome, Outcome::OutOfMemory);
}

TEST(Child, ReportsItsDeathAndLastOutput) {
  const Reply killed = ask_once([](const Channel&) {
    dprintf(STDOUT_FILENO, "farewell\n");
    raise(SIGTERM);
  });
  EXPECT_EQ(killed.outcome, Outcome::Died);
  EXPECT_THAT(killed.reason, testing::AllOf(HasSubstr("signal 15"), HasSubstr("farewell")));
  EXPECT_THAT(ask_once([](const Channel&) { throw std::bad_alloc(); }).reason,
              testing::AllOf(HasSubstr("status 1"), HasSubstr("bad_alloc")));
}

TEST(Child, DiesWithItsParent) {
  const auto parent = *Child::start([](const Channel& channel) {
    const auto child = *Child::start([](const Channel& inner) {
      if (inner.receive() && inner.send(MessageWriter().put(getpid()).take())) hang(inner);
    });
    if (channel.receive() && channel.send(child->ask({}, {}).message)) hang(channel);
  });
  pid_t grandchild = 0;
  ASSERT_TRUE(MessageReader(parent->ask({}, {}).message).get(grandchild).complete());
  const FileDescriptor watch(static_cast<int>(syscall(SYS_pidfd_open, grandchild, 0)));
  if (watch.number() < 0) GTEST_SKIP() << "this kernel has no pidfd_open";

  ASSERT_EQ(parent->ask({}, {.wall_time = 1ms}).outcome, Outcome::TimedOut);
  pollfd ended{.fd = watch.number(), .events = POLLIN};
  EXPECT_EQ(poll(&ended, 1, 60'000), 1);
}

TEST(Message, ReadsBackWholeAndRefusesEveryTruncation) {
  const std::vector<std::string> names{"one", "", "three"};
  const Bytes message = MessageWriter().put(7, names, Words{1, 2}).take();
  int number = 0;
  std::vector<std::string> read_names;
  Words words;
  ASSERT_TRUE(MessageReader(message).get(number, read_names, words).complete());
  EXPECT_EQ(number, 7);
  EXPECT_EQ(read_names, names);
  EXPECT_EQ(words, (Words{1, 2}));
  for (std::size_t size = 0; size < message.size(); ++size) {
    EXPECT_FALSE(MessageReader(std::span(message).first(size)).get(number, read_names, words).complete()) << size;
  }
}

}  // namespace
}  // namespace lockstep::process
