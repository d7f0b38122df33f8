#pragma once

#include <optional>
#include <string_view>

#include "lab/check/report.hpp"

namespace lockstep::lab {

// Whether the name is that of any recompiler but the one in this program.
bool is_outside(std::string_view subject);

// Why a run without findings is still no pass, if its subject is an outside one that rejects nearly everything.
std::optional<std::string> too_little_accepted(std::string_view subject, const std::vector<CheckRow>& rows,
                                               const ProbeSummary& probed = {});

}  // namespace lockstep::lab
