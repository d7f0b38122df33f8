#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "oracles/case/program_case.hpp"
#include "oracles/interpreter/interpreter.hpp"

namespace lockstep::lab {

// Interprets a probe made from `body`, and gives a line for each instruction of the body that the thread's wave ran.
Result<std::string> trace_text(const ProgramCase& probe, std::string_view body, std::uint32_t thread,
                               const interp::Options& options);

}  // namespace lockstep::lab
