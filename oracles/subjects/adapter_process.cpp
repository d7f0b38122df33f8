#include "oracles/subjects/adapter_process.hpp"

#include <algorithm>
#include <tuple>

#include <unistd.h>

#include "recompiler/support/limits.hpp"

namespace lockstep {
namespace {

namespace wire = adapter::wire;
using process::Ending;

// The largest module, and a quarter as much again for its manifest.
constexpr std::uint64_t most_frame_bytes = 5 * limits::spirv_words;
// This much after a broken head is no mistake in a frame.
constexpr std::uint64_t flood_bytes = 256 << 10;
constexpr std::size_t name_bytes = 80;

}  // namespace

// With the default base, the longest stays below the limits of the jobs that wait for it.
std::chrono::milliseconds compile_time_limit(std::chrono::milliseconds base, std::size_t code_words) {
  constexpr std::int64_t words_for_base = 10'000;
  return base + base * std::min(static_cast<std::int64_t>(code_words), 4 * words_for_base) / words_for_base;
}

AdapterProcess::AdapterProcess(std::unique_ptr<process::Conversation> talk, std::chrono::milliseconds base_limit)
    : talk_(std::move(talk)), base_limit_(base_limit), owner_(getpid()) {}

AdapterProcess::~AdapterProcess() {
  // A fork has closed its parent's descriptors, and their numbers may now be its own files'.
  if (owner_ != getpid()) std::ignore = talk_.release();
}

bool AdapterProcess::is_ready() const { return talk_ && owner_ == getpid(); }

template <class Message>
Result<Message> AdapterProcess::ask(const std::string& frame, std::chrono::milliseconds limit) {
  talk_->set_timeout(limit);
  const auto head = talk_->write(frame) ? talk_->read(wire::head_bytes) : std::nullopt;
  if (!head) return silence(false, limit);
  const std::optional<std::uint32_t> length = wire::body_length<Message>(*head);
  if (!length) {
    const process::RunResult end = finish();
    if (end.output.size() >= flood_bytes) return blame(Misbehaviour::Flood, "flooded its output", end);
    return blame(Misbehaviour::BrokenFrame, "sent something other than the next frame: " + ascii_excerpt(*head), end);
  }
  if (*length > most_frame_bytes) {
    return end_with(Misbehaviour::Flood, fmt::format("began a frame of {} bytes", *length));
  }
  const auto body = talk_->read(*length);
  if (!body) return silence(true, limit);
  std::optional<Message> message = wire::decode<Message>(*body);
  if (!message) return end_with(Misbehaviour::BrokenFrame, "sent a frame whose fields do not fill it exactly");
  return std::move(*message);
}

Result<std::unique_ptr<AdapterProcess>> AdapterProcess::start(const process::Command& command) {
  process::Command capturing = command;
  capturing.capture_bytes = flood_bytes;
  LOCKSTEP_ASSIGN(auto talk, process::Conversation::start(std::move(capturing)));
  std::unique_ptr<AdapterProcess> started{new AdapterProcess(std::move(talk), command.timeout)};
  Result<adapter::Hello> hello = started->ask<adapter::Hello>(wire::encode(adapter::Greeting{}), command.timeout);
  if (!hello) return environment_error("no handshake: {}", hello.error().message);
  if (hello->version == 0 || hello->version > adapter::protocol_version) {
    return environment_error("it speaks version {} of the protocol, and this Lockstep knows up to {}", hello->version,
                             adapter::protocol_version);
  }
  for (std::string* text : {&hello->name, &hello->revision}) {
    *text = ascii_excerpt(text->substr(0, std::min(text->find_first_of("\r\n"), name_bytes)));
  }
  started->hello_ = std::move(*hello);
  return started;
}

Result<adapter::Answer> AdapterProcess::answer(adapter::Request request) {
  const std::chrono::milliseconds limit = compile_time_limit(base_limit_, request.code.size());
  request.id = answered_ + 1;
  LOCKSTEP_ASSIGN(adapter::Answer answer, ask<adapter::Answer>(wire::encode(std::move(request)), limit));
  if (answer.id != answered_ + 1) return end_with(Misbehaviour::BrokenFrame, "answered another request");
  if (answer.outcome > adapter::Outcome::OutOfMemory) {
    return end_with(Misbehaviour::BrokenFrame, "gave an unknown outcome");
  }
  ++answered_;
  if (answer.exiting) talk_.reset();
  answer.message = ascii_excerpt(std::move(answer.message));
  return answer;
}

process::RunResult AdapterProcess::finish() { return std::exchange(talk_, nullptr)->end(); }

Error AdapterProcess::silence(bool within_frame, std::chrono::milliseconds limit) {
  const process::RunResult end = finish();
  const std::string how =
      end.ending == Ending::TimedOut ? fmt::format("was silent past its limit of {} ms", limit.count()) : describe(end);
  if (end.ending == Ending::NotStarted || end.ending == Ending::Interrupted) return environment_error("it {}", how);
  if (end.ending == Ending::OutOfMemory) return {ErrorKind::OutOfMemory, "it " + how};
  if (within_frame || !end.output.empty()) {
    return blame(Misbehaviour::ShortFrame, "sent part of a frame and " + how, end);
  }
  return blame(end.ending == Ending::TimedOut ? Misbehaviour::Hang : Misbehaviour::Crash, how, end);
}

Error AdapterProcess::end_with(Misbehaviour kind, const std::string& what) { return blame(kind, what, finish()); }

Error AdapterProcess::blame(Misbehaviour kind, const std::string& what, const process::RunResult& end) {
  crashed_ = kind == Misbehaviour::Crash;
  // A crash is replayed, which tells for certain.
  const std::string history =
      answered_ == 0 || crashed_
          ? ""
          : fmt::format("\nThe process had answered {} requests, which may play a part.", answered_);
  return misbehaved(kind, what + history + quoted_output(end.errors));
}

}  // namespace lockstep
