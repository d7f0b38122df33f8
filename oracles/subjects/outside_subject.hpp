#pragma once

#include <optional>
#include <string_view>

#include "oracles/case/program_case.hpp"
#include "oracles/subjects/subject.hpp"
#include "oracles/verdict.hpp"

namespace lockstep {

// A module, with what a recompiler other than ours may need beyond a CompiledShader.
struct OutsideModule {
  CompiledShader compiled;
  spirv::Buffers starts;  // the first bytes of the first buffers, before the regions are copied in
  // The subgroup widths that it is right for.
  std::uint32_t least_width = 0;
  std::uint32_t most_width = ~0U;
};

// A recompiler in another process. Its plain compile() sees memory that is all zeros, and gives a module that is fit to
// validate or store, but not to run.
class OutsideSubject : public Subject {
 public:
  // If so, a module holds only for the memory that it was compiled with.
  [[nodiscard]] virtual bool reads_memory() const = 0;
  virtual Result<OutsideModule> compile_with(const Shader& shader, const Target& target, const Memory& memory) = 0;

  Result<CompiledShader> compile(const Shader& shader, const Target& target) final;
};

enum class Misbehaviour : std::uint8_t {
  Crash,
  Hang,
  Flood,
  ShortFrame,
  BrokenFrame,
  BadManifest,
  HistoryCrash,
  RunnerHang,  // whether in compiling or in running, nobody can tell
  ShortOutput,
  LongOutput,
  MissingOutput,
};

// Text from the subject must not steer a terminal, nor bury the report.
std::string ascii_excerpt(std::string text);
// A further line for an explanation; nothing if the subject printed nothing.
std::string quoted_output(std::string errors);

// `what` completes "the subject".
Error misbehaved(Misbehaviour kind, std::string_view what);
// The mismatch that it stands for, if misbehaved() made this error.
std::optional<Verdict> verdict_of_misbehaviour(const Error& error);

}  // namespace lockstep
