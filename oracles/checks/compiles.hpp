#pragma once

#include <string_view>

#include "oracles/subjects/subject.hpp"
#include "oracles/verdict.hpp"

namespace lockstep {

// What findings of this check are noted with.
inline constexpr std::string_view compiles_check = "compiles";

struct CompileVerdict {
  Verdict verdict;
  bool compiled = false;
};

// For code that need not be defined, or even well formed. The subject must give a valid module or a plain refusal.
// Ours must also give the same bytes or the same refusal with the reference algorithms. Another
// subject's refusal is unsupported, since nothing was compared.
CompileVerdict check_compiles(const Shader& shader, Subject& subject, const Target& target);

}  // namespace lockstep
