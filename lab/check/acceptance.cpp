#include "lab/check/acceptance.hpp"

#include <fmt/format.h>

namespace lockstep::lab {
namespace {

// Real recompilers take about half of the opcodes, and few of the programs that were not made for them.
constexpr std::uint64_t most_for_one = 20;

}  // namespace

bool is_outside(std::string_view subject) {
  return !subject.empty() && subject != "builtin" && subject != "reference" && !subject.starts_with("fault:");
}

std::optional<std::string> too_little_accepted(std::string_view subject, const std::vector<CheckRow>& rows,
                                               const ProbeSummary& probed) {
  if (!is_outside(subject)) return std::nullopt;
  // Generation keeps to what the subject takes, so its cases would pass however little that is.
  if (probed.decides && probed.opcodes_accepted * most_for_one < probed.opcodes) {
    return fmt::format("the subject takes only {} of {} opcodes, which is under 1 in {}", probed.opcodes_accepted,
                       probed.opcodes, most_for_one);
  }
  Counts asked;
  for (const auto& [name, counts] : rows) {
    if (name.ends_with(": execution") || name.ends_with(": compiled") || name.ends_with(": refused")) asked += counts;
  }
  const std::uint64_t judged = asked.agree + asked.mismatch;
  if (judged * most_for_one >= asked.verdicts()) return std::nullopt;
  return fmt::format("only {} of the subject's {} cases could be judged, which is under 1 in {}", judged,
                     asked.verdicts(), most_for_one);
}

}  // namespace lockstep::lab
