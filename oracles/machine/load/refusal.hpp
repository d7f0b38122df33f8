#pragma once

#include <cstdint>
#include <utility>

#include "recompiler/support/result.hpp"

namespace lockstep::machine {

// Nearly every line of the loader can meet an invalid module, so it unwinds. load_program() returns the Error.
struct Refusal {
  Error error;
};

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> text, Args&&... args) {
  throw Refusal{bad_input(text, std::forward<Args>(args)...)};
}

template <class... Args>
[[noreturn]] void decline(fmt::format_string<Args...> text, Args&&... args) {
  throw Refusal{unsupported(text, std::forward<Args>(args)...)};
}

inline void require(bool holds, const char* otherwise) {
  if (!holds) [[unlikely]]
    reject("{}", otherwise);
}

template <class T>
T value_or_refuse(Result<T> result) {
  if (!result) throw Refusal{result.error()};
  return std::move(*result);
}

// One instruction can name a huge array. This keeps the loader's time and memory in proportion to the module.
class Budget {
 public:
  explicit Budget(std::uint64_t instructions) : left_(2'000'000 + 16 * instructions) {}

  void spend(std::uint64_t scalars) {
    if (scalars > left_) [[unlikely]]
      decline("composite values with this many scalars");
    left_ -= scalars;
  }

 private:
  std::uint64_t left_;
};

}  // namespace lockstep::machine
