#include "oracles/checks/compiles.hpp"

#include "oracles/checks/execute.hpp"
#include "oracles/checks/same_bytes.hpp"
#include "oracles/reference/algorithms.hpp"

namespace lockstep {
namespace {

std::optional<Verdict> failure(const Shader& shader, const Result<CompiledShader>& result) {
  if (result) return invalidity(result->module);
  const Error& error = result.error();
  const bool is_refusal = error.kind == ErrorKind::BadInput || error.kind == ErrorKind::Unsupported;
  if (is_refusal && !is_runaway(error)) return std::nullopt;
  return verdict_of_refusal(shader, error);
}

}  // namespace

CompileVerdict check_compiles(const Shader& shader, Subject& subject, const Target& target) {
  std::optional<CompileOptions> options = subject.options();
  if (!options) {
    const Result<CompiledShader> result = subject.compile(shader, target);
    const Verdict plain =
        result ? Verdict::agree() : Verdict::unsupported("the subject refuses it: " + result.error().message);
    return {failure(shader, result).value_or(plain), result.ok()};
  }
  options->target = target;
  options->algorithms = {};
  const Result<CompiledShader> fast = compile(shader, *options);
  if (std::optional<Verdict> verdict = failure(shader, fast)) return {std::move(*verdict), fast.ok()};
  options->algorithms = reference::algorithms();
  options->bounds_work = false;  // the old algorithms are allowed to be slow
  return {compare_outcomes(fast, compile(shader, *options)), fast.ok()};
}

}  // namespace lockstep
