#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "lab/equiv/equiv.hpp"
#include "recompiler/support/text.hpp"

namespace lockstep::equiv {
namespace {

bool add_item(std::string_view item, FloatTolerance& tolerance) {
  if (item.starts_with("ulp=")) {
    const auto ulps = number_from<decltype(tolerance.ulps)>(item.substr(4));
    tolerance.ulps = ulps.value_or(0);
    return ulps.has_value();
  }
  tolerance.nan_payloads |= item == "nan";
  tolerance.zero_signs |= item == "zero";
  tolerance.integer_words |= item == "words";
  return item == "nan" || item == "zero" || item == "words";
}

}  // namespace

Result<FloatTolerance> parse_float_tolerance(std::string_view text) {
  FloatTolerance tolerance;
  if (text == "exact") return tolerance;
  for (std::size_t start = 0; start <= text.size();) {
    const std::string_view item = text.substr(start, text.find(',', start) - start);
    if (!add_item(item, tolerance)) {
      return bad_input("--float does not know '{}'; write exact, or any of nan, zero, ulp=N and words, with commas",
                       item);
    }
    start += item.size() + 1;
  }
  return tolerance;
}

std::string to_string(const FloatTolerance& tolerance) {
  std::vector<std::string> items;
  if (tolerance.nan_payloads) items.emplace_back("nan");
  if (tolerance.zero_signs) items.emplace_back("zero");
  if (tolerance.ulps != 0) items.push_back(fmt::format("ulp={}", tolerance.ulps));
  if (items.empty()) return "exact";
  return fmt::format("{}{}", fmt::join(items, ","), tolerance.integer_words ? ",words" : "");
}

}  // namespace lockstep::equiv
