#include "oracles/subjects/adapter_subject.hpp"

#include <algorithm>
#include <tuple>

#include <unistd.h>

#include "gpu_exec/process/conversation.hpp"
#include "oracles/subjects/adapter_manifest.hpp"
#include "recompiler/support/limits.hpp"

namespace lockstep {
namespace {

namespace wire = adapter::wire;
using process::Ending;

// The largest module, and a quarter as much again for its manifest.
constexpr std::uint64_t most_frame_bytes = 5 * limits::spirv_words;
// This much after a broken head is no mistake in a frame.
constexpr std::uint64_t flood_bytes = 256 << 10;
constexpr std::size_t quoted_bytes = 600;

// Text from the subject must not steer a terminal, nor bury the report.
std::string printable(std::string text) {
  text.resize(std::min(text.size(), quoted_bytes));
  std::ranges::replace_if(
      text, [](unsigned char letter) { return letter != '\n' && (letter < ' ' || letter > '~'); }, '?');
  return text;
}

std::string quoted_output(std::string errors) {
  errors.erase(errors.find_last_not_of(" \r\n") + 1);
  if (errors.empty()) return {};
  constexpr std::string_view gap = " ... ";
  if (errors.size() > quoted_bytes) errors.replace(quoted_bytes / 3, errors.size() - quoted_bytes + gap.size(), gap);
  return "\nIt printed: " + printable(std::move(errors));
}

adapter::Request request_for(const Shader& shader, const Target& target, const Memory& memory) {
  const Launch& launch = shader.launch;
  const FloatMode& mode = launch.mode;
  adapter::Request request{.code = shader.code,
                           .code_address = shader.code_address,
                           .user_sgprs = launch.user_sgprs,
                           .wave_size = launch.wave_size,
                           .threads = launch.threads,
                           .groups = launch.groups,
                           .group_id = launch.group_id,
                           .group_size_word = launch.group_size_word,
                           .thread_id_components = launch.thread_id_components,
                           .lds_bytes = launch.lds_bytes,
                           .scratch_bytes = launch.scratch_bytes,
                           .mode = {mode.round32, mode.round16, mode.denorm32, mode.denorm16, mode.ieee,
                                    mode.dx10_clamp, mode.fp16_overflow},
                           .device = {target.name, target.subgroup_size, target.shared_bytes, target.fused_fma}};
  for (std::size_t i = 0; i < shader.regions.size(); ++i) {
    const Region& region = shader.regions[i];
    request.regions.push_back(
        {region.name, region.address, region.size, region.scratch, i < memory.size() ? memory[i] : Bytes{}});
  }
  return request;
}

class AdapterSubject final : public OutsideSubject {
 public:
  AdapterSubject(std::string name, process::Command command) : name_(std::move(name)), command_(std::move(command)) {}
  ~AdapterSubject() override { stop(); }

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] bool reads_memory() const override { return hello_.reads_memory; }

  Status start() {
    stop();
    LOCKSTEP_ASSIGN(talk_, process::Conversation::start(command_));
    owner_ = getpid();
    answered_ = 0;
    Result<adapter::Hello> hello = ask<adapter::Hello>(wire::encode(adapter::Greeting{}));
    if (!hello) return environment_error("no handshake: {}", hello.error().message);
    if (hello->version == 0 || hello->version > adapter::protocol_version) {
      stop();
      return environment_error("it speaks version {} of the protocol, and this Lockstep knows up to {}", hello->version,
                               adapter::protocol_version);
    }
    hello_ = std::move(*hello);
    return {};
  }

  void stop() {
    // A fork has closed its parent's descriptors, and their numbers may now be its own files'.
    if (owner_ != getpid()) std::ignore = talk_.release();
    talk_.reset();
  }

  Result<OutsideModule> compile_with(const Shader& shader, const Target& target, const Memory& memory) override {
    if (const Status valid = validate(shader); !valid) return unsupported("this launch: {}", valid.error().message);
    LOCKSTEP_TRY(check_declared(shader));
    if (!talk_ || owner_ != getpid()) {
      if (const Status started = start(); !started) return started.error().within("the adapter did not start again");
    }
    adapter::Request request =
        hello_.reads_memory ? request_for(shader, target, memory) : request_for(shader, target, {});
    request.id = answered_ + 1;
    LOCKSTEP_ASSIGN(adapter::Answer answer, ask<adapter::Answer>(wire::encode(std::move(request))));
    if (answer.id != answered_ + 1) return end_with(Misbehaviour::BrokenFrame, "answered another request");
    if (answer.outcome > adapter::Outcome::OutOfMemory)
      return end_with(Misbehaviour::BrokenFrame, "gave an unknown outcome");
    ++answered_;
    if (answer.exiting) stop();
    switch (answer.outcome) {
      case adapter::Outcome::Ok: return module_of(std::move(answer.manifest), shader);
      case adapter::Outcome::Unsupported: return Error{ErrorKind::Unsupported, printable(answer.message)};
      case adapter::Outcome::Malformed: return Error{ErrorKind::BadInput, printable(answer.message)};
      case adapter::Outcome::OutOfMemory: return Error{ErrorKind::OutOfMemory, printable(answer.message)};
      default: return Error{ErrorKind::Internal, printable(answer.message)};
    }
  }

 private:
  [[nodiscard]] Status check_declared(const Shader& shader) const {
    const std::uint32_t lanes = shader.launch.wave_size;
    if (!(lanes == 64 ? hello_.wave64 : hello_.wave32)) return unsupported("waves of {} lanes", lanes);
    if (hello_.most_code_words == 0 || shader.code.size() <= hello_.most_code_words) return {};
    return unsupported("programs of more than {} words", hello_.most_code_words);
  }

  // After an error the process is gone.
  template <class Message>
  Result<Message> ask(const std::string& frame) {
    const auto head = talk_->write(frame) ? talk_->read(wire::head_bytes) : std::nullopt;
    if (!head) return silence(false);
    const std::optional<std::uint32_t> length = wire::body_length<Message>(*head);
    if (!length) {
      const process::RunResult end = finish();
      if (end.output.size() >= flood_bytes) return blame(Misbehaviour::Flood, "flooded its output", end);
      return blame(Misbehaviour::BrokenFrame, "sent something other than the next frame: " + printable(*head), end);
    }
    if (*length > most_frame_bytes)
      return end_with(Misbehaviour::Flood, fmt::format("began a frame of {} bytes", *length));
    const auto body = talk_->read(*length);
    if (!body) return silence(true);
    std::optional<Message> message = wire::decode<Message>(*body);
    if (!message) return end_with(Misbehaviour::BrokenFrame, "sent a frame whose fields do not fill it exactly");
    return std::move(*message);
  }

  process::RunResult finish() { return std::exchange(talk_, nullptr)->end(); }

  Error silence(bool within_frame) {
    const process::RunResult end = finish();
    const std::string how = end.ending == Ending::TimedOut
                                ? fmt::format("was silent past its limit of {} ms", command_.timeout.count())
                                : describe(end);
    if (end.ending == Ending::NotStarted || end.ending == Ending::Interrupted) return environment_error("it {}", how);
    if (end.ending == Ending::OutOfMemory) return {ErrorKind::OutOfMemory, "it " + how};
    if (within_frame || !end.output.empty())
      return blame(Misbehaviour::ShortFrame, "sent part of a frame and " + how, end);
    return blame(end.ending == Ending::TimedOut ? Misbehaviour::Hang : Misbehaviour::Crash, how, end);
  }

  Error end_with(Misbehaviour kind, const std::string& what) { return blame(kind, what, finish()); }

  [[nodiscard]] Error blame(Misbehaviour kind, const std::string& what, const process::RunResult& end) const {
    const std::string history =
        answered_ == 0 ? "" : fmt::format("\nThe process had answered {} requests, which may play a part.", answered_);
    return misbehaved(kind, what + history + quoted_output(end.errors));
  }

  std::string name_;
  process::Command command_;
  adapter::Hello hello_;
  std::unique_ptr<process::Conversation> talk_;
  pid_t owner_ = 0;             // the process that started it
  std::uint64_t answered_ = 0;  // by this run of the command
};

}  // namespace

Result<std::unique_ptr<Subject>> open_adapter(std::string_view command) {
  const std::string name = fmt::format("{}{}", adapter_prefix, command);
  Result<process::Command> parsed = process::parse_limited_command(command, {.capture_bytes = flood_bytes});
  if (!parsed) return parsed.error().within(name);
  auto subject = std::make_unique<AdapterSubject>(name, std::move(*parsed));
  if (const Status started = subject->start(); !started) return started.error().within(name);
  subject->stop();
  return std::unique_ptr<Subject>{std::move(subject)};
}

}  // namespace lockstep
