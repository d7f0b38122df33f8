#include "oracles/subjects/outside_subject.hpp"

#include <algorithm>

namespace lockstep {
namespace {

// The first two are those of our own recompiler, so that a base in another process can fail as its head does.
constexpr std::string_view signatures[] = {
    "crash", "compile-hang", "flood",       "short-frame",   "broken-frame", "bad-manifest", "history-dependent-crash",
    "hang",  "short-output", "long-output", "missing-output"};
constexpr std::string_view separator = ": the subject ";
constexpr std::size_t quoted_bytes = 600;

}  // namespace

Result<CompiledShader> OutsideSubject::compile(const Shader& shader, const Target& target) {
  LOCKSTEP_ASSIGN(OutsideModule module, compile_with(shader, target, {}));
  return std::move(module.compiled);
}

std::string ascii_excerpt(std::string text) {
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
  return "\nIt printed: " + ascii_excerpt(std::move(errors));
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
