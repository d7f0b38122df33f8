#pragma once

#include <functional>
#include <optional>
#include <span>
#include <utility>

#include "recompiler/support/bytes.hpp"

namespace lockstep::process {

class FileDescriptor {
 public:
  explicit FileDescriptor(int number) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&&) = delete;
  ~FileDescriptor();

  [[nodiscard]] int number() const { return number_; }
  // Forgets the number without closing it.
  void abandon() { number_ = -1; }

 private:
  int number_;
};

// Whole messages over one end of a socket pair. A closed far end is a failed call, never a SIGPIPE.
class Channel {
 public:
  // Asked several times a second while a call waits; false abandons the call. Without one, calls wait for good.
  using Patience = std::function<bool()>;

  explicit Channel(FileDescriptor socket) : socket_(std::move(socket)) {}

  [[nodiscard]] bool send(std::span<const std::uint8_t> message, const Patience& patience = {}) const;
  [[nodiscard]] std::optional<Bytes> receive(const Patience& patience = {}) const;

  FileDescriptor& socket() { return socket_; }

 private:
  FileDescriptor socket_;
};

}  // namespace lockstep::process
