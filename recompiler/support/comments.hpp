#pragma once

#include <string>
#include <string_view>

#include "recompiler/support/result.hpp"

namespace lockstep {

constexpr bool starts_line_comment(std::string_view text) {
  return text.starts_with('#') || text.starts_with(';') || text.starts_with("//");
}

// For files with one entry on a line. Comments become blanks, so every line keeps its number. One starts with `#`
// anywhere, and with `;`, `//` or `/*` where no word touches it from the left: in "a; b", b is not silently dropped.
// The error, for a `/*` that is never closed, starts with "line N: ".
Result<std::string> without_comments(std::string_view text);

}  // namespace lockstep
