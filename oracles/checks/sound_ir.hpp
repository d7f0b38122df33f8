#pragma once

#include <string_view>

#include "oracles/verdict.hpp"
#include "recompiler/compile.hpp"

namespace lockstep {

inline constexpr std::string_view sound_ir_check = "sound-ir";

// The IR keeps its rules after every pass, and comes back from its text unchanged before the passes and after them.
Verdict check_sound_ir(const Shader& shader, CompileOptions options);

}  // namespace lockstep
