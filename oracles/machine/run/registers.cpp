#include "oracles/machine/run/registers.hpp"

#include <algorithm>
#include <cstring>
#include <memory>
#include <utility>

#include "oracles/machine/run/storage.hpp"

namespace lockstep::machine {
namespace {

constexpr std::array<std::uint32_t, lane_block> bit_of_lane{1,   2,   4,    8,    16,   32,   64,    128,
                                                            256, 512, 1024, 2048, 4096, 8192, 16384, 32768};

// The loops below go block by block, a fixed count that compilers turn into straight vector code.
template <class T>
void choose(T* __restrict out, const std::uint32_t* condition, const T* if_true, const T* if_false, std::size_t lanes) {
  for (std::size_t block = 0; block < lanes; block += lane_block) {
    for (std::size_t i = block; i < block + lane_block; ++i) {
      const T mask = T{0} - condition[i];
      out[i] = (if_true[i] & mask) | (if_false[i] & ~mask);
    }
  }
}

template <class T>
void overlay(T* __restrict out, const std::uint32_t* condition, const T* from, std::size_t lanes) {
  for (std::size_t block = 0; block < lanes; block += lane_block) {
    for (std::size_t i = block; i < block + lane_block; ++i) out[i] ^= (out[i] ^ from[i]) & (T{0} - condition[i]);
  }
}

template <class T>
void gather_equal(LaneSet& into, const T* values, T wanted, std::size_t lanes) {
  for (std::size_t block = 0; block < lanes; block += lane_block) {
    std::uint32_t bits = 0;
    for (std::size_t i = 0; i < lane_block; ++i) bits |= bit_of_lane[i] & (0U - (values[block + i] == wanted));
    into.bits[block / 64] |= std::uint64_t{bits} << block % 64;
  }
}

// Indices below `safe` cannot overflow 31 bits. Gives false if some lane needs the general rule.
bool index_quickly(std::uint32_t* __restrict out, const std::uint32_t* base, const std::uint32_t* index,
                   const Step& step, std::size_t lanes) {
  const std::uint32_t stride = step.x;
  const std::uint32_t safe = 0x7fffffff / std::max(stride, 1U);
  if (step.y == 0) return false;
  const std::uint32_t count = step.y;
  std::uint32_t hard = 0;
  for (std::size_t i = 0; i < lanes; ++i) {
    const std::uint32_t outside = 0U - ((index[i] >= count) | (base[i] == nowhere));
    hard |= ~outside & ((0U - (index[i] >= safe)) | base[i]);
    out[i] = (base[i] + index[i] * stride) | outside;
  }
  return hard >> 31 == 0;
}

}  // namespace

void Registers::prepare(const Program& program) {
  invocations_ = program.invocations();
  lanes_ = round_up(invocations_, lane_block);
  all_ = LaneSet((invocations_ + 63) / 64);
  for (std::uint32_t lane = 0; lane < invocations_; ++lane) all_.add(lane);
  active_ = all_;
  all_are_active_ = true;
  blend_mask_is_current_ = false;

  const std::size_t words = program.registers * lanes_;
  fit_storage(storage_, words + lane_block);
  void* start = storage_.data();
  std::size_t room = storage_.size() * sizeof(std::uint32_t);
  base_ = static_cast<std::uint32_t*>(std::align(64, words * sizeof(std::uint32_t), start, room));
  origins_.assign(program.registers, nullptr);
  fit_storage(undefined_bits_, std::size_t{program.registers} * all_.words);

  std::fill_n(wide(0), lanes_, 0);
  for (const Constant& constant : program.constants) {
    if (constant.wide) {
      std::fill_n(wide(constant.place), lanes_, constant.bits);
    } else {
      std::fill_n(narrow(constant.place), lanes_, static_cast<std::uint32_t>(constant.bits));
    }
  }
}

LaneSet Registers::lanes_where(Register condition) const { return lanes_equal(condition, false, 1); }

LaneSet Registers::lanes_equal(Register r, bool is_wide, std::uint64_t value) const {
  LaneSet lanes = no_lanes();
  if (is_wide) {
    gather_equal(lanes, wide(r), value, lanes_);
  } else {
    gather_equal(lanes, narrow(r), static_cast<std::uint32_t>(value), lanes_);
  }
  return lanes &= active_;
}

LaneSet Registers::undefined_lanes(Register r) const {
  LaneSet lanes = no_lanes();
  if (origins_[r] == nullptr) return lanes;
  const std::uint64_t* bits = &undefined_bits_[std::size_t{r} * all_.words];
  for (std::uint32_t w = 0; w < all_.words; ++w) lanes.bits[w] = bits[w] & active_.bits[w];
  return lanes;
}

void Registers::mark(const Step& step, const LaneSet& undefined, const Step* origin) {
  const Step*& kept = origins_[step.result];
  std::uint64_t* bits = &undefined_bits_[std::size_t{step.result} * all_.words];
  const bool keeps = step.keeps_inactive && kept != nullptr;
  std::uint64_t fresh = 0;
  std::uint64_t any = 0;
  for (std::uint32_t w = 0; w < all_.words; ++w) {
    const std::uint64_t added = undefined.bits[w] & active_.bits[w];
    bits[w] = added | (keeps ? bits[w] & ~active_.bits[w] : 0);
    fresh |= added;
    any |= bits[w];
  }
  kept = fresh != 0 ? origin : any != 0 ? kept : nullptr;
}

void Registers::merge_marks(const Step& step, LaneSet undefined) {
  const Step* cause = &step;
  for (const Register operand : step.operands) {
    if (origins_[operand] == nullptr) continue;
    const LaneSet lanes = undefined_lanes(operand);
    if (!lanes.empty()) cause = origins_[operand];
    undefined |= lanes;
  }
  if (step.kind == StepKind::Compute && step.kernel.decided_by >= 0) {
    for (const Register operand : {step.operands[0], step.operands[1]}) {
      undefined =
          undefined - (lanes_equal(operand, false, step.kernel.decided_by != 0 ? 1 : 0) - undefined_lanes(operand));
    }
  }
  mark(step, undefined, cause);
}

void Registers::test(const Step& step) {
  const auto& in = step.operands;
  LaneSet undefined = no_lanes();
  const bool any = step.kernel.undefined(undefined.bits.data(), narrow(in[0]), narrow(in[1]), narrow(in[2]), lanes_);
  any ? merge_marks(step, undefined) : inherit_marks(step);
}

void Registers::blend(const Step& step, Register from) {
  if (!std::exchange(blend_mask_is_current_, true)) {
    for (std::size_t block = 0; block < lanes_; block += lane_block) {
      const auto bits = static_cast<std::uint32_t>(active_.bits[block / 64] >> block % 64);
      for (std::size_t i = 0; i < lane_block; ++i) blend_mask_[block + i] = (bits & bit_of_lane[i]) != 0;
    }
  }
  if (is_wide(step.type)) {
    overlay(wide(step.result), blend_mask_.data(), wide(from), lanes_);
  } else {
    overlay(narrow(step.result), blend_mask_.data(), narrow(from), lanes_);
  }
}

void Registers::select(const Step& step) {
  const auto [condition, if_true, if_false, unused] = step.operands;
  if (is_wide(step.type)) {
    choose(wide(destination(step)), narrow(condition), wide(if_true), wide(if_false), lanes_);
  } else {
    choose(narrow(destination(step)), narrow(condition), narrow(if_true), narrow(if_false), lanes_);
  }
  commit(step);
  if (origins_[condition] == nullptr && origins_[if_true] == nullptr && origins_[if_false] == nullptr) {
    return mark_defined(step);
  }
  const LaneSet chosen = lanes_where(condition);
  LaneSet undefined = undefined_lanes(if_false) - chosen;
  const Step* cause = origins_[if_false];
  const auto add = [&](Register from, const LaneSet& lanes) {
    if (!lanes.empty()) cause = origins_[from];
    undefined |= lanes;
  };
  add(if_true, undefined_lanes(if_true) & chosen);
  add(condition, undefined_lanes(condition));
  mark(step, undefined, cause);
}

void Registers::index(const Step& step) {
  const Register out = destination(step);
  const Register base = step.operands[0];
  const Register index = step.operands[1];
  const bool physical = is_wide(step.type);
  const auto index_type = ScalarType{step.variant};
  if (physical || index_type != ScalarType::Int32 ||
      !index_quickly(narrow(out), narrow(base), narrow(index), step, lanes_)) {
    active_.for_each([&](std::uint32_t lane) {
      const std::int64_t steps = sign_extended(get(index, is_wide(index_type), lane), index_type);
      set(out, physical, lane, indexed(get(base, physical, lane), steps, step.x, step.y, physical));
    });
  }
  commit(step);
  inherit_marks(step);
}

void Registers::move(const Step& step) {
  const Register from = step.operands[0];
  if (step.keeps_inactive && !all_are_active_) {
    blend(step, from);
  } else {
    std::memcpy(narrow(step.result), narrow(from), lanes_ * (is_wide(step.type) ? 8 : 4));
  }
  origins_[from] == nullptr ? mark_defined(step) : mark(step, undefined_lanes(from), origins_[from]);
}

// The lanes are cleared, so that nothing depends on what an earlier module left in them.
void Registers::undefine(const Step& step) {
  std::memset(narrow(destination(step)), 0, lanes_ * (is_wide(step.type) ? 8 : 4));
  commit(step);
  mark(step, active_, &step);
}

}  // namespace lockstep::machine
