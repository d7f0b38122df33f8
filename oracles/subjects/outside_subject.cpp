#include "oracles/subjects/outside_subject.hpp"

namespace lockstep {
namespace {

// The first two are those of our own recompiler, so that a base in another process can fail as its head does.
constexpr std::string_view signatures[] = {
    "crash", "compile-hang", "flood", "short-frame", "broken-frame", "bad-manifest", "history-dependent-crash"};
constexpr std::string_view separator = ": the subject ";

}  // namespace

Result<CompiledShader> OutsideSubject::compile(const Shader& shader, const Target& target) {
  LOCKSTEP_ASSIGN(OutsideModule module, compile_with(shader, target, {}));
  return std::move(module.compiled);
}

Error misbehaved(Misbehaviour kind, std::string_view what) {
  return internal_error("{}{}{}", signatures[static_cast<std::size_t>(kind)], separator, what);
}

std::optional<Verdict> verdict_of_misbehaviour(const Error& error) {
  for (const std::string_view signature : signatures) {
    if (error.kind == ErrorKind::Internal && error.message.starts_with(fmt::format("{}{}", signature, separator))) {
      return Verdict::mismatch(std::string{signature}, error.message.substr(signature.size() + 2));
    }
  }
  return std::nullopt;
}

}  // namespace lockstep
