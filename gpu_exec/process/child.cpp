// The parent enforces the limits, by watching the child while it waits for an answer. Resource limits would not do:
// RLIMIT_CPU counts a whole life and not one request, and both AddressSanitizer and GPU drivers reserve far more
// address space than RLIMIT_AS could allow.
#include "gpu_exec/process/child.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu_exec/process/procfs.hpp"

namespace lockstep::process {
namespace {

constexpr int child_socket = 3;
constexpr off_t quoted_log_bytes = 600;

std::chrono::nanoseconds cpu_time(pid_t pid) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0) return {};
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

double seconds(std::chrono::milliseconds time) { return std::chrono::duration<double>(time).count(); }

std::string last_output(int log) {
  const off_t size = std::max<off_t>(lseek(log, 0, SEEK_END), 0);
  std::string text(std::min(size, quoted_log_bytes), '\0');
  if (pread(log, text.data(), text.size(), size - static_cast<off_t>(text.size())) < 0) return {};
  text.erase(text.find_last_not_of(" \n") + 1);
  return text;
}

void keep_only_own_files(int socket, int log) {
  // Either may have one of the numbers that are about to be replaced.
  socket = fcntl(socket, F_DUPFD, child_socket + 1);
  log = fcntl(log, F_DUPFD, child_socket + 1);
  dup2(open("/dev/null", O_RDONLY), STDIN_FILENO);
  dup2(log, STDOUT_FILENO);
  dup2(log, STDERR_FILENO);
  dup2(socket, child_socket);
  closefrom(child_socket + 1);
}

// Never returns or unwinds: the stack, the exit handlers and the stream buffers here are copies of the parent's.
[[noreturn]] void be_child(pid_t parent, int socket, int log, const std::function<void(const Channel&)>& serve) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(EXIT_FAILURE);
  // Ctrl-C reaches the whole process group, and what it means is for the parent to decide.
  std::signal(SIGINT, SIG_IGN);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  keep_only_own_files(socket, log);
  // The socket closes only with the process, so that the parent finds the true exit status.
  const Channel channel{FileDescriptor(child_socket)};
  try {
    serve(channel);
    _exit(EXIT_SUCCESS);
  } catch (const std::exception& error) {
    std::fputs(error.what(), stderr);
  } catch (...) {
    std::fputs("unknown exception", stderr);
  }
  _exit(EXIT_FAILURE);
}

Error cannot_start() { return environment_error("cannot start a child process: {}", std::strerror(errno)); }

}  // namespace

Result<std::unique_ptr<Child>> Child::start(const std::function<void(const Channel&)>& serve) {
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) return cannot_start();
  FileDescriptor near_end(sockets[0]);
  const FileDescriptor far_end(sockets[1]);
  FileDescriptor log(memfd_create("lockstep-child-log", MFD_CLOEXEC));
  if (log.number() < 0) return cannot_start();

  std::unique_ptr<Child> child(new Child(std::move(near_end), std::move(log)));
  const pid_t pid = fork();
  if (pid < 0) return cannot_start();
  if (pid == 0) be_child(child->parent_, far_end.number(), child->log_.number(), serve);
  child->pid_ = pid;
  return child;
}

Child::Child(FileDescriptor socket, FileDescriptor log)
    : channel_(std::move(socket)), log_(std::move(log)), parent_(getpid()), inherited_bytes_(resident_bytes(parent_)) {}

Child::~Child() {
  stop();
  if (getpid() == parent_) return;
  // Another child of our parent has closed these, and their numbers may now be its own files'.
  channel_.socket().abandon();
  log_.abandon();
}

bool Child::running() {
  if (pid_ != 0 && (getpid() != parent_ || waitpid(pid_, &wait_status_, WNOHANG) != 0)) pid_ = 0;
  return pid_ != 0;
}

void Child::stop() {
  if (!running()) return;
  kill(pid_, SIGKILL);
  while (waitpid(pid_, &wait_status_, 0) < 0 && errno == EINTR) {
  }
  pid_ = 0;
}

Reply Child::ask(std::span<const std::uint8_t> request, const Limits& limits) {
  post(request, limits);
  return await();
}

void Child::post(std::span<const std::uint8_t> request, const Limits& limits) {
  limits_ = limits;
  wall_time_ = TimeLimit{limits.wall_time};
  cpu_before_ = cpu_time(pid_);
  overrun_.reset();
  try {
    sent_ = channel_.send(request, [this] { return within_limits(); });
  } catch (...) {
    stop();  // or the child would take the next request for the rest of this one
    throw;
  }
}

std::optional<Reply> Child::poll() {
  pollfd answer{.fd = socket(), .events = POLLIN};
  if (sent_ && ::poll(&answer, 1, 0) <= 0 && within_limits()) return std::nullopt;
  return await();
}

bool Child::within_limits() {
  if (wall_time_.has_passed()) {
    overrun_ = {Outcome::TimedOut, {}, fmt::format("did not finish within {:g} s", seconds(limits_.wall_time))};
  } else if (limits_.cpu_time && cpu_time(pid_) - cpu_before_ > *limits_.cpu_time) {
    overrun_ = {Outcome::TimedOut, {}, fmt::format("used over {:g} s of CPU time", seconds(*limits_.cpu_time))};
  } else if (limits_.memory_bytes && resident_bytes(pid_) > inherited_bytes_ + *limits_.memory_bytes) {
    overrun_ = {Outcome::OutOfMemory, {}, fmt::format("used over {} MiB of memory", *limits_.memory_bytes >> 20)};
  }
  return !overrun_;
}

Reply Child::await() {
  try {
    if (sent_ && !overrun_) {
      if (auto answer = channel_.receive([this] { return within_limits(); })) return {.message = std::move(*answer)};
    }
  } catch (...) {
    stop();  // or the next request would get the rest of this answer
    throw;
  }
  stop();
  return overrun_ ? *overrun_ : Reply{Outcome::Died, {}, describe_death()};
}

std::string Child::describe_death() const {
  const std::string how =
      WIFSIGNALED(wait_status_)
          ? fmt::format("was killed by signal {} ({})", WTERMSIG(wait_status_), strsignal(WTERMSIG(wait_status_)))
          : fmt::format("exited with status {}", WEXITSTATUS(wait_status_));
  const std::string output = last_output(log_.number());
  return output.empty() ? how : fmt::format("{}; its last output was: {}", how, output);
}

}  // namespace lockstep::process
