#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "gpu_exec/process/launcher.hpp"
#include "oracles/subjects/runner_fit.hpp"
#include "oracles/subjects/subject.hpp"
#include "oracles/verdict.hpp"
#include "recompiler/rdna/code_object_writer.hpp"

namespace lockstep {

inline constexpr std::string_view runner_prefix = "runner:";
inline bool is_runner(std::string_view name) { return name.starts_with(runner_prefix); }

struct RunnerResult {
  std::optional<Verdict> failure;  // what it means that there is no result
  Memory memory;                   // the runner's output; in all other regions, what the interpreter leaves
};

// A program that speaks AnyPS5's runner protocol: it executes a code object by itself, in one process for each run.
class Runner final : public Subject {
 public:
  enum class Role : std::uint8_t { Subject, Hardware };

  // It is an error if the command is no runner, or if hardware fails on the empty wrapper.
  static Result<std::unique_ptr<Runner>> open(std::string_view command, Role role = Role::Subject);

  [[nodiscard]] std::string name() const override { return name_; }
  Result<CompiledShader> compile(const Shader& shader, const Target& target) override;

  // The interpreter ends the program after this many control steps.
  RunnerResult execute(const Shader& shader, const Memory& memory, std::uint64_t control_steps);
  // Why execute() would not even start the runner.
  std::optional<Verdict> obstacle(const Shader& shader, const Memory& memory, std::uint64_t control_steps);

  // How many lanes of such a wave it keeps together.
  std::uint32_t width(std::uint32_t wave_size);

 private:
  struct Measured;
  struct Prepared {
    RunnerCall call;
    Words code;
  };

  Runner(std::string name, process::Command command, Role role);

  Status calibrate();
  Status ask_for_processor();
  Result<Prepared> prepare(const Shader& shader, const Memory& memory, std::uint64_t control_steps);
  Result<Bytes> run(const Words& code, const Launch& launch, const Bytes& input);
  Result<Bytes> run(const ProgramCase& probe);

  std::string name_;
  process::Command command_;
  Role role_;
  Measured* measured_ = nullptr;
  process::Launcher launcher_;
};

}  // namespace lockstep
