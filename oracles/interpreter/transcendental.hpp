#pragma once

#include "oracles/interpreter/soft_float.hpp"

namespace lockstep::interp::soft {

// For f16 and f32, correctly rounded where `env` rounds to nearest. Angles are in turns.
u64 exp2(const Env& env, u64 x);
u64 log2(const Env& env, u64 x);
u64 sine(const Env& env, u64 x);
u64 cosine(const Env& env, u64 x);

// v_trig_preop_f64: 53 bits of 2 / pi, counted from the first that matters for reducing the angle x.
u64 segment_of_two_over_pi(const Env& env, u64 x, unsigned segment);

}  // namespace lockstep::interp::soft
