#pragma once

#include <chrono>
#include <optional>

#include "gpu_exec/process/launcher.hpp"
#include "oracles/subjects/subject.hpp"
#include "oracles/verdict.hpp"
#include "recompiler/request/request.hpp"

namespace lockstep {

inline constexpr std::string_view replay_prefix = "replay:";
inline bool is_replay(std::string_view name) { return name.starts_with(replay_prefix); }

// What an s_endpgm alone showed of the tool.
struct ReplayAbilities {
  std::uint32_t version = request::fresh_version;  // that fresh requests are written in
  bool writes_modules = true;
  bool loads_requests = true;
  bool hangs_at_once = false;
  std::chrono::milliseconds start_up{};  // by the wall clock
};

struct ReplayRun {
  Verdict verdict;  // agrees if it compiled; unsupported, with the gist of the reason, if it refused
  Words module;     // not yet validated; empty without --spv
  std::optional<std::uint64_t> announced_words;
  double cpu_seconds = 0;
  double wall_seconds = 0;
};

// An unmodified agc_shader_replay. It compiles requests of any stage, but says nothing of how to run the result.
class ReplaySubject final : public Subject {
 public:
  // Fails if the command cannot start, or does not know one of its flags.
  static Result<std::unique_ptr<ReplaySubject>> open(std::string_view command);
  ~ReplaySubject() override;

  [[nodiscard]] std::string name() const override { return name_; }
  // Always Unsupported, since callers would run the module.
  Result<CompiledShader> compile(const Shader& shader, const Target& target) override;

  [[nodiscard]] const ReplayAbilities& abilities() const { return abilities_; }
  // What a run with this tool cannot show.
  [[nodiscard]] std::vector<std::string> warnings() const;

  // The user's, or else one that grows with the code.
  [[nodiscard]] std::chrono::milliseconds time_limit(const request::Request& request) const;
  // Enough for most requests, for when a hang is expected and only has to be told from a quick answer.
  [[nodiscard]] std::chrono::milliseconds short_limit(const request::Request& request) const;

  // One process in a fresh directory, with the cache off.
  ReplayRun run(const request::Request& request, std::chrono::milliseconds limit);

 private:
  struct Raw;

  ReplaySubject(std::string name, process::Command command) : name_(std::move(name)), command_(std::move(command)) {}

  Result<ReplayAbilities> probe();
  Raw launch(const std::string& text, std::chrono::milliseconds limit, bool wants_module);
  process::Launcher& launcher();

  std::string name_;
  process::Command command_;  // without --spv and a file; its timeout is zero unless the user set one
  ReplayAbilities abilities_;
  std::unique_ptr<process::Launcher> launcher_;
  int launcher_owner_ = 0;
};

}  // namespace lockstep
