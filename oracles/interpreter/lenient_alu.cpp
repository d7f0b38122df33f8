#include "oracles/interpreter/lenient_alu.hpp"

#include <algorithm>

#include "oracles/interpreter/approximation.hpp"
#include "oracles/interpreter/result_modifiers.hpp"

namespace lockstep::interp {
namespace {

using soft::Env;
using soft::Rounding;

constexpr std::size_t most_combinations = 64;
constexpr u64 most_listed_steps = 16;

// What the interpreter only assumes of an opcode; docs/interpreter.md lists these.
unsigned assumed_kinds(rdna::Opcode opcode) {
  using enum rdna::Opcode;
  return opcode == v_cubesc_f32 || opcode == v_cubetc_f32 || opcode == v_cubema_f32 ? NanPayload | Denormals : 0;
}

bool picks_an_operand(const Step& step) {
  const auto is_called = [&](std::string_view part) { return step.info->mnemonic.find(part) != std::string::npos; };
  return std::ranges::any_of(std::array{"_min", "_max", "_med3", "_cubesc", "_cubetc"}, is_called);
}

bool is_periodic(rdna::Opcode opcode) {
  using enum rdna::Opcode;
  return opcode == v_sin_f16 || opcode == v_sin_f32 || opcode == v_cos_f16 || opcode == v_cos_f32;
}

}  // namespace

LenientAlu::LenientAlu(Leeway& leeway, const Wave& wave, const Lane& shape, const std::array<OperandType, 3>& sources,
                       OperandType result)
    : leeway_(leeway),
      step_(*shape.step),
      semantics_(*step_.semantics),
      mode_(wave.mode),
      by_halves_(semantics_.spread == Spread::Halves),
      width_(by_halves_ ? 16 : shape.width),
      float_result_(semantics_.has(MakesTwoHalves) || is_float(result)),
      env_(std::max(width_, 16U), mode_) {
  for (unsigned i = 0; i < sources.size(); ++i) {
    source_widths_[i] = wave.width(sources[i]);
    float_sources_[i] = is_float(sources[i]) && step_.opcode != rdna::Opcode::v_cndmask_b32;
  }
  const unsigned kinds = float_result_ || float_sources_[0] ? leeway.kinds(step_.opcode) : 0;
  const bool unpinned = (kinds & Unpinned) != 0;
  kinds_ = (kinds & ~Unpinned) | (unpinned ? assumed_kinds(step_.opcode) : 0);
  if (unpinned) bound_ = approximation_ulps(step_.opcode);
  list_ways(mode_, unpinned);
}

void LenientAlu::list_ways(const FloatMode& mode, bool unpinned) {
  ways_ = {{mode, semantics_.function}};
  const auto also = [&](auto change) {
    for (std::size_t i = 0, count = ways_.size(); i < count; ++i) change(ways_.emplace_back(Way{ways_[i]}));
  };
  if ((kinds_ & Denormals) != 0) {
    for (const u8 denormals : {u8{0}, u8{1}, u8{3}}) {
      Way& way = ways_.emplace_back(Way{mode, semantics_.function, true});
      way.mode.denorm32 = way.mode.denorm16 = denormals;
    }
  }
  if (unpinned && width_ == 16 && mode.fp16_overflow && mode.round16 != 0 && semantics_.has(Rounds)) {
    also([](Way& way) { way.mode.fp16_overflow = false; });
  }
  if ((kinds_ & LastBit) == 0) return;
  if (mode.round32 != 0 || mode.round16 != 0) also([](Way& way) { way.mode.round32 = way.mode.round16 = 0; });
  if (semantics_.fused_otherwise != nullptr) also([&](Way& way) { way.function = semantics_.fused_otherwise; });
}

std::optional<Leeway::Values> LenientAlu::operand_values(unsigned i, Marked x) const {
  const unsigned width = source_widths_[i];
  std::optional<Leeway::Values> values = Leeway::Values{{x.value}};
  if (x.open != 0) {
    values = leeway_.values_of(field(x, 0, width), width);
    if (!values || (values->any_nan && !float_sources_[i])) return std::nullopt;
  }
  std::vector<u64>& listed = values->listed;
  if (x.open != 0 && semantics_.has(Signed)) {
    for (u64& value : listed) value = static_cast<u64>(sign_extend(value, width));
  }
  if (!float_sources_[i]) return values;
  // Arithmetic tells NaNs apart only by their sign and quiet bit, and the list has quiet ones of each sign.
  const Env env(width, mode_);
  if (values->any_nan) listed.insert(listed.end(), {env.infinity + 1, env.sign | (env.infinity + 1)});
  for (std::size_t k = 0, count = (kinds_ & Denormals) != 0 ? listed.size() : 0; k < count; ++k) {
    if (env.exponent_field(listed[k]) == 0 && !env.is_zero(listed[k])) listed.push_back(listed[k] & env.sign);
  }
  return values;
}

bool LenientAlu::only_copies(const Lane& lane, const std::array<u64, 3>& open, Marked result) const {
  if (semantics_.spread != Spread::Bitwise || kinds_ != 0) return false;
  if (step_.opcode == rdna::Opcode::v_cndmask_b32) return open[2] == 0;
  const std::array values{lane.a, lane.b, lane.c};
  const auto i = static_cast<std::size_t>(std::ranges::max_element(open) - open.begin());
  return std::ranges::count(open, 0) == 2 && values[i] == result.value && open[i] == result.open;
}

OpenResult LenientAlu::open_bits(const Lane& lane, std::array<u64, 3> open, u64 due, bool due_flag) {
  for (unsigned i = 0; i < open.size(); ++i) {
    if ((open[i] & semantics_.used[i]) == 0) open[i] = 0;
  }
  if ((open[0] | open[1] | open[2]) == 0 && !deviates()) return {};
  const OpenResult spread = spread_open_bits(semantics_, lane, open);
  if (only_copies(lane, open, field({due, spread.bits}, 0, width_))) return spread;

  OpenResult result;
  for (unsigned half = 0; half < (by_halves_ ? 2U : 1U); ++half) {
    Outcomes outcomes{{field(due, 16 * half, width_), width_}, 16 * half, kinds_, due_flag};
    std::array<u64, 3> relevant = open;
    if (by_halves_) relevant[1 - half] = 0;
    try_operands(lane, relevant, outcomes);
    result.bits |= leeway_.note(outcomes.allowed) << outcomes.first_bit;
    result.flag |= outcomes.flag_open;
  }
  return result;
}

void LenientAlu::try_operands(Lane lane, const std::array<u64, 3>& open, Outcomes& outcomes) {
  const std::array own{lane.a, lane.b, lane.c};
  std::array<std::vector<u64>, 3> values;
  std::size_t combinations = 1;
  for (unsigned i = 0; i < values.size(); ++i) {
    std::optional<Leeway::Values> found = operand_values(i, {own[i], open[i]});
    if (found && combinations * found->listed.size() <= most_combinations) {
      combinations *= found->listed.size();
      if (found->any_nan) outcomes.kinds |= NanPayload;
      values[i] = std::move(found->listed);
      continue;
    }
    const OpenResult spread = spread_open_bits(semantics_, lane, open);
    outcomes.allowed.lose_track(spread.bits >> outcomes.first_bit);
    outcomes.flag_open = spread.flag;
    if (spread.bits == all_ones) return;
    values[i] = {own[i]};
  }
  for (std::size_t k = 0; k < combinations; ++k) {
    lane.a = values[0][k % values[0].size()];
    lane.b = values[1][k / values[0].size() % values[1].size()];
    lane.c = values[2][k / values[0].size() / values[1].size()];
    try_ways(lane, outcomes);
  }
}

void LenientAlu::try_ways(Lane lane, Outcomes& outcomes) {
  for (const Way& way : ways_) {
    if (ways_.size() > 1) {
      lane.mode = &way.mode;
      lane.in = Env(std::max(lane.source_width, 16U), way.mode);
      lane.out = Env(std::max(lane.width, 16U), way.mode);
      lane.in.fixed_denormals = lane.out.fixed_denormals = way.overrides_denormals;
    }
    const u64 whole = way.function(lane);
    ++evaluations_;
    outcomes.flag_open |= lane.flag != outcomes.due_flag;
    const u64 x = by_halves_ ? field(whole, outcomes.first_bit, 16) : whole;
    if (float_result_) {
      add_modified(x, outcomes);
      add_neighbours(lane, x, outcomes);
      if ((kinds_ & Denormals) != 0 && env_.magnitude(x) == 0) add_unflushed_operands(lane, outcomes);
    } else {
      outcomes.allowed.add(modified_integer(step_, lane.width, x));
    }
  }
}

// A host may compare denormals as zeros, and then pass on the bits of the one that it picked. Cube maps may negate it.
void LenientAlu::add_unflushed_operands(const Lane& lane, Outcomes& outcomes) const {
  if (!picks_an_operand(step_)) return;
  const std::array operands{lane.a, lane.b, lane.c};
  for (unsigned i = 0; i < operands.size(); ++i) {
    const u64 x = operands[i];
    if (!float_sources_[i] || env_.exponent_field(x) != 0 || env_.magnitude(x) == 0) continue;
    const u64 flipped = assumed_kinds(step_.opcode) != 0 ? x ^ env_.sign : x;
    for (const u64 passed : {x, flipped}) add_modified(passed, outcomes);
  }
}

// Zero, infinite and NaN results have none.
void LenientAlu::add_neighbours(const Lane& lane, u64 x, Outcomes& outcomes) const {
  const u64 size = env_.magnitude(x);
  const u64 sign = x & env_.sign;
  if (size == 0 && bound_ && is_periodic(step_.opcode) && !env_.is_zero(lane.in.input(lane.a))) {
    add_modified(x ^ env_.sign, outcomes);
  }
  if (size == 0 || size >= env_.infinity) return;
  const bool rounds = semantics_.has(Rounds);
  // A host may call a result tiny before it rounds it up to the least normal one.
  if ((kinds_ & Denormals) != 0 && rounds && size == u64{1} << env_.fraction_bits) add_modified(sign, outcomes);
  if (bound_ && *bound_ < 1) add_near_ties(lane, x, outcomes);

  const bool last_bit = (kinds_ & LastBit) != 0 && rounds;
  const u64 steps = static_cast<u64>(bound_.value_or(0)) + u64{last_bit};
  const u64 least = size - std::min(steps, last_bit ? size : size - 1);
  const u64 most = std::min(size + steps, last_bit ? env_.infinity : env_.largest());
  if (steps > most_listed_steps) {
    const auto modified = [&](u64 y) { return modified_float(step_, mode_, env_, sign | y); };
    outcomes.allowed.add_span(modified(least), modified(most));
    return;
  }
  for (u64 y = least; y <= most; ++y) {
    if (y != size) add_modified(sign | y, outcomes);
  }
}

// A bound just above half a step admits a neighbour only where the exact value lies close to midway. f32 tells.
void LenientAlu::add_near_ties(const Lane& lane, u64 x, Outcomes& outcomes) const {
  const Env single(32, {.denorm32 = 3});
  Lane wide = lane;
  wide.a = soft::convert(lane.in, single, lane.a);
  wide.in = wide.out = single;
  wide.width = 32;
  const u64 precise = semantics_.function(wide);
  constexpr double error_of_single = 0x1p-12;  // in steps of f16
  const auto excess = std::bit_cast<u32>(static_cast<float>(bound_.value_or(0) - 0.5 + error_of_single));
  const int step_exponent = std::max(env_.exponent_field(x), 1) - env_.bias - static_cast<int>(env_.fraction_bits);
  const u64 margin = soft::ldexp(single, excess, step_exponent);
  for (const u64 sign : {u64{0}, single.sign}) {
    const u64 moved = soft::add(single, precise, margin | sign);
    add_modified(soft::convert(single, lane.out.with_rounding(Rounding::NearestEven), moved), outcomes);
  }
}

void LenientAlu::add_modified(u64 x, Outcomes& outcomes) const {
  outcomes.allowed.add_float(env_, modified_float(step_, mode_, env_, x), outcomes.kinds);
  if (step_.omod == 0 || (kinds_ & Denormals) == 0) return;
  // The denormal mode also decides whether omod acts, so a subject that has another mode gets that wrong too.
  for (const bool keeps : {false, true}) {
    const Env other = env_.with_denormals(keeps, keeps);
    for (const bool flushes : {false, true}) {
      outcomes.allowed.add_float(env_, modified_float(step_, mode_, other, x, flushes), outcomes.kinds);
    }
  }
}

}  // namespace lockstep::interp
