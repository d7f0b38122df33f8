#include "oracles/checks/same_bytes.hpp"

#include <algorithm>

#include "oracles/reference/algorithms.hpp"

namespace lockstep {
namespace {

std::string outcome(const Result<CompiledShader>& result) {
  return result ? "a module" : "the error '" + result.error().message + "'";
}

Verdict compare_modules(const Words& fast, const Words& reference) {
  if (fast == reference) return Verdict::agree();
  const auto first = std::ranges::mismatch(fast, reference).in1 - fast.begin();
  return Verdict::mismatch("different-bytes",
                           fmt::format("the fast algorithms give {} words and the reference ones {}; they first differ "
                                       "at word {}",
                                       fast.size(), reference.size(), first));
}

}  // namespace

Verdict compare_outcomes(const Result<CompiledShader>& fast, const Result<CompiledShader>& reference) {
  if (fast && reference) return compare_modules(fast->module, reference->module);
  if (!fast && !reference && fast.error().message == reference.error().message) return Verdict::agree();
  return Verdict::mismatch("different-refusal", fmt::format("the fast algorithms give {} and the reference ones {}",
                                                            outcome(fast), outcome(reference)));
}

Verdict check_same_bytes(const Shader& shader, const CompileOptions& options) {
  CompileOptions fast_options = options;
  fast_options.algorithms = {};
  CompileOptions old_options = options;
  old_options.algorithms = reference::algorithms();
  const auto fast = compile(shader, fast_options);
  const auto old = compile(shader, old_options);

  const Verdict verdict = compare_outcomes(fast, old);
  return fast || !verdict.agrees() ? verdict : Verdict::unsupported("both sides refuse it: " + fast.error().message);
}

}  // namespace lockstep
