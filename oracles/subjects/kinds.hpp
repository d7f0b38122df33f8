#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "oracles/subjects/subject.hpp"

namespace lockstep {

// A way to reach a recompiler other than ours: `--subject PREFIX:COMMAND`.
struct SubjectKind {
  std::string_view prefix;  // with its colon
  Result<std::unique_ptr<Subject>> (*open)(std::string_view command);
};

std::span<const SubjectKind> subject_kinds();

// All that --subject takes, for help and errors.
std::string subject_forms();

}  // namespace lockstep
