#include "lab/equiv/steering.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "lab/equiv/numbers.hpp"
#include "lab/equiv/values.hpp"

namespace lockstep::equiv {
namespace {

using machine::Comparison;
using machine::Space;
using Word = machine::World::Word;

constexpr std::uint64_t largest_image_side = 32768;

bool is_unsigned(spv::Op opcode) {
  using enum spv::Op;
  return opcode == OpULessThan || opcode == OpULessThanEqual || opcode == OpUGreaterThan ||
         opcode == OpUGreaterThanEqual;
}

bool same_site(const Comparison& a, const Comparison& b) {
  return a.instruction == b.instruction && a.component == b.component && a.invocation == b.invocation;
}

double gap_of(const Comparison& c) {
  if (is_unsigned(c.opcode)) return static_cast<double>(c.left) - static_cast<double>(c.right);
  return value_of(c.left, c.type) - value_of(c.right, c.type);
}

// Newton's iteration doubles the number of right bits.
std::uint64_t inverse_of_odd(std::uint64_t odd) {
  std::uint64_t inverse = odd;
  for (int round = 0; round < 5; ++round) inverse *= 2 - odd * inverse;
  return inverse;
}

// One scalar of the world, which may take two words.
struct Variable {
  Word word;
  ScalarType type = ScalarType::Int32;
  std::uint64_t bits = 0;
  bool fills_quad = false;

  void set(std::uint64_t value, Input& input) const {
    if (word.place.space == Space::ImageExtent) value = std::clamp<std::uint64_t>(value, 1, largest_image_side);
    for (std::uint32_t lane = 0; lane < (fills_quad ? 4 : 1); ++lane) {
      Word half = word;
      half.place.element ^= lane;
      half.bits = static_cast<std::uint32_t>(value);
      input.changes.push_back(half);
      if (!machine::is_wide(type)) continue;
      half.place.offset += 4;
      half.bits = static_cast<std::uint32_t>(value >> 32);
      input.changes.push_back(half);
    }
  }

  // Small, so that other branches go as before.
  [[nodiscard]] std::uint64_t nudged() const {
    if (type == ScalarType::Bool) return bits ^ 1;
    if (!is_float(type)) return (bits + 1) & all_bits(type);
    const double value = value_of(bits, type);
    return bits_of(std::isfinite(value) ? value * 1.03125 + 0x1p-7 : 1, type);
  }
};

std::vector<Variable> variables_of(const std::vector<Word>& reads) {
  std::vector<Variable> variables;
  for (std::size_t i = 0; i < reads.size(); ++i) {
    const Word& word = reads[i];
    if (word.place.space == Space::Helper || word.place.space == Space::ImageStyle) continue;
    machine::Place next = word.place;
    next.offset += 4;
    if (machine::is_wide(word.type) && i + 1 < reads.size() && reads[i + 1].place == next) {
      variables.push_back({word, word.type, word.bits | std::uint64_t{reads[++i].bits} << 32});
    } else {
      const bool keeps_type = word.type == ScalarType::Float32 || word.type == ScalarType::Bool;
      variables.push_back({word, keeps_type ? word.type : ScalarType::Int32, word.bits});
    }
  }
  return variables;
}

class Steering {
 public:
  Steering(const Trial& start, const Goal& goal, const TryInput& try_input, Random& random)
      : start_(start),
        side_(goal.side),
        origin_(start.runs[side_].comparisons[goal.index]),
        wanted_(goal.relation),
        try_input_(try_input),
        bold_key_(random.next()),
        variables_(variables_of(start.runs[side_].reads)) {
    if (origin_.opcode == spv::Op::OpSwitch) origin_.right = goal.case_value;
    const std::span earlier = std::span{start.runs[side_].comparisons}.first(goal.index);
    occurrence_ = std::ranges::count_if(earlier, [&](const Comparison& c) { return same_site(c, origin_); });
    // A quad that moves as one keeps its samples defined; a lane that moves alone changes derivatives.
    const bool moves_quad = random.next() % 4 != 0;
    std::erase_if(variables_, [&](const Variable& variable) {
      const machine::Place& place = variable.word.place;
      // A flat input belongs to the first invocation of its quad.
      return place.space == Space::Input && place.element != origin_.invocation &&
             place.element != origin_.invocation / 4 * 4;
    });
    for (Variable& variable : variables_) variable.fills_quad = moves_quad && variable.word.place.space == Space::Input;
    for (std::size_t i = variables_.size(); i > 1; --i) std::swap(variables_[i - 1], variables_[random.next() % i]);
  }

  std::shared_ptr<const Trial> run() && {
    try_copies();
    const Variable* variable = over_ ? nullptr : find_cause();
    if (variable == nullptr) return std::move(solved_);
    const bool exact = wanted_ == Relation::Equal && !is_float(origin_.type);
    if (exact) try_affine(*variable);
    try_monotonic(*variable, variable->type);
    // Recompiled code loads its floats as integers.
    if (variable->type == ScalarType::Int32 && is_float(origin_.type)) try_monotonic(*variable, ScalarType::Float32);
    if (exact) try_bits(*variable);
    return std::move(solved_);
  }

 private:
  // Nothing if the comparison is no longer reached, or there is no need to go on.
  std::optional<Comparison> observe(Input input) {
    if (over_) return std::nullopt;
    const std::shared_ptr<const Trial> trial = try_input_(std::move(input));
    over_ = trial == nullptr;
    if (over_) return std::nullopt;
    std::ptrdiff_t seen = 0;
    for (Comparison comparison : trial->runs[side_].comparisons) {
      if (!same_site(comparison, origin_) || seen++ != occurrence_) continue;
      if (comparison.opcode == spv::Op::OpSwitch) comparison.right = origin_.right;
      over_ = relation_of(comparison) == wanted_;
      if (over_) solved_ = trial;
      return comparison;
    }
    return std::nullopt;
  }

  std::optional<Comparison> observe(const Variable& variable, std::uint64_t bits) {
    Input input = start_.input;
    variable.set(bits & all_bits(variable.type), input);
    return observe(std::move(input));
  }

  [[nodiscard]] std::uint64_t beside(std::uint64_t bits, bool is_left) const {
    if (wanted_ == Relation::Equal) return bits;
    const std::uint64_t step = (wanted_ == Relation::Greater) == is_left ? 1 : ~0ULL;
    const auto rank = static_cast<std::uint64_t>(rank_of(bits, origin_.type));
    return bits_at_rank(static_cast<std::int64_t>(rank + step), origin_.type);
  }

  void try_copies() {
    constexpr int most_tries = 3;
    int tries = 0;
    for (const Variable& variable : variables_) {
      if (variable.bits != origin_.left && variable.bits != origin_.right) continue;
      if (over_ || tries++ == most_tries) return;
      const bool is_left = variable.bits == origin_.left;
      observe(variable, beside(is_left ? origin_.right : origin_.left, is_left));
    }
  }

  const Variable* find_cause() {
    // A comparison that is lost may still depend on those variables, but one that moves is the better lead.
    enum class Response : std::uint8_t { Still, Lost, Moved };
    const auto respond = [&](std::span<const Variable> group) {
      Input input = start_.input;
      for (const Variable& variable : group) variable.set(nudge(variable), input);
      const std::optional<Comparison> seen = observe(std::move(input));
      if (!seen) return Response::Lost;
      return seen->left == origin_.left && seen->right == origin_.right ? Response::Still : Response::Moved;
    };
    std::span<const Variable> group = variables_;
    if (group.empty() || respond(group) == Response::Still) return nullptr;
    while (group.size() > 1 && !over_) {
      const std::span first = group.first(group.size() / 2);
      const std::span second = group.subspan(first.size());
      const Response response = respond(first);
      const bool in_first =
          response == Response::Moved || (response == Response::Lost && respond(second) != Response::Moved);
      group = in_first ? first : second;
    }
    return over_ ? nullptr : group.data();
  }

  // A shift or a mask may hide a small change, so some searches change every byte.
  [[nodiscard]] std::uint64_t nudge(const Variable& variable) const {
    const bool scrambles = is_bold_ && holds_data(variable.word.place.space) && variable.type != ScalarType::Bool;
    return scrambles ? (variable.bits ^ mix(variable.bits + bold_key_)) & all_bits(variable.type) : variable.nudged();
  }

  void try_affine(const Variable& variable) {
    const std::uint64_t gap = origin_.right - origin_.left;
    if (const std::optional<Comparison> next = observe(variable, variable.bits + 1)) {
      const std::uint64_t slope = (gap - (next->right - next->left)) & all_bits(origin_.type);
      const int twos = std::countr_zero(slope);
      if (slope != 0) observe(variable, variable.bits + (gap >> twos) * inverse_of_odd(slope >> twos));
    }
    observe(variable, variable.bits ^ origin_.left ^ origin_.right);
  }

  // Follows secants until the relation changes, and then halves the interval in which it does.
  void try_monotonic(const Variable& variable, ScalarType type) {
    constexpr int most_secants = 5;
    const Relation initial = relation_of(origin_);
    std::uint64_t near = variable.bits;
    double near_gap = gap_of(origin_);
    std::uint64_t far = nudge({variable.word, type, variable.bits});
    for (int round = 0;; ++round) {
      const std::optional<Comparison> seen = observe(variable, far);
      if (!seen || round == most_secants) return;
      if (relation_of(*seen) != initial) break;
      const double x = value_of(far, type);
      const double step = x - value_of(near, type);
      const double gap = gap_of(*seen);
      // An equal pair is left by any step that moves it, and a flat stretch by a long one.
      const double reach = wanted_ == Relation::Equal && round == 0 ? 1 : 1.5;
      const double next = gap == near_gap ? x + 64 * step : x - reach * gap * step / (gap - near_gap);
      if (!std::isfinite(next)) return;
      near = std::exchange(far, bits_of(next, type));
      near_gap = gap;
      if (far == near) far = bits_at_rank(rank_of(near, type) / 2 * 2 + (next > x ? 2 : -1), type);
    }
    if (initial == Relation::Equal) {
      observe(variable, bits_of(2 * value_of(variable.bits, type) - value_of(far, type), type));
      return;
    }
    for (std::int64_t low = rank_of(near, type), high = rank_of(far, type);;) {
      const std::int64_t middle = std::midpoint(low, high);
      const std::optional<Comparison> seen =
          middle == low ? std::nullopt : observe(variable, bits_at_rank(middle, type));
      if (!seen) return;
      (relation_of(*seen) == initial ? low : high) = middle;
    }
  }

  // Sums, products and xors carry only upwards, so the lowest wrong bit can be mended without harm to those below.
  // Where bits are moved about instead, fewer wrong bits are the guide.
  void try_bits(const Variable& variable) {
    for (const bool counts_all : {false, true}) {
      const auto error = [&](const Comparison& c) {
        return counts_all ? std::popcount(c.left ^ c.right) : -std::countr_zero(c.left ^ c.right);
      };
      std::uint64_t best = variable.bits;
      int least = error(origin_);
      for (std::uint32_t bit = 0; bit < bit_width(variable.type) && !over_; ++bit) {
        const std::optional<Comparison> seen = observe(variable, best ^ 1ULL << bit);
        if (!seen || error(*seen) >= least) continue;
        least = error(*seen);
        best ^= 1ULL << bit;
      }
    }
  }

  const Trial& start_;
  std::size_t side_;
  Comparison origin_;
  std::ptrdiff_t occurrence_ = 0;  // in a loop, or a function that is called again
  Relation wanted_;
  const TryInput& try_input_;
  std::uint64_t bold_key_;
  bool is_bold_ = !is_float(origin_.type) && bold_key_ % 2 == 0;
  std::vector<Variable> variables_;
  bool over_ = false;
  std::shared_ptr<const Trial> solved_;
};

}  // namespace

Relation relation_of(const Comparison& c) {
  std::partial_ordering order = rank_of(c.left, c.type) <=> rank_of(c.right, c.type);
  if (is_unsigned(c.opcode)) order = c.left <=> c.right;
  if (is_float(c.type)) order = value_of(c.left, c.type) <=> value_of(c.right, c.type);
  if (order == std::partial_ordering::unordered) return Relation::Unordered;
  return std::is_lt(order) ? Relation::Less : std::is_gt(order) ? Relation::Greater : Relation::Equal;
}

std::shared_ptr<const Trial> steer(const Trial& start, const Goal& goal, const TryInput& try_input, Random& random) {
  return Steering{start, goal, try_input, random}.run();
}

}  // namespace lockstep::equiv
