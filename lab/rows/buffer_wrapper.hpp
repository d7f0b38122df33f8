#pragma once

#include <optional>

#include "oracles/case/program_case.hpp"

namespace lockstep::lab {

// The same probe for a subject that takes no accesses by address: s[0:3] and s[4:7] hold descriptors of the input and
// the output. A body that reads those registers then does something else. Nothing if the probe has no usual wrapper.
std::optional<ProgramCase> in_buffer_wrapper(ProgramCase probe);

}  // namespace lockstep::lab
