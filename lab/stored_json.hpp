#pragma once

#include <utility>
#include <vector>

namespace lockstep::lab {

// The JSON library copies by recursion, and casts a fraction to any integer unchecked. Our files are shallow and their
// only fractions are seconds, so one for which this is false is damaged, and must not be converted.
template <class Json>
bool is_safe_to_convert(const Json& whole) {
  constexpr int deepest = 32;
  constexpr double most_seconds = 2e9;
  std::vector<std::pair<const Json*, int>> pending{{&whole, 0}};
  while (!pending.empty()) {
    const auto [json, depth] = pending.back();
    pending.pop_back();
    const double fraction = json->is_number_float() ? json->template get<double>() : 0;
    if (depth > deepest || fraction < 0 || fraction > most_seconds) return false;
    if (!json->is_structured()) continue;
    for (const Json& part : *json) pending.emplace_back(&part, depth + 1);
  }
  return true;
}

}  // namespace lockstep::lab
