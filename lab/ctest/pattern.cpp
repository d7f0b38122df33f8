#include "lab/ctest/pattern.hpp"

#include <cctype>

#include <regex.h>

namespace lockstep::ctest {
namespace {

// CMake has no counted repeats and no classes such as \w: there, these stand for themselves.
std::string as_posix(std::string_view pattern) {
  std::string result;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    std::size_t length = 1;
    if (pattern[at] == '[') {
      const std::size_t first = at + (pattern.substr(at).starts_with("[^") ? 2 : 1);
      length = std::min(pattern.find(']', first + 1), pattern.size() - 1) + 1 - at;
    } else if (pattern[at] == '\\' && at + 1 < pattern.size()) {
      if (std::string_view{".[]()*+?{}|^$\\"}.find(pattern[++at]) != std::string_view::npos) result += '\\';
    } else if (pattern[at] == '{' || pattern[at] == '}') {
      result += '\\';
    }
    result += pattern.substr(at, length);
    at += length - 1;
  }
  return result;
}

}  // namespace

Result<bool> contains_match(const std::string& text, std::string_view pattern) {
  // Anchored, the search is one pass; otherwise it would start again at each character.
  const std::string anchored = "^.*(" + as_posix(pattern) + ")";
  regex_t compiled;
  if (regcomp(&compiled, anchored.c_str(), REG_EXTENDED | REG_NOSUB) != 0) {
    return bad_input("'{}' is not a regular expression", pattern);
  }
  const bool matches = regexec(&compiled, text.c_str(), 0, nullptr, 0) == 0;
  regfree(&compiled);
  return matches;
}

}  // namespace lockstep::ctest
