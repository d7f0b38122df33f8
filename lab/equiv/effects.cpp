#include "lab/equiv/effects.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "lab/equiv/numbers.hpp"

namespace lockstep::equiv {
namespace {

using machine::Effect;
using machine::Ending;
using machine::Place;
using machine::ShaderRun;
using machine::Space;

// Floats this close are said to differ in rounding. It only words a report: --float decides what passes.
constexpr std::uint64_t rounding_ulps = 16;

struct Trouble {
  std::string kind;
  std::string text;
};

std::optional<Trouble> undefined_behaviour(const ShaderRun& run) {
  if (!run.doubts.empty()) return Trouble{run.doubts[0].kind, run.doubts[0].text};
  if (run.ending == Ending::Undefined) return Trouble{"unreachable code or a divergent barrier", run.reason};
  return std::nullopt;
}

const char* name_of(Space space) {
  switch (space) {
    case Space::Output:
    case Space::BuiltInOutput: return "an output";
    case Space::Discard: return "a discard";
    case Space::Texel: return "a write to an image";
    default: return "a write to a buffer";
  }
}

// One scalar, as each run left it.
struct Pair {
  Place place;
  std::array<ScalarType, 2> types{};
  std::array<std::uint64_t, 2> bits{};
  std::array<bool, 2> undefined{};
  std::array<bool, 2> written{};
};

// Nothing unless the two are the same float but for a detail.
std::optional<FloatDetails> float_details(std::array<std::uint64_t, 2> bits, ScalarType type, std::uint64_t most_ulps) {
  const double a = value_of(bits[0], type);
  const double b = value_of(bits[1], type);
  if (std::isnan(a) && std::isnan(b)) return FloatDetails{.nan_payloads = true};
  if (a == 0 && b == 0) return FloatDetails{.zero_signs = true};
  if (!std::isfinite(a) || !std::isfinite(b)) return std::nullopt;
  const std::int64_t rank_a = rank_of(bits[0], type);
  const std::int64_t rank_b = rank_of(bits[1], type);
  const std::uint64_t ulps =
      static_cast<std::uint64_t>(std::max(rank_a, rank_b)) - static_cast<std::uint64_t>(std::min(rank_a, rank_b));
  return ulps <= most_ulps ? std::optional{FloatDetails{.ulps = ulps}} : std::nullopt;
}

class Comparer {
 public:
  Comparer(machine::World& world, const FloatTolerance& tolerance) : world_(world), tolerance_(tolerance) {}

  Judgement compare(const Runs& runs) && {
    std::array<std::span<const Effect>, 2> rest{runs[0].effects, runs[1].effects};
    while (!rest[0].empty() || !rest[1].empty()) {
      Pair pair = take_word(rest);
      if (is_low_half_of_double(pair, rest)) {
        const Pair high = take_word(rest);
        for (std::size_t side = 0; side < 2; ++side) pair.bits[side] |= high.bits[side] << 32;
      } else {
        for (ScalarType& type : pair.types) type = machine::is_wide(type) ? ScalarType::Int32 : type;
      }
      compare(pair);
    }
    if (!result_.compared_a_value && has_undefined_) result_.obstacle = "every result is undefined on both sides";
    return std::move(result_);
  }

 private:
  Pair take_word(std::array<std::span<const Effect>, 2>& rest) {
    const bool a_is_first = rest[1].empty() || (!rest[0].empty() && rest[0][0].place <= rest[1][0].place);
    const Effect first = rest[a_is_first ? 0 : 1][0];
    Pair pair{.place = first.place};
    for (std::size_t side = 0; side < 2; ++side) {
      Effect effect{.place = first.place, .type = first.type};
      pair.written[side] = !rest[side].empty() && rest[side][0].place == first.place;
      if (pair.written[side]) {
        effect = rest[side][0];
        rest[side] = rest[side].subspan(1);
      } else if (machine::is_memory(first.place.space)) {
        effect.bits = world_.word(first.place, machine::is_wide(first.type) ? ScalarType::Int32 : first.type);
      } else {
        effect.undefined = first.place.space != Space::Discard;
      }
      pair.types[side] = effect.high_half ? ScalarType::Int32 : effect.type;
      pair.bits[side] = effect.bits;
      pair.undefined[side] = effect.undefined;
    }
    return pair;
  }

  static bool is_low_half_of_double(const Pair& pair, const std::array<std::span<const Effect>, 2>& rest) {
    Place next = pair.place;
    next.offset += 4;
    return std::ranges::all_of(std::array<std::size_t, 2>{0, 1}, [&](std::size_t side) {
      if (pair.types[side] != ScalarType::Float64 || rest[side].empty()) return false;
      const Effect& high = rest[side][0];
      return high.place == next && high.high_half && high.undefined == pair.undefined[side];
    });
  }

  void compare(const Pair& pair) {
    if (pair.undefined[0] && pair.undefined[1]) {
      has_undefined_ = true;
      // What the code did may have gone into that value, so the run adds no coverage.
      if (machine::is_memory(pair.place.space)) result_.obstacle = "both modules write undefined values to memory";
      const bool alike = pair.bits[0] == pair.bits[1] ||
                         (is_float(pair.types[0]) && float_details(pair.bits, pair.types[0], tolerance_.ulps));
      if (!alike && !result_.clouded) result_.clouded = pair.place;
      return;
    }
    result_.compared_a_value = true;
    if (pair.undefined[0]) return note(Severity::OnlyAUndefined, pair);
    if (pair.undefined[1]) return note(Severity::OnlyBUndefined, pair);
    if (pair.bits[0] == pair.bits[1]) return;

    const ScalarType type = is_float(pair.types[0]) ? pair.types[0] : pair.types[1];
    if (type == ScalarType::Float16) {
      compare_floats(pair, {pair.bits[0] & 0xffff, pair.bits[1] & 0xffff}, type, false);
      compare_floats(pair, {pair.bits[0] >> 16, pair.bits[1] >> 16}, type, false);
    } else if (is_float(type)) {
      compare_floats(pair, pair.bits, type, false);
    } else if (type == ScalarType::Int32 && pair.place.space != Space::Discard && !are_small_integers(pair)) {
      compare_floats(pair, pair.bits, ScalarType::Float32, true);
    } else {
      note(Severity::Value, pair);
    }
  }

  // As floats, 1 and 2 would be denormals one ulp apart.
  static bool are_small_integers(const Pair& pair) { return std::max(pair.bits[0], pair.bits[1]) < 0x800000; }

  void compare_floats(const Pair& pair, std::array<std::uint64_t, 2> bits, ScalarType type, bool in_integer) {
    if (bits[0] == bits[1]) return;
    std::optional<FloatDetails> details =
        float_details(bits, type, std::max<std::uint64_t>(rounding_ulps, tolerance_.ulps));
    if (!details) return note(Severity::Value, pair);
    const bool tolerated = details->nan_payloads ? tolerance_.nan_payloads
                           : details->zero_signs ? tolerance_.zero_signs
                                                 : details->ulps <= tolerance_.ulps;
    if (tolerated && (!in_integer || tolerance_.integer_words)) return;
    details->in_integer_words = in_integer;
    result_.floats.add(*details);
    note(Severity::FloatDetail, pair);
  }

  void note(Severity severity, const Pair& pair) {
    if (severity <= result_.severity) return;
    const auto value = [&](std::size_t side) -> std::string {
      if (pair.place.space == Space::Discard) return pair.bits[side] != 0 ? "discards" : "does not discard";
      if (pair.undefined[side]) return "an undefined value";
      const ScalarType type = bit_width(pair.types[side]) < 32 && pair.bits[side] > all_bits(pair.types[side])
                                  ? ScalarType::Int32
                                  : pair.types[side];
      return show(pair.bits[side], type) + (pair.written[side] ? "" : ", as it was before");
    };
    result_.severity = severity;
    result_.what = name_of(pair.place.space);
    if (pair.undefined[0] != pair.undefined[1]) result_.what = "an undefined value in " + result_.what;
    result_.detail = fmt::format("{}\n  A: {}\n  B: {}", describe(pair.place), value(0), value(1));
  }

  machine::World& world_;
  const FloatTolerance& tolerance_;
  Judgement result_;
  bool has_undefined_ = false;
};

Judgement one_sided(std::size_t side, std::string what, const std::string& text) {
  return {.severity = side == 0 ? Severity::OnlyAUndefined : Severity::OnlyBUndefined,
          .what = std::move(what),
          .detail = fmt::format("{}: {}", side == 0 ? 'A' : 'B', text),
          .obstacle = "only one module's behaviour is defined"};
}

}  // namespace

void FloatDetails::add(const FloatDetails& other) {
  nan_payloads |= other.nan_payloads;
  zero_signs |= other.zero_signs;
  in_integer_words |= other.in_integer_words;
  ulps = std::max(ulps, other.ulps);
}

Judgement judge(const Runs& runs, machine::World& world, std::uint64_t fuel, const FloatTolerance& tolerance) {
  const std::array troubles{undefined_behaviour(runs[0]), undefined_behaviour(runs[1])};
  if (troubles[0] && troubles[1]) {
    return {.obstacle = fmt::format("both modules have undefined behaviour ({})", troubles[0]->kind),
            .obstacle_detail = fmt::format("A: {}\nB: {}", troubles[0]->text, troubles[1]->text)};
  }
  for (std::size_t side = 0; side < 2; ++side) {
    const ShaderRun& other = runs[1 - side];
    if (troubles[1 - side] || other.ending != Ending::Finished) continue;
    if (const std::optional<Trouble>& trouble = troubles[side]) {
      return one_sided(side, fmt::format("undefined behaviour ({})", trouble->kind), trouble->text);
    }
    if (runs[side].ending == Ending::OutOfFuel && other.fuel_used <= fuel / hang_ratio) {
      return one_sided(side, "a loop that does not seem to end",
                       fmt::format("still runs after {} steps; the other ends after {}", fuel, other.fuel_used));
    }
  }
  if (runs[0].ending == Ending::OutOfFuel || runs[1].ending == Ending::OutOfFuel) {
    return {.obstacle = "the modules run for too long (--effort allows more)"};
  }
  return Comparer{world, tolerance}.compare(runs);
}

}  // namespace lockstep::equiv
