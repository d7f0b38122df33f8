#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace lockstep::report {

// Text from a subject or a file name, fit to publish: valid UTF-8 of bounded length, with no control character, home
// folder or request text. A block keeps its line breaks.
std::string public_line(std::string_view text);
std::string public_block(std::string_view text);

// For text and quoted attributes of HTML and XML.
std::string escaped(std::string_view text);

// A Markdown code block that its text cannot end.
std::string fenced(std::string_view text);

std::string grouped(std::uint64_t number);                         // "1,234,567"
std::string counted(std::uint64_t number, std::string_view noun);  // "1 shard", "2 shards"
std::string time_text(double seconds);                             // "0.25 s", "12 min", "1.5 h"

}  // namespace lockstep::report
