#include "gpu_exec/process/launcher.hpp"

#include <array>
#include <cerrno>
#include <csignal>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu_exec/process/supervisor.hpp"

namespace lockstep::process {
namespace {

constexpr int interruption_interval_ms = 20;

std::vector<std::string> whole_environment(const Command& command) {
  std::vector<std::string> settings;
  for (char** setting = environ; setting != nullptr && *setting != nullptr; ++setting) settings.emplace_back(*setting);
  const auto set = [&](const std::string& setting) {
    const std::string prefix = setting.substr(0, setting.find('=')) + '=';
    std::erase_if(settings, [&](const std::string& old) { return old.starts_with(prefix); });
    settings.push_back(setting);
  };
  if (command.directory.starts_with('/')) set("PWD=" + command.directory);
  for (const std::string& setting : command.line.environment) set(setting);
  return settings;
}

// A copy that is clear of the numbers that the supervisor's files get.
FileDescriptor high_copy(int file) { return FileDescriptor(fcntl(file, F_DUPFD_CLOEXEC, supervisor::talk_socket + 1)); }

Error no_supervisor(int error) { return environment_error("no supervising process: {}", std::strerror(error)); }

Result<pid_t> spawn_supervisor(int control, int talk) {
  const FileDescriptor control_copy = high_copy(control);
  const FileDescriptor talk_copy = high_copy(talk);
  if (control_copy.number() < 0 || (talk >= 0 && talk_copy.number() < 0)) return no_supervisor(EMFILE);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&files, stream, "/dev/null", O_RDWR, 0);
  }
  posix_spawn_file_actions_adddup2(&files, control_copy.number(), supervisor::control_socket);
  if (talk >= 0) posix_spawn_file_actions_adddup2(&files, talk_copy.number(), supervisor::talk_socket);
  posix_spawn_file_actions_addclosefrom_np(&files, supervisor::talk_socket + (talk >= 0 ? 1 : 0));

  // A session of its own keeps the terminal's signals from it and from the commands.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t all;
  sigfillset(&all);
  posix_spawnattr_setsigdefault(&attributes, &all);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGDEF);

  std::string name = supervisor::name;
  const std::array<char*, 2> arguments{name.data(), nullptr};
  pid_t pid = 0;
  const int error = posix_spawn(&pid, "/proc/self/exe", &files, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) return no_supervisor(error);
  return pid;
}

}  // namespace

RunResult Launcher::run(const Command& command, const Interrupted& interrupted) {
  if (interrupted && interrupted()) return {.ending = Ending::Interrupted};
  try {
    const Status begun = begin(command);
    return begun ? finish(interrupted) : RunResult{.ending = Ending::NotStarted, .errors = begun.error().message};
  } catch (...) {
    stop();  // or the next run would get this one's result
    throw;
  }
}

Status Launcher::begin(const Command& command, int talk) {
  if (command.line.arguments.empty()) return bad_input("the command names no program");
  Command request = command;
  request.line.environment = whole_environment(command);
  if (std::string& program = request.line.arguments[0]; !program.starts_with('/')) {
    LOCKSTEP_ASSIGN(program, find_program(program));
  }
  const Bytes message = supervisor::encode(request);
  if (channel_ && owner_ == getpid() && talk < 0 && channel_->send(message)) return {};
  stop();
  LOCKSTEP_TRY(start_supervisor(talk));
  if (!channel_->send(message)) return no_supervisor(errno);
  return {};
}

RunResult Launcher::finish(const Interrupted& interrupted) {
  bool gave_up = false;
  for (pollfd answer{socket_, POLLIN}; interrupted && !gave_up && poll(&answer, 1, interruption_interval_ms) <= 0;) {
    gave_up = interrupted();
  }
  if (gave_up) shutdown(socket_, SHUT_WR);
  const auto message = channel_->receive();
  RunResult result;
  const bool answered = message && supervisor::decode(*message, result);
  if (gave_up || !answered) stop();
  if (!answered) return {.ending = Ending::Interrupted, .errors = "the supervising process was killed"};
  return result;
}

Status Launcher::start_supervisor(int talk) {
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) return no_supervisor(errno);
  FileDescriptor near_end(sockets[0]);
  const FileDescriptor far_end(sockets[1]);
  LOCKSTEP_ASSIGN(supervisor_, spawn_supervisor(far_end.number(), talk));
  socket_ = near_end.number();
  channel_.emplace(std::move(near_end));
  owner_ = getpid();
  return {};
}

void Launcher::stop() {
  if (channel_ && owner_ == getpid()) {
    shutdown(socket_, SHUT_RDWR);
    while (waitpid(supervisor_, nullptr, 0) < 0 && errno == EINTR) {
    }
  }
  channel_.reset();
}

}  // namespace lockstep::process
