#pragma once

#include <string>
#include <string_view>

#include "recompiler/support/result.hpp"

namespace lockstep::ctest {

// Whether a regular expression of CMake's matches somewhere in the text, in time that is linear in the text.
Result<bool> contains_match(const std::string& text, std::string_view pattern);

}  // namespace lockstep::ctest
