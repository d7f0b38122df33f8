// Each pair gives one log ratio, from which the machine's slow drift has cancelled. What is left has spikes, so an
// input's ratio is the 20% trimmed mean, with its standard error from the winsorised variance (Tukey and McLaughlin).
// The total is the ratio of the summed typical times. Its variance follows from the inputs' by the delta method, and
// its degrees of freedom by Welch and Satterthwaite. Every step treats the sides alike: swapping them inverts the
// result exactly, so no bias can add up over many inputs.
#include "lab/compare/timing.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

namespace lockstep::compare {
namespace {

constexpr double significance = 0.05;
constexpr double clock_step_seconds = 1e-6;
// Keeps equal readings from claiming an exact answer.
constexpr double least_variance = 1e-12;

double square(double value) { return value * value; }

// P(|T| > t) for Student's distribution, by its finite series. Beyond 1,000 degrees, the change is negligible.
double two_sided_tail(double t, unsigned degrees) {
  degrees = std::min(degrees, 1000U);
  const double angle = std::atan(t / std::sqrt(degrees));
  const bool odd = degrees % 2 == 1;
  const double cosine = std::cos(angle);
  double term = odd ? cosine : 1;
  double sum = 0;
  for (unsigned power = odd ? 1 : 0; power + 2 <= degrees; power += 2) {
    sum += term;
    term *= square(cosine) * (power + 1) / (power + 2);
  }
  sum *= std::sin(angle);
  return 1 - (odd ? (angle + sum) * 2 / std::numbers::pi : sum);
}

double critical_t(unsigned degrees) {
  double low = 0;
  double high = 16;  // one degree needs 12.7
  for (int step = 0; step < 32; ++step) {
    const double middle = (low + high) / 2;
    (two_sided_tail(middle, degrees) > significance ? low : high) = middle;
  }
  return high;
}

struct Mean {
  double value = 0;
  double variance = 0;   // of the value
  unsigned degrees = 0;  // zero: the variance is unknown
};

Mean trimmed_mean(std::vector<double> values) {
  std::ranges::sort(values);
  const std::size_t cut = values.size() / 5;
  const std::span kept = std::span(values).subspan(cut, values.size() - 2 * cut);
  const auto average = [](std::span<const double> some) {
    return std::accumulate(some.begin(), some.end(), 0.0) / static_cast<double>(some.size());
  };
  Mean mean{.value = average(kept), .degrees = static_cast<unsigned>(kept.size() - 1)};
  if (mean.degrees == 0) return mean;
  for (double& value : values) value = std::clamp(value, kept.front(), kept.back());
  const double centre = average(values);
  for (const double value : values) mean.variance += square(value - centre);
  mean.variance = std::max(mean.variance / (mean.degrees * (mean.degrees + 1.0)), least_variance);
  return mean;
}

// Of one input: the logarithms of head / base, and of their geometric mean.
struct Estimate {
  Mean change;
  Mean level;

  [[nodiscard]] double base() const { return std::exp(level.value - change.value / 2); }
  [[nodiscard]] double head() const { return std::exp(level.value + change.value / 2); }
  [[nodiscard]] double p_value() const {
    if (change.degrees == 0) return 1;
    return two_sided_tail(std::abs(change.value) / std::sqrt(change.variance), change.degrees);
  }
};

Estimate estimate(const TimedPairs& pairs) {
  std::vector<double> changes;
  std::vector<double> levels;
  for (const TimedPair& pair : pairs) {
    const double base = std::log(std::max(pair.base, clock_step_seconds));
    const double head = std::log(std::max(pair.head, clock_step_seconds));
    changes.push_back(head - base);
    levels.push_back((head + base) / 2);
  }
  return {trimmed_mean(std::move(changes)), trimmed_mean(std::move(levels))};
}

TimeRatio judge(double base, double head, double log_variance, unsigned degrees) {
  TimeRatio result{.base_seconds = base, .head_seconds = head, .ratio = head / base};
  if (degrees == 0) return result;
  const double margin = std::exp(critical_t(degrees) * std::sqrt(std::max(log_variance, least_variance)));
  result.low = result.ratio / margin;
  result.high = result.ratio * margin;
  if (result.high < 1) result.verdict = Speed::Faster;
  if (result.low > 1) result.verdict = Speed::Slower;
  return result;
}

// The degrees of freedom of a sum of variances.
class PooledDegrees {
 public:
  void add(double variance, double degrees) {
    sum_ += variance;
    spread_ += square(variance) / degrees;
  }
  [[nodiscard]] unsigned value() const { return static_cast<unsigned>(std::max(square(sum_) / spread_ + 1e-6, 1.0)); }

 private:
  double sum_ = 0;
  double spread_ = 0;
};

TimeRatio total_of(std::span<const Estimate> inputs) {
  if (inputs.empty()) return {};
  double base = 0;
  double head = 0;
  std::vector<double> changes;
  for (const Estimate& input : inputs) {
    base += input.base();
    head += input.head();
    changes.push_back(input.change.value);
  }
  if (inputs.size() == 1) return judge(base, head, inputs[0].change.variance, inputs[0].change.degrees);

  // An input with one pair shows no noise of its own. The scatter between inputs stands in for it. A spike makes an
  // input both heavy and far from the centre, so the inputs' own distances count where they come to more.
  const auto count = static_cast<double>(inputs.size());
  const double centre = std::accumulate(changes.begin(), changes.end(), 0.0) / count;
  double scatter = least_variance;
  for (const double change : changes) scatter += square(change - centre) / (count - 1);

  double variance = 0;
  double own_distances = 0;
  double borrowed_weight = 0;
  // With few pairs, a heavy input may look steady by luck. So the weights alone bound the degrees as well.
  PooledDegrees by_variance;
  PooledDegrees by_weight;
  for (const Estimate& input : inputs) {
    const double weight = square((input.head() / head + input.base() / base) / 2);
    if (input.change.degrees == 0) {
      own_distances += weight * square(input.change.value - centre) * count / (count - 1);
      borrowed_weight += weight;
      continue;
    }
    const double part =
        weight * input.change.variance + square(input.head() / head - input.base() / base) * input.level.variance;
    variance += part;
    by_variance.add(part, input.change.degrees);
    by_weight.add(weight, input.change.degrees);
  }
  const double borrowed = std::max(borrowed_weight * scatter, own_distances);
  by_variance.add(borrowed, count - 1);
  by_weight.add(borrowed_weight, count - 1);
  return judge(base, head, variance + borrowed, std::min(by_variance.value(), by_weight.value()));
}

// Benjamini and Hochberg's bound: of the inputs at or below it, 5% are expected to be there by chance.
double discovery_bound(std::span<const Estimate> inputs) {
  std::vector<double> p_values;
  for (const Estimate& input : inputs) p_values.push_back(input.p_value());
  std::ranges::sort(p_values);
  for (std::size_t rank = p_values.size(); rank > 0; --rank) {
    const double bound = significance * static_cast<double>(rank) / static_cast<double>(p_values.size());
    if (p_values[rank - 1] <= bound) return bound;
  }
  return -1;
}

}  // namespace

std::string_view name(Speed speed) {
  switch (speed) {
    case Speed::Faster: return "faster";
    case Speed::Slower: return "slower";
    case Speed::Inconclusive: break;
  }
  return "inconclusive";
}

Timing compare_times(std::span<const TimedPairs> inputs) {
  std::vector<Estimate> estimates;
  std::vector<std::size_t> indices;
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    if (inputs[index].empty()) continue;
    estimates.push_back(estimate(inputs[index]));
    indices.push_back(index);
  }

  Timing timing{.total = total_of(estimates), .inputs = std::vector<TimeRatio>(inputs.size())};
  const double bound = discovery_bound(estimates);
  for (std::size_t at = 0; at < estimates.size(); ++at) {
    const TimeRatio& ratio = timing.inputs[indices[at]] = total_of({&estimates[at], 1});
    if (estimates[at].p_value() > bound) continue;
    if (ratio.verdict == Speed::Faster) timing.helped.push_back(indices[at]);
    if (ratio.verdict == Speed::Slower) timing.hurt.push_back(indices[at]);
  }
  const auto largest_first = [&](std::size_t index) {
    return std::pair(-std::abs(timing.inputs[index].head_seconds - timing.inputs[index].base_seconds), index);
  };
  std::ranges::sort(timing.helped, {}, largest_first);
  std::ranges::sort(timing.hurt, {}, largest_first);
  return timing;
}

}  // namespace lockstep::compare
