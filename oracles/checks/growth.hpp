#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "oracles/verdict.hpp"

// Does a tool's time grow faster than its input?
//
// The time for an empty input is taken off, and what is left must stand well clear of it. The tool is then accused only
// if several doublings in a row each cost much more than twice: a large constant, a cache that overflows or a step at
// some size can each spoil one doubling, but not two. Other work on the machine only ever adds time, so each figure is
// the least of its runs, and an accusation must outlast several more rounds of them.
namespace lockstep {

inline constexpr std::string_view growth_signature = "superlinear-compile-time";

struct Timing {
  Verdict verdict;  // agrees if the run compiled
  double cpu_seconds = 0;
  double wall_seconds = 0;
};

// Runs the tool once on an input of this size, and gives it at least this many seconds.
using TimeOneRun = std::function<Timing(std::uint64_t size, double least_limit)>;

struct Growth {
  Verdict verdict;
  std::uint64_t size = 0;  // the last that was run
  double seconds = 0;      // of the largest that compiled, without start-up
  double exponent = 1;

  [[nodiscard]] double projected_seconds(std::uint64_t other_size) const;
};

// `sizes` starts with 0, and doubles from its second entry on. Runs that are slow enough to judge by end the series.
Growth check_growth(const std::vector<std::uint64_t>& sizes, const TimeOneRun& time);

}  // namespace lockstep
