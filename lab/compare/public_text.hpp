#pragma once

#include <string>
#include <string_view>

// Makes the user's paths, labels and commands fit to show to others.
namespace lockstep::compare {

// Anyone's home folder becomes "~", wherever in the text a path starts with it.
std::string without_home(std::string_view text);

// Control characters, bytes that are not UTF-8, and any of `also` become \xNN.
std::string printable(std::string_view text, std::string_view also = {});

}  // namespace lockstep::compare
