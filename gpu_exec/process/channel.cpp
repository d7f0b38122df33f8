#include "gpu_exec/process/channel.hpp"

#include <algorithm>
#include <array>
#include <cerrno>

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

namespace lockstep::process {
namespace {

constexpr int patience_interval_ms = 20;
constexpr std::uint64_t first_chunk_bytes = 1 << 20;

using Header = std::array<std::uint8_t, sizeof(std::uint64_t)>;

bool wait_until_ready(int socket, short event, const Channel::Patience& patience) {
  pollfd request{.fd = socket, .events = event};
  for (;;) {
    const int ready = poll(&request, 1, patience ? patience_interval_ms : -1);
    if (ready > 0) return true;
    if ((ready < 0 && errno != EINTR) || (patience && !patience())) return false;
  }
}

bool worth_retrying() { return errno == EAGAIN || errno == EINTR; }

bool send_all(int socket, std::span<const std::uint8_t> bytes, const Channel::Patience& patience) {
  while (!bytes.empty()) {
    const ssize_t count = send(socket, bytes.data(), bytes.size(), MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count > 0) {
      bytes = bytes.subspan(count);
    } else if (!worth_retrying() || !wait_until_ready(socket, POLLOUT, patience)) {
      return false;
    }
  }
  return true;
}

bool receive_all(int socket, std::span<std::uint8_t> bytes, const Channel::Patience& patience) {
  while (!bytes.empty()) {
    const ssize_t count = recv(socket, bytes.data(), bytes.size(), MSG_DONTWAIT);
    if (count > 0) {
      bytes = bytes.subspan(count);
    } else if (count == 0 || !worth_retrying() || !wait_until_ready(socket, POLLIN, patience)) {
      return false;
    }
  }
  return true;
}

}  // namespace

FileDescriptor::~FileDescriptor() {
  if (number_ >= 0) close(number_);
}

bool Channel::send(std::span<const std::uint8_t> message, const Patience& patience) const {
  Header header;
  store<std::uint64_t>(header, 0, message.size());
  return send_all(socket_.number(), header, patience) && send_all(socket_.number(), message, patience);
}

std::optional<Bytes> Channel::receive(const Patience& patience) const {
  Header header;
  if (!receive_all(socket_.number(), header, patience)) return std::nullopt;
  const auto size = load<std::uint64_t>(header, 0);
  // Room grows with what has arrived, because a broken sender may claim any size.
  Bytes message;
  while (message.size() < size) {
    const std::uint64_t received = message.size();
    message.resize(std::min(size, std::max(first_chunk_bytes, 4 * received)));
    if (!receive_all(socket_.number(), std::span(message).subspan(received), patience)) return std::nullopt;
  }
  return message;
}

}  // namespace lockstep::process
