#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <string_view>
#include <vector>

// Is head faster than base? Run each input once on both sides to warm up, and do not count that. Then run pairs: both
// sides back to back, in the order of base_goes_first(), so that whatever the machine does meanwhile hits both.
namespace lockstep::compare {

// The default of `--runs`, in pairs for each input. Finding 10% on a busy machine takes about 40 pairs of the inputs
// that hold most of the time, which may be a third of them. One input needs 8 pairs to stand out among hundreds.
constexpr unsigned default_runs(std::size_t inputs) {
  return 2 * static_cast<unsigned>(std::clamp<std::size_t>(60 / std::max<std::size_t>(inputs, 1), 4, 20));
}

constexpr bool base_goes_first(std::size_t input, std::size_t pair) { return (input + pair) % 2 == 0; }

// CPU seconds.
struct TimedPair {
  double base = 0;
  double head = 0;
};
using TimedPairs = std::vector<TimedPair>;

enum class Speed : std::uint8_t { Faster, Slower, Inconclusive };
std::string_view name(Speed speed);

struct TimeRatio {
  double base_seconds = 0;  // of a typical run; in a total, summed over the inputs
  double head_seconds = 0;
  double ratio = 1;  // head_seconds / base_seconds
  // The 95% interval. From a single pair, or none, it is 0 to infinity.
  double low = 0;
  double high = std::numeric_limits<double>::infinity();
  Speed verdict = Speed::Inconclusive;  // inconclusive when the interval spans 1

  [[nodiscard]] bool bounded() const { return high < std::numeric_limits<double>::infinity(); }
};

struct Timing {
  TimeRatio total;
  std::vector<TimeRatio> inputs;
  // Indices of inputs, the largest change in seconds first. By chance alone, 1 input in 20 has an interval that misses
  // 1, so these lists are stricter: they allow for the number of inputs.
  std::vector<std::size_t> helped;
  std::vector<std::size_t> hurt;
};

// Inputs may have different numbers of pairs; one with none is left out of the total.
Timing compare_times(std::span<const TimedPairs> inputs);

// For reports.
constexpr std::string_view timing_method =
    "CPU time (user and system) of back-to-back pairs in alternating order, after a warm-up; 20% trimmed mean of each "
    "input's log ratios; the total weighs inputs by their time; 95% t interval";

}  // namespace lockstep::compare
