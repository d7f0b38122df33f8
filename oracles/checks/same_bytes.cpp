#include "oracles/checks/same_bytes.hpp"

#include <algorithm>

#include "oracles/reference/algorithms.hpp"

namespace lockstep {
namespace {

std::string outcome(const Result<CompiledShader>& result) {
  return result ? "a module" : "the error '" + result.error().message + "'";
}

}  // namespace

Verdict compare_modules(const Words& fast, const Words& reference) {
  if (fast == reference) return Verdict::agree();
  const auto first = std::ranges::mismatch(fast, reference).in1 - fast.begin();
  return Verdict::mismatch("different-bytes",
                           fmt::format("the fast algorithms give {} words and the reference ones {}; they first differ "
                                       "at word {}",
                                       fast.size(), reference.size(), first));
}

Verdict check_same_bytes(const Shader& shader, const CompileOptions& options) {
  CompileOptions fast_options = options;
  fast_options.algorithms = {};
  CompileOptions old_options = options;
  old_options.algorithms = reference::algorithms();
  const auto fast = compile(shader, fast_options);
  const auto old = compile(shader, old_options);

  if (fast && old) return compare_modules(fast->module, old->module);
  if (!fast && !old && fast.error().message == old.error().message) {
    return Verdict::unsupported("both sides refuse it: " + fast.error().message);
  }
  return Verdict::mismatch("different-refusal", fmt::format("the fast algorithms give {} and the reference ones {}",
                                                            outcome(fast), outcome(old)));
}

}  // namespace lockstep
