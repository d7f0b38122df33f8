#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <variant>

#include <fmt/format.h>

namespace lockstep {

enum class ErrorKind : std::uint8_t {
  BadInput,     // the user's file or argument is wrong
  Unsupported,  // well formed, but beyond what we implement
  Environment,  // a library, device or program is missing or broken
  OutOfMemory,
  Internal,  // our own bug
};

struct Error {
  ErrorKind kind = ErrorKind::Internal;
  std::string message;

  // The same error, with the file or step it happened in put first.
  [[nodiscard]] Error within(const std::string& place) const { return {kind, place + ": " + message}; }
};

template <class... Args>
Error bad_input(fmt::format_string<Args...> text, Args&&... args) {
  return {ErrorKind::BadInput, fmt::format(text, std::forward<Args>(args)...)};
}
template <class... Args>
Error unsupported(fmt::format_string<Args...> text, Args&&... args) {
  return {ErrorKind::Unsupported, fmt::format(text, std::forward<Args>(args)...)};
}
template <class... Args>
Error environment_error(fmt::format_string<Args...> text, Args&&... args) {
  return {ErrorKind::Environment, fmt::format(text, std::forward<Args>(args)...)};
}
template <class... Args>
Error internal_error(fmt::format_string<Args...> text, Args&&... args) {
  return {ErrorKind::Internal, fmt::format(text, std::forward<Args>(args)...)};
}

// A value, or the reason there is none.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(T value) : state_(std::in_place_index<0>, std::move(value)) {}
  Result(Error error) : state_(std::in_place_index<1>, std::move(error)) {}

  [[nodiscard]] bool ok() const { return state_.index() == 0; }
  explicit operator bool() const { return ok(); }
  T& operator*() & { return std::get<0>(state_); }
  const T& operator*() const& { return std::get<0>(state_); }
  T operator*() && { return std::get<0>(std::move(state_)); }
  T* operator->() { return &std::get<0>(state_); }
  const T* operator->() const { return &std::get<0>(state_); }
  [[nodiscard]] const Error& error() const { return std::get<1>(state_); }

 private:
  std::variant<T, Error> state_;
};

// Success (`return {};`), or the reason for failure.
class [[nodiscard]] Status {
 public:
  Status() = default;
  Status(Error error) : error_(std::move(error)) {}

  [[nodiscard]] bool ok() const { return !error_; }
  explicit operator bool() const { return ok(); }
  [[nodiscard]] const Error& error() const { return error_.value(); }

 private:
  std::optional<Error> error_;
};

}  // namespace lockstep

#define LOCKSTEP_JOIN_TOKENS(a, b) a##b
#define LOCKSTEP_JOIN(a, b) LOCKSTEP_JOIN_TOKENS(a, b)

// Returns the error of a failed Status or Result.
#define LOCKSTEP_TRY(...)                                                         \
  do {                                                                            \
    if (const auto& attempt_ = (__VA_ARGS__); !attempt_) return attempt_.error(); \
  } while (false)

// LOCKSTEP_ASSIGN(const auto code, assemble(text)); returns the error, or else declares or assigns the target.
#define LOCKSTEP_ASSIGN(target, ...) LOCKSTEP_ASSIGN_VIA(LOCKSTEP_JOIN(result_, __COUNTER__), target, __VA_ARGS__)
#define LOCKSTEP_ASSIGN_VIA(result, target, ...) \
  auto result = (__VA_ARGS__);                   \
  if (!result) return result.error();            \
  target = std::move(*result)
