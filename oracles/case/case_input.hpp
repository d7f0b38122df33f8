#pragma once

#include <string>
#include <vector>

#include "oracles/case/any_case.hpp"
#include "recompiler/support/input_file.hpp"

namespace lockstep {

// load_cases() for a caller that has looked at the start of the file.
Result<std::vector<AnyCase>> load_cases(InputFile file, std::vector<std::string>& warnings);

}  // namespace lockstep
