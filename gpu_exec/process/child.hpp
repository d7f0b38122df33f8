#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "gpu_exec/process/channel.hpp"
#include "gpu_exec/process/time_limit.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep::process {

// What a child may spend on one request.
struct Limits {
  std::chrono::milliseconds wall_time{60'000};
  std::optional<std::chrono::milliseconds> cpu_time;
  std::optional<std::uint64_t> memory_bytes;  // resident, beyond what it inherited
};

enum class Outcome : std::uint8_t { Answered, TimedOut, OutOfMemory, Died };

struct Reply {
  Outcome outcome = Outcome::Answered;
  Bytes message;
  std::string reason;  // without an answer: what became of the child ("was killed by ..."), and its last output
};

// A fork of this process that answers requests. It has no file of ours open, prints to a private log, and dies with
// us. The caller must be single-threaded, since the child runs on without exec.
class Child {
 public:
  static Result<std::unique_ptr<Child>> start(const std::function<void(const Channel&)>& serve);

  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  // Kills and reaps the child, which adds its CPU time to getrusage(RUSAGE_CHILDREN).
  ~Child();

  // False once it has ended, and in later forks of the process that started it: they need a child of their own.
  [[nodiscard]] bool running();

  // Needs a running child. After any outcome but Answered, the child is gone.
  Reply ask(std::span<const std::uint8_t> request, const Limits& limits);

  // ask() in two steps, for a caller with several children. After post(), poll() gives nothing while the child works
  // within its limits. Call it when socket() is readable, and several times a second.
  void post(std::span<const std::uint8_t> request, const Limits& limits);
  std::optional<Reply> poll();
  int socket() { return channel_.socket().number(); }

 private:
  Child(FileDescriptor socket, FileDescriptor log);

  void stop();
  bool within_limits();
  Reply await();
  [[nodiscard]] std::string describe_death() const;

  Channel channel_;
  FileDescriptor log_;
  int parent_;
  std::uint64_t inherited_bytes_;
  int pid_ = 0;  // 0 once reaped
  int wait_status_ = 0;

  // Of the request in hand.
  Limits limits_;
  TimeLimit wall_time_;
  std::chrono::nanoseconds cpu_before_{};
  bool sent_ = false;
  std::optional<Reply> overrun_;
};

}  // namespace lockstep::process
