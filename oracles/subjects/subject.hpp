#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "recompiler/compile.hpp"

namespace lockstep {

// A recompiler under test.
class Subject {
 public:
  virtual ~Subject() = default;

  // As --subject spells it.
  [[nodiscard]] virtual std::string name() const = 0;
  virtual Result<CompiledShader> compile(const Shader& shader, const Target& target) = 0;
  // For our own recompiler, the options that it runs with, so that a check can switch one algorithm and compare.
  [[nodiscard]] virtual std::optional<CompileOptions> options() const { return std::nullopt; }
};

std::unique_ptr<Subject> builtin_subject(CompileOptions options = {}, std::string name = "builtin");

// Checks want a runaway pass of ours stopped and named; a plain compile wants full speed.
enum class Work : std::uint8_t { Bounded, Unmetered };

// `name` is as --subject spells it. What the name does not decide comes from `base`.
Result<std::unique_ptr<Subject>> open_subject(std::string_view name, CompileOptions base = {},
                                              Work work = Work::Bounded);

struct FaultInfo {
  Fault fault;
  std::string_view id;
  std::string_view description;
};
std::span<const FaultInfo> all_faults();

}  // namespace lockstep
