#include "recompiler/support/comments.hpp"

#include <algorithm>
#include <cctype>

#include "recompiler/support/text.hpp"

namespace lockstep {

Result<std::string> without_comments(std::string_view text) {
  std::string plain{text};
  for (std::size_t at = 0; (at = plain.find_first_of("#;/", at)) != std::string::npos; ++at) {
    const std::string_view rest = text.substr(at);
    const bool stands_alone = at == 0 || std::isspace(static_cast<unsigned char>(plain[at - 1])) != 0;
    std::size_t length = 0;
    if (rest.starts_with('#') || (stands_alone && starts_line_comment(rest))) {
      length = first_line(rest).size();
    } else if (stands_alone && rest.starts_with("/*")) {
      const std::size_t end = rest.find("*/", 2);
      if (end == std::string_view::npos) {
        return bad_input("line {}: this /* is never closed", 1 + std::ranges::count(text.substr(0, at), '\n'));
      }
      length = end + 2;
    }
    std::replace_if(&plain[at], &plain[at + length], [](char letter) { return letter != '\n'; }, ' ');
  }
  return plain;
}

}  // namespace lockstep
