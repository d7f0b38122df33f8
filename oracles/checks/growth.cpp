#include "oracles/checks/growth.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include <fmt/format.h>

#include "oracles/checks/replays.hpp"

namespace lockstep {
namespace {

struct Rule {
  std::size_t doublings;
  double least_ratio;  // of each; n log n gives about 2.2, the power 1.5 gives 2.8, and a square 4
  double suspicious;   // for all together: one slow run can hide that much growth, so it is worth more runs
};
constexpr Rule rules[] = {{2, 3.1, 6.5}, {3, 2.55, 14}};

constexpr int start_up_runs = 3;
constexpr int confirming_rounds = 4;
constexpr double least_cpu_seconds = 0.01;  // some kernels count in ticks of this length
constexpr double least_wall_seconds = 0.03;
constexpr double enough_seconds = 1;
constexpr double most_seconds = 20;
constexpr double most_load = 25;     // a run that waits this many times as long as it works is asleep
constexpr double largest_jump = 12;  // from one size to the next; a run past this and its own limit hangs

struct Point {
  std::uint64_t size = 0;
  double cpu = 0;
  double wall = 0;
  bool cut_off = false;  // the times are only lower bounds
};

class Series {
 public:
  explicit Series(const TimeOneRun& time) : time_(time) {}

  Growth run(const std::vector<std::uint64_t>& sizes) {
    for (const std::uint64_t size : sizes) {
      const Timing timing = time_(size, points_.empty() ? 0 : largest_jump * points_.back().wall);
      const bool cut_off = timing.verdict.signature == hang_signature && !points_.empty();
      if (!timing.verdict.agrees() && !cut_off) return stopped_by(timing.verdict, size);
      points_.push_back({size, timing.cpu_seconds, timing.wall_seconds, cut_off});
      for (int runs = 1; size == 0 && runs < start_up_runs; ++runs) measure_again(points_.front());
      for (const Rule& rule : rules) {
        if (confirmed(rule)) return accusation(rule);
      }
      if (cut_off) {
        points_.pop_back();
        return stopped_by(timing.verdict, size);
      }
      if (last_cost() > most_seconds || (last_cost() > enough_seconds && !is_suspicious(rules[0]))) break;
    }
    return {Verdict::agree(), points_.back().size, last_cost()};
  }

 private:
  [[nodiscard]] bool sleeps() const {
    const double wall = points_.back().wall - points_.front().wall;
    return wall > least_wall_seconds && wall > most_load * std::max(points_.back().cpu - points_.front().cpu, 0.004);
  }
  [[nodiscard]] double seconds_of(const Point& point) const { return sleeps() ? point.wall : point.cpu; }
  [[nodiscard]] double cost(std::size_t at) const { return seconds_of(points_[at]) - seconds_of(points_.front()); }
  [[nodiscard]] double last_cost() const { return points_.empty() ? 0 : std::max(cost(points_.size() - 1), 0.0); }
  [[nodiscard]] std::size_t first_of(const Rule& rule) const { return points_.size() - 1 - rule.doublings; }

  [[nodiscard]] double floor() const {
    return (sleeps() ? least_wall_seconds : least_cpu_seconds) + seconds_of(points_.front()) / 4;
  }

  [[nodiscard]] bool is_suspicious(const Rule& rule) const {
    return points_.size() >= rule.doublings + 2 &&
           last_cost() >= rule.suspicious * std::max(cost(first_of(rule)), floor());
  }

  [[nodiscard]] bool meets(const Rule& rule) const {
    for (std::size_t at = first_of(rule); at + 1 < points_.size(); ++at) {
      if (cost(at) < floor() || cost(at + 1) < rule.least_ratio * cost(at)) return false;
    }
    return true;
  }

  void measure_again(Point& point) const {
    if (point.cut_off) return;
    const Timing timing = time_(point.size, largest_jump * point.wall);
    if (!timing.verdict.agrees()) return;
    point.cpu = std::min(point.cpu, timing.cpu_seconds);
    point.wall = std::min(point.wall, timing.wall_seconds);
  }

  // The first round may bring out what noise hid; the others must each bear it out.
  bool confirmed(const Rule& rule) {
    if (!is_suspicious(rule) || cost(first_of(rule)) < floor()) return false;
    for (int round = 0; round < confirming_rounds; ++round) {
      measure_again(points_.front());
      for (std::size_t at = first_of(rule); at < points_.size(); ++at) measure_again(points_[at]);
      if (!meets(rule)) return false;
    }
    return true;
  }

  [[nodiscard]] Growth accusation(const Rule& rule) const {
    const double exponent = std::log2(last_cost() / cost(first_of(rule))) / static_cast<double>(rule.doublings);
    std::string text = fmt::format("compile time grows faster than the input, as its size to the power {:.1f}{}",
                                   exponent, std::abs(exponent - 2) < 0.4 ? ", which is about quadratic" : "");
    for (std::size_t at = first_of(rule); at < points_.size(); ++at) {
      text += fmt::format("\n  {} instructions: {}{:.0f} ms", points_[at].size, points_[at].cut_off ? "over " : "",
                          1000 * cost(at));
    }
    text += fmt::format("\nEach is the least {} time of its runs, less {:.0f} ms for start-up.",
                        sleeps() ? "elapsed" : "CPU", 1000 * seconds_of(points_.front()));
    return {Verdict::mismatch(std::string{growth_signature}, text), points_.back().size, last_cost(), exponent};
  }

  // A tool may refuse what is too large for it, and is then judged by the sizes that it took.
  [[nodiscard]] Growth stopped_by(const Verdict& verdict, std::uint64_t size) const {
    const bool has_enough = points_.size() > rules[0].doublings + 1;
    if (verdict.kind != Verdict::Kind::Unsupported || !has_enough) return {verdict, size, last_cost()};
    return {Verdict::agree(), points_.back().size, last_cost()};
  }

  const TimeOneRun& time_;
  std::vector<Point> points_;
};

}  // namespace

double Growth::projected_seconds(std::uint64_t other_size) const {
  return size == 0 ? 0 : seconds * std::pow(static_cast<double>(other_size) / static_cast<double>(size), exponent);
}

Growth check_growth(const std::vector<std::uint64_t>& sizes, const TimeOneRun& time) { return Series{time}.run(sizes); }

}  // namespace lockstep
