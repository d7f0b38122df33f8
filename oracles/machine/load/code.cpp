// A scalar that lives within one stretch shares its register with others, so that a long module works in the cache.
// Any other has a register to itself, because lanes that wait elsewhere still need their part of it.
#include "oracles/machine/load/code.hpp"

#include <algorithm>
#include <utility>

namespace lockstep::machine {
namespace {

struct alignas(64) Lanes {
  std::array<std::uint64_t, lane_block> bits{};
};

bool only_gives_a_result(StepKind kind) { return kind <= StepKind::Scan; }

// Roughly in proportion to time, so that an endless loop ends about as soon whatever it holds.
std::uint64_t price(const Step& step, const Program& program) {
  switch (step.kind) {
    case StepKind::Nothing: return 0;
    case StepKind::WorldAction: return step.world_op >= WorldOp::Discard ? 1 : 32;
    case StepKind::WorldValue:
    case StepKind::Shuffle:
    case StepKind::Load:
    case StepKind::Store: return 12;
    case StepKind::Scan:
    case StepKind::Atomic: return 32;
    case StepKind::Reset: return 12 + program.regions[step.x].size() / 8;
    default: return step.kind <= StepKind::Move ? 1 : 2;
  }
}

}  // namespace

Scalar Code::add_scalar(ScalarType type, Life life) {
  scalars_.push_back({.stretch = stretch_, .life = life, .type = type, .repeats = repeats_});
  return {static_cast<std::uint32_t>(scalars_.size() - 1), type};
}

Scalar Code::constant(ScalarType type, std::uint64_t bits) {
  bits &= ~0ULL >> (64 - 8 * bytes_in_memory(type));
  const std::uint64_t hash = (bits * 8 + static_cast<std::uint64_t>(type) + (bits >> 40)) * 0x9e3779b97f4a7c15;
  std::uint32_t& recent = recent_constants_[(hash >> 48) % recent_constants_.size()];
  if (recent == 0 || scalars_[recent].bits != bits || scalars_[recent].type != type) {
    recent = add_scalar(type, Life::Constant).id;
    scalars_[recent].bits = bits;
  }
  return {recent, type};
}

Scalar Code::apply(const Kernel& kernel, ScalarType result, std::initializer_list<Scalar> operands) {
  if (std::all_of(operands.begin(), operands.end(), [&](Scalar operand) { return constant_bits(operand); })) {
    std::array<Lanes, 3> in;
    Lanes out;
    std::size_t count = 0;
    for (const Scalar operand : operands) in[count++].bits[0] = scalars_[operand.id].bits;
    std::uint64_t undefined_lanes = 0;
    if (kernel.undefined != nullptr) kernel.undefined(&undefined_lanes, &in[0], &in[1], &in[2], lane_block);
    if ((undefined_lanes & 1) == 0) {
      kernel.compute(&out, &in[0], &in[1], &in[2], lane_block);
      return constant(result, out.bits[0]);
    }
  }
  return produce({.kind = StepKind::Compute, .type = result, .kernel = kernel}, operands);
}

Scalar Code::select(Scalar condition, Scalar if_true, Scalar if_false) {
  if (const std::uint64_t* known = constant_bits(condition)) return *known != 0 ? if_true : if_false;
  return produce({.kind = StepKind::Select, .type = if_true.type}, {condition, if_true, if_false});
}

Scalar Code::undefined(ScalarType type, const char* cause) {
  return produce({.kind = StepKind::Undefine, .type = type, .kernel = {.cause = cause}});
}

Scalar Code::built_in(spv::BuiltIn built_in, std::uint32_t component) {
  return produce({.kind = StepKind::BuiltIn,
                  .type = ScalarType::Int32,
                  .x = static_cast<std::uint32_t>(built_in),
                  .y = component});
}

Scalar Code::index(Scalar base, Scalar index, std::uint32_t stride, std::uint32_t count) {
  if (const std::uint64_t* known = constant_bits(index)) {
    if (*known == 0 || (stride == 0 && count == 0)) return base;
    if (const std::uint64_t* start = constant_bits(base)) {
      return constant(base.type, indexed(*start, sign_extended(*known, index.type), stride, count, is_wide(base.type)));
    }
  }
  const auto variant = static_cast<std::uint8_t>(index.type);
  return produce({.kind = StepKind::Index, .type = base.type, .variant = variant, .x = stride, .y = count},
                 {base, index});
}

Scalar Code::extent(Scalar region, std::uint32_t which) {
  const std::uint64_t* known = constant_bits(region);
  if (known != nullptr && *known < program_.regions.size()) return word(program_.regions[*known].extents[which]);
  return produce({.kind = StepKind::Extent, .type = ScalarType::Int32, .x = which}, {region});
}

void Code::assign(Scalar home, Scalar value) {
  if (home.id != value.id) emit({.kind = StepKind::Move, .type = home.type, .result = home.id}, {value});
}

void Code::emit(const Step& step, std::initializer_list<Scalar> operands) {
  Step& added = program_.steps.emplace_back(step);
  added.source = source_;
  std::size_t count = 0;
  for (const Scalar operand : operands) {
    Facts& facts = scalars_[operand.id];
    if (facts.life == Life::OneStretch && facts.stretch != stretch_) facts.life = Life::Longer;
    added.operands[count++] = operand.id;
  }
}

Scalar Code::produce(const Step& step, std::initializer_list<Scalar> operands) {
  emit(step, operands);
  const Scalar result = add_scalar(step.type, Life::OneStretch);
  program_.steps.back().result = result.id;
  return result;
}

void Code::begin_block(bool repeats) {
  program_.blocks.push_back({.first_step = position()});
  repeats_ = repeats;
  begin_stretch();
}

void Code::finish() {
  assign_registers();
  price_blocks();
}

// Backwards: a scalar takes a register at its last use, and gives it back where it is made.
void Code::assign_registers() {
  std::vector<Register> places(scalars_.size());
  std::array<std::vector<Register>, 2> spare;
  const auto place = [&](std::uint32_t id) {
    const Facts& facts = scalars_[id];
    if (places[id] != 0 || (facts.life == Life::Constant && facts.bits == 0)) return places[id];
    const bool wide = is_wide(facts.type);
    if (facts.life == Life::OneStretch && !spare[wide].empty()) {
      places[id] = spare[wide].back();
      spare[wide].pop_back();
      return places[id];
    }
    places[id] = std::exchange(program_.registers, program_.registers + (wide ? 2 : 1));
    if (facts.life == Life::Constant) program_.constants.push_back({places[id], wide, facts.bits});
    return places[id];
  };
  for (auto step = program_.steps.rbegin(); step != program_.steps.rend(); ++step) {
    const Facts& result = scalars_[step->result];
    if (only_gives_a_result(step->kind) && result.life != Life::Home && places[step->result] == 0) {
      step->kind = StepKind::Nothing;
      continue;
    }
    for (Register& operand : step->operands) {
      if (operand != 0) operand = place(operand);
    }
    if (step->result == 0) continue;
    step->result = place(step->result);
    step->keeps_inactive = result.life == Life::Home || (result.life == Life::Longer && result.repeats);
    if (result.life == Life::OneStretch) spare[is_wide(result.type)].push_back(step->result);
  }
}

void Code::price_blocks() {
  std::uint32_t end = position();
  for (auto block = program_.blocks.rbegin(); block != program_.blocks.rend(); ++block) {
    for (std::uint32_t i = block->first_step; i < end; ++i) block->cost += price(program_.steps[i], program_);
    end = block->first_step;
  }
}

}  // namespace lockstep::machine
