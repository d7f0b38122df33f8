#include "lab/quantities.hpp"

#include <charconv>
#include <cstdlib>

#include "recompiler/support/text.hpp"

namespace lockstep::lab {

std::optional<std::uint64_t> parse_number(std::string_view word) {
  const bool hex = word.starts_with("0x") || word.starts_with("0X");
  return hex ? number_from<std::uint64_t>(word.substr(2), 16) : number_from<std::uint64_t>(word);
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
  const std::string unit = lower_case({std::from_chars(word.data(), last, amount).ptr, last});
  const bool mebi = unit == "m" || unit == "mb" || unit == "mib";
  const bool gibi = unit == "g" || unit == "gb" || unit == "gib";
  const double bytes = amount * (gibi ? 1 << 30 : mebi ? 1 << 20 : 0);
  if (!(bytes >= 1 && bytes < 1e18)) return std::nullopt;
  return static_cast<std::uint64_t>(bytes);
}

}  // namespace lockstep::lab
