#pragma once

#include <optional>
#include <string_view>

#include "lab/check/report.hpp"

namespace lockstep::lab {

// Why a run without findings is still no pass, if its subject is an outside one that rejects nearly everything.
std::optional<std::string> too_little_accepted(std::string_view subject, const std::vector<CheckRow>& rows);

}  // namespace lockstep::lab
