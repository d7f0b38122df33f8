#include "oracles/subjects/adapter_subject.hpp"

#include "oracles/subjects/adapter_history.hpp"
#include "oracles/subjects/adapter_manifest.hpp"

namespace lockstep {
namespace {

// The value of a leading NAME=value.
std::optional<std::string> setting_in(const process::CommandLine& line, const std::string& name) {
  std::optional<std::string> value;
  for (const std::string& setting : line.environment) {
    if (setting.starts_with(name + "=")) value = setting.substr(name.size() + 1);
  }
  return value;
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

  [[nodiscard]] std::string name() const override { return name_; }
  [[nodiscard]] bool reads_memory() const override { return hello_.reads_memory; }
  [[nodiscard]] const adapter::Hello& hello() const { return hello_; }

  Status start() {
    stop();
    LOCKSTEP_ASSIGN(process_, AdapterProcess::start(command_));
    hello_ = process_->hello();
    return {};
  }

  void stop() {
    process_.reset();
    history_ = {};
  }

  Result<OutsideModule> compile_with(const Shader& shader, const Target& target, const Memory& memory) override {
    if (const Status valid = validate(shader); !valid) return unsupported("this launch: {}", valid.error().message);
    LOCKSTEP_TRY(check_declared(shader));
    if (!process_ || !process_->is_ready()) {
      if (const Status started = start(); !started) return started.error().within("the adapter did not start again");
    }
    LOCKSTEP_ASSIGN(adapter::Answer answer,
                    ask(hello_.reads_memory ? request_for(shader, target, memory) : request_for(shader, target, {})));
    switch (answer.outcome) {
      case adapter::Outcome::Ok: return module_of(std::move(answer.manifest), shader);
      case adapter::Outcome::Unsupported: return Error{ErrorKind::Unsupported, answer.message};
      case adapter::Outcome::Malformed: return Error{ErrorKind::BadInput, answer.message};
      case adapter::Outcome::OutOfMemory: return Error{ErrorKind::OutOfMemory, answer.message};
      default: return Error{ErrorKind::Internal, answer.message};
    }
  }

 private:
  [[nodiscard]] Status check_declared(const Shader& shader) const {
    const std::uint32_t lanes = shader.launch.wave_size;
    if (!(lanes == 64 ? hello_.wave64 : hello_.wave32)) return unsupported("waves of {} lanes", lanes);
    if (hello_.most_code_words == 0 || shader.code.size() <= hello_.most_code_words) return {};
    return unsupported("programs of more than {} words", hello_.most_code_words);
  }

  Result<adapter::Answer> ask(adapter::Request request) {
    history_.add(request);
    Result<adapter::Answer> answer = process_->answer(std::move(request));
    if (answer || !process_->crashed()) return answer;
    return history_.explain(answer.error(), command_, setting_in(command_.line, "LOCKSTEP_CRASH_FILE").value_or(""));
  }

  std::string name_;
  process::Command command_;
  adapter::Hello hello_;
  std::unique_ptr<AdapterProcess> process_;
  RequestHistory history_;  // of that process
};

}  // namespace

Result<std::unique_ptr<Subject>> open_adapter(std::string_view command) {
  const std::string name = fmt::format("{}{}", adapter_prefix, command);
  Result<process::Command> parsed = process::parse_limited_command(command, {});
  if (!parsed) return parsed.error().within(name);
  auto subject = std::make_unique<AdapterSubject>(name, std::move(*parsed));
  if (const Status started = subject->start(); !started) return started.error().within(name);
  subject->stop();
  return std::unique_ptr<Subject>{std::move(subject)};
}

std::string declared_version(const Subject& subject) {
  const auto* const adapted = dynamic_cast<const AdapterSubject*>(&subject);
  if (adapted == nullptr) return {};
  const adapter::Hello& hello = adapted->hello();
  return hello.name + (hello.name.empty() || hello.revision.empty() ? "" : " ") + hello.revision;
}

}  // namespace lockstep
