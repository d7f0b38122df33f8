#pragma once

#include <algorithm>

#include "oracles/interpreter/semantics.hpp"

// What omod and clamp do to one result of the vector ALU.
namespace lockstep::interp {

inline bool is_float(OperandType type) {
  using enum OperandType;
  return type == F16 || type == F32 || type == F64 || type == PackedF16;
}

// Scaling flushes denormals on hardware; a subject's may keep them.
inline u64 modified_float(const Step& step, const FloatMode& mode, const soft::Env& env, u64 x, bool flushes = true) {
  if (step.omod != 0 && !env.ieee && (!env.keep_results || step.semantics->has(AlwaysScales))) {
    const soft::Env scaling = env.with_denormals(env.keep_inputs || !flushes, !flushes);
    x = env.is_zero(x) ? 0 : soft::ldexp(scaling, x, step.omod == 3 ? -1 : step.omod);
  }
  if (!step.clamp) return x;
  if (env.is_nan(x)) return mode.dx10_clamp ? 0 : x;
  return env.is_negative(x) ? 0 : std::min(x, env.one());
}

// Integers and masks ignore omod, and clamp too unless the opcode saturates.
inline u64 modified_integer(const Step& step, unsigned width, u64 exact) {
  if (!step.clamp || !step.semantics->has(Saturates)) return exact;
  const bool is_signed = step.semantics->has(Signed);
  const auto highest = static_cast<i64>(low_mask(is_signed ? width - 1 : width));
  return static_cast<u64>(std::clamp<i64>(static_cast<i64>(exact), is_signed ? -highest - 1 : 0, highest));
}

}  // namespace lockstep::interp
