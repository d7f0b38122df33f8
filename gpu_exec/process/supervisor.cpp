// Commands are started by a process of their own, a fresh image of this program, for three reasons.
// - A child's ru_maxrss starts at the size of the process that forked it, and this one is small however large we are.
// - As a subreaper it inherits every orphan, daemons included, so it can count and kill them all.
// - It outlives a SIGKILL to us by long enough to do so.
// Memory is watched and not limited, because AddressSanitizer reserves more address space than RLIMIT_AS could allow.
#include "gpu_exec/process/supervisor.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <tuple>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu_exec/process/channel.hpp"
#include "gpu_exec/process/procfs.hpp"
#include "gpu_exec/process/time_limit.hpp"

namespace lockstep::process::supervisor {

// Without our own name in it, so that killing the lab by name leaves the supervisor to clean up.
const char* const name = "run-supervisor";

namespace {

using Clock = std::chrono::steady_clock;

// A program can touch some tens of MiB in this time, which is how far it may overshoot its cap.
constexpr std::chrono::milliseconds watch_interval{10};
// For a process that SIGKILL does not end: one stuck in a driver, or another user's.
constexpr std::chrono::seconds kill_patience{10};

double seconds(const timeval& time) { return static_cast<double>(time.tv_sec) + 1e-6 * time.tv_usec; }

struct Pipe {
  static Pipe open() {
    std::array<int, 2> ends{-1, -1};
    std::ignore = pipe2(ends.data(), O_CLOEXEC);  // a failure leaves the ends invalid
    return {FileDescriptor(ends[0]), FileDescriptor(ends[1])};
  }
  [[nodiscard]] bool valid() const { return reader.number() >= 0; }

  FileDescriptor reader;
  std::optional<FileDescriptor> writer;
};

// The start and the end of a stream.
class Capture {
 public:
  explicit Capture(std::uint64_t most_bytes) : head_size_(most_bytes / 2), tail_size_(most_bytes - head_size_) {
    fcntl(pipe.reader.number(), F_SETFL, O_NONBLOCK);
  }

  [[nodiscard]] int source() const { return ended_ ? -1 : pipe.reader.number(); }
  [[nodiscard]] std::uint64_t bytes_read() const { return text_.size() + dropped_; }

  // Takes what the pipe holds now.
  void read_some() {
    static std::array<char, 1 << 20> block;  // the most that a pipe can be made to hold
    const ssize_t count = read(pipe.reader.number(), block.data(), block.size());
    ended_ = count == 0;
    if (count <= 0) return;
    text_.append(block.data(), count);
    if (excess() > tail_size_) drop_middle();
  }

  std::string text() {
    drop_middle();
    if (dropped_ != 0) text_.insert(head_size_, fmt::format("\n[{} bytes left out]\n", dropped_));
    return std::move(text_);
  }

  Pipe pipe = Pipe::open();

 private:
  [[nodiscard]] std::uint64_t excess() const {
    return text_.size() - std::min<std::uint64_t>(text_.size(), head_size_ + tail_size_);
  }
  void drop_middle() {
    const std::uint64_t count = excess();
    if (count != 0) text_.erase(head_size_, count);
    dropped_ += count;
  }

  std::uint64_t head_size_;
  std::uint64_t tail_size_;
  std::uint64_t dropped_ = 0;
  std::string text_;
  bool ended_ = false;
};

std::vector<char*> pointers_to(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Whether we were told to leave. SIGCHLD only wakes us.
bool take_signals(int signals) {
  bool leave = false;
  for (signalfd_siginfo signal{}; read(signals, &signal, sizeof signal) > 0;) leave |= signal.ssi_signo != SIGCHLD;
  return leave;
}

class Run {
 public:
  Run(Command command, int signals)
      : command_(std::move(command)),
        signals_(signals),
        output_(command_.capture_bytes),
        errors_(command_.capture_bytes) {}

  RunResult execute(std::optional<FileDescriptor>& talk) {
    const Status started = start(talk);
    const std::optional<Ending> cut_short = started ? watch() : std::nullopt;
    result_.wall_seconds = std::chrono::duration<double>(Clock::now() - start_time_).count();
    kill_the_rest();
    if (!started) return {.ending = Ending::NotStarted, .errors = started.error().message};
    result_.ending = cut_short ? *cut_short : own_ending();
    if (result_.ending == Ending::Exited) result_.code = WEXITSTATUS(status_);
    if (result_.ending == Ending::Signalled) result_.code = WTERMSIG(status_);
    output_.read_some();
    errors_.read_some();
    result_.output = output_.text();
    result_.errors = errors_.text();
    return std::move(result_);
  }

 private:
  struct StartFailure {
    int error = 0;
    bool entered_directory = false;
  };

  // A real fork: after vfork, the child's peak would start at all that we have mapped, libraries included.
  Status start(std::optional<FileDescriptor>& talk) {
    Pipe report = Pipe::open();
    const auto arguments = pointers_to(command_.line.arguments);
    const auto environment = pointers_to(command_.line.environment);
    const pid_t self = getpid();
    pid_ = report.valid() && output_.pipe.valid() && errors_.pipe.valid() ? fork() : -1;
    if (pid_ < 0) return environment_error("no new process: {}", std::strerror(errno));
    if (pid_ == 0) {
      prepare_child(self, talk);
      StartFailure failure{.entered_directory = command_.directory.empty() || chdir(command_.directory.c_str()) == 0};
      if (failure.entered_directory) execve(arguments[0], arguments.data(), environment.data());
      failure.error = errno;
      std::ignore = write(report.writer->number(), &failure, sizeof failure);
      _exit(EXIT_FAILURE);
    }
    for (auto* end : {&report.writer, &output_.pipe.writer, &errors_.pipe.writer, &talk}) end->reset();
    StartFailure failure;
    if (read(report.reader.number(), &failure, sizeof failure) > 0) return explain(failure);
    return {};
  }

  void prepare_child(pid_t parent, const std::optional<FileDescriptor>& talk) const {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(EXIT_FAILURE);
    setpgid(0, 0);
    // If the machine runs out before the cap is reached, the kernel should pick this process and no other.
    std::ignore = write(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC), "1000", 4);
    if (talk) dup2(talk->number(), STDIN_FILENO);
    dup2((talk ? talk : output_.pipe.writer)->number(), STDOUT_FILENO);
    dup2(errors_.pipe.writer->number(), STDERR_FILENO);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
  }

  [[nodiscard]] Error explain(const StartFailure& failure) const {
    const std::string& program = command_.line.arguments[0];
    const char* cause = std::strerror(failure.error);
    if (!failure.entered_directory) return environment_error("cannot enter {}: {}", command_.directory, cause);
    if (failure.error == ENOEXEC) cause = "it is neither a program for this machine nor a script that starts with #!";
    if (failure.error == ENOENT && access(program.c_str(), F_OK) == 0) cause = "its interpreter or loader is missing";
    return environment_error("{}: {}", program, cause);
  }

  // Until the command's first process ends, or we have a reason to end it.
  std::optional<Ending> watch() {
    auto next_look = start_time_ + watch_interval;
    TimeLimit limit = TimeLimit::unless_zero(command_.timeout);
    for (;;) {
      std::array<pollfd, 4> events{
          {{control_socket, POLLIN}, {signals_, POLLIN}, {output_.source(), POLLIN}, {errors_.source(), POLLIN}}};
      poll(events.data(), events.size(), watch_interval.count());
      if (events[2].revents != 0) output_.read_some();
      if (events[3].revents != 0) errors_.read_some();
      if (command_.output_cap != 0 && output_.bytes_read() + errors_.bytes_read() > command_.output_cap) {
        return Ending::Flooded;
      }
      if (events[1].revents != 0) {
        if (take_signals(signals_)) return Ending::Interrupted;
        reap();
        if (ended_) return std::nullopt;
      }
      if (events[0].revents != 0) return Ending::Interrupted;
      if (limit.has_passed()) return Ending::TimedOut;
      if (Clock::now() < next_look) continue;
      if (!kills_before_) kills_before_ = out_of_memory_kills();
      if (over_memory_cap()) return Ending::OutOfMemory;
      next_look = Clock::now() + watch_interval;
    }
  }

  bool over_memory_cap() {
    if (command_.memory_cap == 0) return false;
    const std::vector<int> processes = descendants_of(getpid());
    const auto sum = [&](auto measure) {
      std::uint64_t bytes = 0;
      for (const int pid : processes) bytes += measure(pid);
      return bytes;
    };
    std::uint64_t bytes = sum(resident_bytes);
    // Forks share pages, which the quick sum counts again for each.
    if (bytes > command_.memory_cap && processes.size() > 1) bytes = sum(proportional_bytes);
    if (bytes <= command_.memory_cap) return false;
    result_.peak_bytes = std::max(result_.peak_bytes, bytes);
    return true;
  }

  // Whether any child is left.
  bool reap() {
    for (;;) {
      int status = 0;
      rusage usage{};
      const pid_t pid = wait4(-1, &status, WNOHANG | __WALL, &usage);
      if (pid <= 0) return pid == 0;
      result_.cpu_seconds += seconds(usage.ru_utime) + seconds(usage.ru_stime);
      result_.peak_bytes = std::max(result_.peak_bytes, static_cast<std::uint64_t>(usage.ru_maxrss) << 10);
      if (pid == pid_ && !ended_) {
        status_ = status;
        ended_ = true;
      }
    }
  }

  // A generation at a time: the children of those that we kill become ours, and no pid of ours can have been reused.
  void kill_the_rest() {
    if (pid_ > 0 && !ended_) kill(-pid_, SIGKILL);
    for (TimeLimit limit{kill_patience}; reap() && !limit.has_passed();) {
      for (const int child : children_of(getpid())) kill(child, SIGKILL);
      pollfd death{signals_, POLLIN};
      poll(&death, 1, watch_interval.count());
      take_signals(signals_);
    }
  }

  [[nodiscard]] Ending own_ending() const {
    // A peak between two looks counts too, so that the outcome does not depend on when we looked.
    if (command_.memory_cap != 0 && result_.peak_bytes > command_.memory_cap) return Ending::OutOfMemory;
    if (WIFEXITED(status_)) return Ending::Exited;
    const bool by_the_kernel = WTERMSIG(status_) == SIGKILL && kills_before_ && out_of_memory_kills() > *kills_before_;
    return by_the_kernel ? Ending::OutOfMemory : Ending::Signalled;
  }

  Command command_;
  int signals_;
  Capture output_;
  Capture errors_;
  Clock::time_point start_time_ = Clock::now();
  pid_t pid_ = -1;
  bool ended_ = false;
  int status_ = 0;
  std::optional<std::uint64_t> kills_before_;
  RunResult result_;
};

void forbid_core_files() {
  // A limit of one byte is the kernel's sign not to start a crash reporter either.
  for (const rlim_t bytes : {1, 0}) {
    const rlimit limit{bytes, bytes};
    if (setrlimit(RLIMIT_CORE, &limit) == 0) return;
  }
}

void serve() {
  std::optional<FileDescriptor> talk;
  if (fcntl(talk_socket, F_SETFD, FD_CLOEXEC) == 0) talk.emplace(talk_socket);
  fcntl(control_socket, F_SETFD, FD_CLOEXEC);
  prctl(PR_SET_NAME, name);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  forbid_core_files();
  sigset_t handled;
  sigemptyset(&handled);
  for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT}) sigaddset(&handled, signal);
  sigprocmask(SIG_SETMASK, &handled, nullptr);
  const FileDescriptor signals(signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC));
  if (signals.number() < 0) return;

  const Channel channel{FileDescriptor(control_socket)};
  while (const auto request = channel.receive()) {
    Command command;
    if (!decode(*request, command)) return;
    if (!channel.send(encode(Run(std::move(command), signals.number()).execute(talk)))) return;
  }
}

// Before the program's other initialisers, so that the supervisor stays small and main() needs no hook.
[[gnu::constructor(101)]] void serve_if_started_as_supervisor() {
  if (std::strcmp(program_invocation_name, name) != 0) return;
  serve();
  _exit(EXIT_SUCCESS);
}

}  // namespace
}  // namespace lockstep::process::supervisor
