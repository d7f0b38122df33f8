#include "gpu_exec/process/conversation.hpp"

#include <array>
#include <cerrno>
#include <cstring>

#include <poll.h>
#include <sys/socket.h>

namespace lockstep::process {
namespace {

constexpr int interruption_interval_ms = 20;
constexpr std::chrono::seconds time_to_leave{2};
// What we hold for a program that answers before it has read all of the question.
constexpr std::size_t most_unasked_bytes = 256 << 20;

}  // namespace

// A socket and not two pipes, so that writing to a dead program raises no SIGPIPE.
Result<std::unique_ptr<Conversation>> Conversation::start(Command command, Launcher::Interrupted interrupted) {
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
    return environment_error("cannot connect to a program: {}", std::strerror(errno));
  }
  FileDescriptor near_end(sockets[0]);
  const FileDescriptor far_end(sockets[1]);
  std::unique_ptr<Conversation> conversation(new Conversation(std::move(near_end), command, std::move(interrupted)));
  command.timeout = {};
  LOCKSTEP_TRY(conversation->launcher_.begin(command, far_end.number()));
  return conversation;
}

Conversation::Conversation(FileDescriptor socket, const Command& command, Launcher::Interrupted interrupted)
    : socket_(std::move(socket)),
      timeout_(command.timeout),
      capture_bytes_(command.capture_bytes),
      interrupted_(std::move(interrupted)) {}

bool Conversation::wait(short events, TimeLimit& limit) {
  for (pollfd request{socket_.number(), events};;) {
    timed_out_ |= limit.has_passed();
    if (timed_out_ || (interrupted_ && interrupted_())) return false;
    if (poll(&request, 1, interruption_interval_ms) > 0) return true;
  }
}

bool Conversation::receive_more(TimeLimit& limit) {
  if (!wait(POLLIN, limit)) return false;
  std::array<char, 64 << 10> block;
  const ssize_t count = recv(socket_.number(), block.data(), block.size(), MSG_DONTWAIT);
  if (count <= 0) return count < 0 && errno == EAGAIN;
  received_.erase(0, std::exchange(taken_, 0));
  received_.append(block.data(), count);
  return true;
}

std::string Conversation::take(std::size_t bytes) {
  std::string text = received_.substr(taken_, bytes);
  taken_ += text.size();
  return text;
}

bool Conversation::write(std::string_view bytes) {
  TimeLimit limit = TimeLimit::unless_zero(timeout_);
  for (bool may_answer = true; !bytes.empty();) {
    may_answer &= received_.size() - taken_ < most_unasked_bytes;
    if (!wait(may_answer ? POLLIN | POLLOUT : POLLOUT, limit)) return false;
    const ssize_t count = send(socket_.number(), bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count > 0) {
      bytes.remove_prefix(count);
    } else if (errno != EAGAIN) {
      return false;
    } else if (pollfd answer{socket_.number(), POLLIN}; may_answer && poll(&answer, 1, 0) > 0) {
      may_answer = receive_more(limit);
    }
  }
  return true;
}

std::optional<std::string> Conversation::read_line(std::size_t most_bytes) {
  TimeLimit limit = TimeLimit::unless_zero(timeout_);
  for (std::size_t length = 0;;) {
    const std::size_t end = received_.find('\n', taken_ + length);
    length = std::min(end, received_.size()) - taken_;
    if (length > most_bytes) return std::nullopt;
    if (end != std::string::npos) {
      std::string line = take(length);
      ++taken_;
      if (line.ends_with('\r')) line.pop_back();
      return line;
    }
    if (!receive_more(limit)) return std::nullopt;
  }
}

std::optional<std::string> Conversation::read(std::size_t bytes) {
  TimeLimit limit = TimeLimit::unless_zero(timeout_);
  while (received_.size() - taken_ < bytes) {
    if (!receive_more(limit)) return std::nullopt;
  }
  return take(bytes);
}

RunResult Conversation::end() {
  shutdown(socket_.number(), SHUT_WR);
  TimeLimit limit{time_to_leave};
  while (receive_more(limit)) received_.resize(std::min<std::uint64_t>(received_.size(), capture_bytes_));
  RunResult result = launcher_.finish([&] {
    timed_out_ |= limit.has_passed();
    return timed_out_ || (interrupted_ && interrupted_());
  });
  if (interrupted_ && interrupted_()) {
    result.ending = Ending::Interrupted;  // whatever it made of its input closing early
  } else if (timed_out_ && result.ending != Ending::OutOfMemory) {
    result.ending = Ending::TimedOut;
  }
  result.output = take(capture_bytes_);
  return result;
}

}  // namespace lockstep::process
