#include "lab/quantities.hpp"

#include <cctype>
#include <charconv>
#include <cstdlib>

namespace lockstep::lab {

std::optional<std::uint64_t> parse_number(std::string_view word) {
  const bool hex = word.starts_with("0x") || word.starts_with("0X");
  if (hex) word.remove_prefix(2);
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value, hex ? 16 : 10);
  if (error != std::errc{} || end != word.data() + word.size()) return std::nullopt;
  return value;
}

std::optional<std::chrono::milliseconds> parse_duration(const std::string& word) {
  char* end = nullptr;
  const double amount = std::strtod(word.c_str(), &end);
  const std::string_view unit = end;
  const double scale = unit == "ms"                  ? 1
                       : unit == "s" || unit.empty() ? 1e3
                       : unit == "m"                 ? 6e4
                       : unit == "h"                 ? 3.6e6
                                                     : 0;
  const double milliseconds = amount * scale;
  if (!(milliseconds >= 1 && milliseconds < 1e12)) return std::nullopt;
  return std::chrono::milliseconds{static_cast<std::int64_t>(milliseconds)};
}

std::optional<std::uint64_t> parse_size(std::string_view word) {
  if (word == "none") return 0;
  double amount = 0;
  const char* const last = word.data() + word.size();
  std::string unit(std::from_chars(word.data(), last, amount).ptr, last);
  for (char& letter : unit) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  const bool mebi = unit == "M" || unit == "MB" || unit == "MIB";
  const bool gibi = unit == "G" || unit == "GB" || unit == "GIB";
  const double bytes = amount * (gibi ? 1 << 30 : mebi ? 1 << 20 : 0);
  if (!(bytes >= 1 && bytes < 1e18)) return std::nullopt;
  return static_cast<std::uint64_t>(bytes);
}

}  // namespace lockstep::lab
