#include "lab/compare/report.hpp"

#include <algorithm>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace lockstep::compare {
namespace {

std::vector<std::string> findings(const Report& report) {
  std::vector<Verdict> refused{Verdict::Different, Verdict::Lost};
  if (report.options.require == Requirement::Identical) {
    refused.insert(refused.end(), {Verdict::Equivalent, Verdict::Undecided});
  }
  std::vector<std::string> found;
  for (const Verdict verdict : refused) {
    if (const std::size_t count = report.count(verdict)) found.push_back(fmt::format("{} {}", count, name(verdict)));
  }
  if (!found.empty() && report.options.require == Requirement::Identical) found.back() += ", and identical is required";
  const std::optional<unsigned> allowed = report.options.slowdown_percent;
  if (allowed && report.complete() && report.timing.total.low > 1 + *allowed / 100.0) {
    found.push_back(fmt::format("head is more than {}% slower", *allowed));
  }
  return found;
}

}  // namespace

std::size_t Report::count(Verdict verdict) const {
  return std::ranges::count_if(results, [&](const InputResult& result) { return result.judgement.verdict == verdict; });
}

std::uint64_t Report::peak_bytes(std::size_t side) const {
  std::uint64_t peak = 0;
  for (const InputResult& result : results) {
    if (!result.pairs.empty()) peak = std::max(peak, result.sides[side].peak_bytes);
  }
  return peak;
}

Samples Report::samples(std::size_t side) const {
  Samples sum;
  for (const InputResult& result : results) sum += result.sides[side].samples.value_or(Samples{});
  return sum;
}

std::size_t Report::inputs_reaching_symbol(std::size_t side) const {
  return std::ranges::count_if(results, [&](const InputResult& result) {
    const Samples taken = result.sides[side].samples.value_or(Samples{});
    return taken.own + taken.with_callees != 0;
  });
}

const char* Conclusion::word() const {
  return kind == Kind::Passed ? "PASSED" : kind == Kind::Failed ? "FAILED" : "UNDECIDED";
}

Conclusion conclude(const Report& report) {
  using Kind = Conclusion::Kind;
  if (const auto found = findings(report); !found.empty()) {
    return {Kind::Failed, fmt::format("{}", fmt::join(found, ", "))};
  }
  if (!report.complete()) {
    return {Kind::Undecided, fmt::format("stopped after {} of {} inputs", report.results.size(), report.inputs.size())};
  }
  const std::size_t undecided = report.count(Verdict::Undecided);
  if (undecided != 0 && report.options.require != Requirement::NoDifference) {
    return {Kind::Undecided, fmt::format("{} of {} inputs stayed undecided", undecided, report.inputs.size())};
  }
  if (report.count(Verdict::Identical) + report.count(Verdict::Equivalent) + undecided == 0) {
    return {Kind::Undecided, "no input was compiled by both sides, so nothing was compared"};
  }
  if (report.options.slowdown_percent && !report.timing.total.bounded()) {
    return {Kind::Undecided, "too few timed runs to tell whether head is slower"};
  }
  std::vector<std::string> counts;
  for (std::size_t i = 0; i < verdict_names.size(); ++i) {
    const std::size_t count = report.count(static_cast<Verdict>(i));
    if (count != 0) counts.push_back(fmt::format("{} {}", count, verdict_names[i]));
  }
  return {Kind::Passed, fmt::format("{}", fmt::join(counts, ", "))};
}

}  // namespace lockstep::compare
