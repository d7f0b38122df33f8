#include "oracles/checks/compiles.hpp"

#include "oracles/checks/execute.hpp"
#include "oracles/checks/same_bytes.hpp"
#include "oracles/reference/algorithms.hpp"

namespace lockstep {
namespace {

std::optional<Verdict> failure(const Result<CompiledShader>& result) {
  if (result) return invalidity(result->module);
  const Error& error = result.error();
  switch (error.kind) {
    case ErrorKind::BadInput:
    case ErrorKind::Unsupported: return std::nullopt;
    case ErrorKind::Environment: return Verdict::inconclusive(error.message);
    case ErrorKind::OutOfMemory: return Verdict::mismatch("out-of-memory", "the subject ran out of memory");
    default: return Verdict::mismatch("compile-error", "the subject failed: " + error.message);
  }
}

}  // namespace

CompileVerdict check_compiles(const Shader& shader, Subject& subject, const Target& target) {
  std::optional<CompileOptions> options = subject.options();
  if (!options) {
    const Result<CompiledShader> result = subject.compile(shader, target);
    const Verdict plain =
        result ? Verdict::agree() : Verdict::unsupported("the subject refuses it: " + result.error().message);
    return {failure(result).value_or(plain), result.ok()};
  }
  options->target = target;
  options->algorithms = {};
  const Result<CompiledShader> fast = compile(shader, *options);
  if (std::optional<Verdict> verdict = failure(fast)) return {std::move(*verdict), fast.ok()};
  options->algorithms = reference::algorithms();
  return {compare_outcomes(fast, compile(shader, *options)), fast.ok()};
}

}  // namespace lockstep
