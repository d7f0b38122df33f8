#include "lab/check/acceptance.hpp"

#include "oracles/subjects/adapter_subject.hpp"

namespace lockstep::lab {
namespace {

// Real recompilers take about half of the opcodes, and so far fewer than half of the generated programs.
constexpr std::uint64_t most_cases_for_one = 20;

}  // namespace

std::optional<std::string> too_little_accepted(std::string_view subject, const std::vector<CheckRow>& rows) {
  if (!subject.starts_with(adapter_prefix)) return std::nullopt;
  Counts asked;
  for (const auto& [name, counts] : rows) {
    if (name.ends_with(": execution") || name.ends_with(": compiled") || name.ends_with(": refused")) asked += counts;
  }
  const std::uint64_t judged = asked.agree + asked.mismatch;
  if (judged * most_cases_for_one >= asked.verdicts()) return std::nullopt;
  return fmt::format("only {} of the subject's {} cases could be judged, which is under 1 in {}", judged,
                     asked.verdicts(), most_cases_for_one);
}

}  // namespace lockstep::lab
