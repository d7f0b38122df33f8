#pragma once

#include <string>
#include <string_view>

// Makes the user's paths, labels and commands fit to show to others.
namespace lockstep::lab {

// Anyone's home folder becomes "~", wherever in the text a path starts with it.
std::string without_home(std::string_view text);

// Control characters, bytes that are not UTF-8, and any of `also` become \xNN.
std::string printable(std::string_view text, std::string_view also = {});

// A Markdown code span keeps a name from becoming a link, a mention or markup. What could end the span or its cell,
// or pass for a tag with a lax renderer, is escaped.
std::string code_span(std::string_view text);

}  // namespace lockstep::lab
