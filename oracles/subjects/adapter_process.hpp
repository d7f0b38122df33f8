#pragma once

#include <chrono>
#include <memory>
#include <string>

#include <lockstep/adapter.hpp>
#include <sys/types.h>

#include "gpu_exec/process/conversation.hpp"
#include "oracles/subjects/outside_subject.hpp"

namespace lockstep {

// The time for one request: `base`, and as much again for each 10,000 words of code, up to five times `base`.
std::chrono::milliseconds compile_time_limit(std::chrono::milliseconds base, std::size_t code_words);

// One run of an adapter's command. Text that it sends is made printable. An error ends the process.
class AdapterProcess {
 public:
  // Shakes hands.
  static Result<std::unique_ptr<AdapterProcess>> start(const process::Command& command);
  AdapterProcess(const AdapterProcess&) = delete;
  AdapterProcess& operator=(const AdapterProcess&) = delete;
  ~AdapterProcess();

  [[nodiscard]] const adapter::Hello& hello() const { return hello_; }
  // False also in a fork of the process that started it.
  [[nodiscard]] bool is_ready() const;
  [[nodiscard]] bool crashed() const { return crashed_; }

  // Numbers the request.
  Result<adapter::Answer> answer(adapter::Request request);

 private:
  AdapterProcess(std::unique_ptr<process::Conversation> talk, std::chrono::milliseconds base_limit);

  template <class Message>
  Result<Message> ask(const std::string& frame, std::chrono::milliseconds limit);
  process::RunResult finish();
  Error silence(bool within_frame, std::chrono::milliseconds limit);
  Error end_with(Misbehaviour kind, const std::string& what);
  Error blame(Misbehaviour kind, const std::string& what, const process::RunResult& end);

  std::unique_ptr<process::Conversation> talk_;
  std::chrono::milliseconds base_limit_;
  pid_t owner_;
  adapter::Hello hello_;
  std::uint64_t answered_ = 0;
  bool crashed_ = false;
};

}  // namespace lockstep
