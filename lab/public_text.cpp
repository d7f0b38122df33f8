#include "lab/public_text.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <filesystem>
#include <vector>

#include <fmt/format.h>

namespace lockstep::lab {
namespace {

constexpr std::string_view ends_a_name = "/ '\":,;\n\t`)]}>";
constexpr std::string_view starts_a_word = " ='\":,;\n\t`([{<>@|";

// As set, and with links resolved, as the paths of inputs are.
std::vector<std::string> own_homes() {
  const char* set = std::getenv("HOME");
  if (set == nullptr || *set != '/') return {};
  std::error_code ignored;
  std::vector<std::string> homes{set, std::filesystem::canonical(set, ignored).string()};
  for (std::string& home : homes) home.erase(home.find_last_not_of('/') + 1);
  std::erase(homes, "");
  return homes;
}

// Of the home folder that `text` starts with; 0 if there is none.
std::size_t home_length(std::string_view text) {
  static const std::vector<std::string> homes = own_homes();
  for (const std::string& home : homes) {
    if (text == home || (text.starts_with(home) && text.find_first_of(ends_a_name, home.size()) == home.size())) {
      return home.size();
    }
  }
  for (const std::string_view parent : {"/home/", "/var/home/", "/Users/", "/mnt/c/Users/"}) {
    if (text.starts_with(parent)) return std::min(text.find_first_of(ends_a_name, parent.size()), text.size());
  }
  return 0;
}

// Of the printable UTF-8 character that `text` starts with; 0 if there is none.
std::size_t character_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  if (first < 0x80) return first >= ' ' && first != 0x7f ? 1 : 0;
  const auto length = static_cast<std::size_t>(std::countl_one(first));
  if (length < 2 || length > 4 || length > text.size()) return 0;
  char32_t point = first & (0x7f >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80) return 0;
    point = point << 6 | (next & 0x3f);
  }
  const char32_t lowest = length == 2 ? 0xa0 : length == 3 ? 0x800 : 0x10000;
  const bool is_surrogate = point >= 0xd800 && point <= 0xdfff;
  const bool moves_text = (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
  const bool breaks_xml = point == 0xfffe || point == 0xffff;
  return point >= lowest && point <= 0x10ffff && !is_surrogate && !moves_text && !breaks_xml ? length : 0;
}

}  // namespace

std::string without_home(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    // "dumps/home/a.req" stays as it is, but "-I/home/a" and "../../home/a" do not.
    std::size_t length = text[0] == '/' ? home_length(text) : 0;
    if (length != 0) {
      const std::string_view before = std::string_view(result).substr(result.find_last_of(starts_a_word) + 1);
      if (!before.starts_with('-') && before.find_first_not_of("./") != std::string_view::npos) length = 0;
    }
    result += length != 0 ? '~' : text[0];
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string printable(std::string_view text, std::string_view also) {
  std::string result;
  while (!text.empty()) {
    const std::size_t length = also.find(text[0]) == std::string_view::npos ? character_length(text) : 0;
    result += length != 0 ? std::string(text.substr(0, length))
                          : fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return result;
}

std::string code_span(std::string_view text) { return fmt::format("`{}`", printable(text, "`|<")); }

}  // namespace lockstep::lab
