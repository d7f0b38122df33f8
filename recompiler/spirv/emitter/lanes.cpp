#include "recompiler/spirv/emitter/lanes.hpp"

#include <algorithm>
#include <bit>

namespace lockstep::spirv::emitter {
namespace {

Id load_built_in(FunctionWriter& code, spv::BuiltIn which, Id type) {
  return code.op(spv::Op::OpLoad, type, {code.module().built_in(which, type)});
}

}  // namespace

void emit_barrier(FunctionWriter& code, spv::Scope scope) {
  const auto semantics = literal(spv::MemorySemanticsMask::AcquireRelease) |
                         literal(spv::MemorySemanticsMask::UniformMemory) |
                         literal(spv::MemorySemanticsMask::WorkgroupMemory);
  if (scope == spv::Scope::Subgroup) code.module().require(spv::Capability::GroupNonUniform);
  code.effect(spv::Op::OpControlBarrier, {code.u32(literal(scope)), code.u32(literal(scope)), code.u32(semantics)});
}

Lanes::Lanes(FunctionWriter& code, const Mapping& mapping)
    : code_(code),
      mapping_(mapping),
      invocation_(load_built_in(code, spv::BuiltIn::LocalInvocationIndex, code.module().type(ir::Type::U32))),
      lane_(code.word(spv::Op::OpBitwiseAnd, {invocation_, code.u32(mapping.wave_size - 1)})),
      own_bit_(code.word(spv::Op::OpShiftLeftLogical,
                         {code.u32(1), code.word(spv::Op::OpBitwiseAnd, {lane_, code.u32(31)})})) {}

Id Lanes::host_wave() {
  if (mapping_.host_waves() == 1) return code_.u32(0);
  const auto shift = static_cast<std::uint32_t>(std::countr_zero(mapping_.wave_size));
  return code_.word(spv::Op::OpShiftRightLogical, {invocation_, code_.u32(shift)});
}

Id Lanes::guest_wave() {
  if (!mapping_.split_axis) return host_wave();
  return code_.word(spv::Op::OpUMod, {host_group(*mapping_.split_axis), code_.u32(mapping_.guest_waves)});
}

Id Lanes::guest_group(std::uint32_t axis) {
  if (mapping_.split_axis != axis) return host_group(axis);
  return code_.word(spv::Op::OpUDiv, {host_group(axis), code_.u32(mapping_.guest_waves)});
}

Id Lanes::lane_bit(Id low, Id high) {
  Id half = low;
  if (mapping_.wave_size == 64) {
    half = code_.word(spv::Op::OpSelect, {code_.test(spv::Op::OpULessThan, {lane_, code_.u32(32)}), low, high});
  }
  return code_.test(spv::Op::OpINotEqual, {code_.word(spv::Op::OpBitwiseAnd, {half, own_bit_}), code_.u32(0)});
}

Id Lanes::ballot(Id condition) {
  code_.module().require(spv::Capability::GroupNonUniformBallot);
  const Id type = code_.module().vector_type(4);
  const Id bits =
      code_.op(spv::Op::OpGroupNonUniformBallot, type, {code_.u32(literal(spv::Scope::Subgroup)), condition});
  const auto half = [&](std::uint32_t index) {
    if (32 * index == mapping_.wave_size) return code_.u32(0);
    if (mapping_.subgroup_size == mapping_.wave_size) return code_.word(spv::Op::OpCompositeExtract, {bits, index});
    const Id first = code_.word(spv::Op::OpShiftRightLogical, {first_in_subgroup(), code_.u32(5)});
    return code_.word(spv::Op::OpVectorExtractDynamic, {bits, code_.word(spv::Op::OpIAdd, {first, code_.u32(index)})});
  };
  return code_.pack({half(0), half(1)});
}

Id Lanes::shuffle(Id value, Id source_lane) {
  code_.module().require(spv::Capability::GroupNonUniformShuffle);
  const bool shares_subgroup = mapping_.subgroup_size != mapping_.wave_size;
  const Id source = shares_subgroup ? code_.word(spv::Op::OpIAdd, {first_in_subgroup(), source_lane}) : source_lane;
  return code_.word(spv::Op::OpGroupNonUniformShuffle, {code_.u32(literal(spv::Scope::Subgroup)), value, source});
}

Id Lanes::host_group(std::uint32_t axis) {
  const Id group = load_built_in(code_, spv::BuiltIn::WorkgroupId, code_.module().vector_type(3));
  return code_.word(spv::Op::OpCompositeExtract, {group, axis});
}

Id Lanes::first_in_subgroup() {
  return code_.word(spv::Op::OpBitwiseAnd, {invocation_, code_.u32(mapping_.subgroup_size - mapping_.wave_size)});
}

Exchange::Exchange(FunctionWriter& code, Lanes& lanes, const Plan& plan)
    : code_(code), lanes_(lanes), mapping_(plan.mapping) {
  if (plan.parks || std::find(plan.voted.begin(), plan.voted.end(), true) != plan.voted.end()) {
    votes_ = add_tally(1, false);
  }
  while (ballots_.size() < plan.ballot_slots) ballots_.push_back(add_tally(mapping_.wave_size / 32, true));
  const std::uint32_t tally_words = words_;
  while (shuffles_.size() < plan.shuffle_slots) shuffles_.push_back(add_slot(mapping_.wave_size, true));
  if (words_ != 0) array_ = code_.module().workgroup_array(words_);
  if (tally_words == 0) return;

  // There are fewer tally words than invocations.
  const Selection clears =
      code_.begin_if(code_.test(spv::Op::OpULessThan, {lanes_.invocation(), code_.u32(tally_words)}));
  code_.effect(spv::Op::OpStore,
               {code_.word_pointer(spv::StorageClass::Workgroup, {array_, lanes_.invocation()}), code_.u32(0)});
  code_.end_if(clears);
  emit_barrier(code_, spv::Scope::Workgroup);
}

void Exchange::send_ballot(std::uint32_t slot, Id condition) {
  const Id half = code_.word(spv::Op::OpShiftRightLogical, {lanes_.lane(), code_.u32(5)});
  add(ballots_[slot], half, code_.word(spv::Op::OpSelect, {condition, lanes_.own_bit(), code_.u32(0)}));
}

Id Exchange::receive_ballot(std::uint32_t slot) {
  const std::array<Id, 2> halves = take_sums(ballots_[slot]);
  return code_.pack({halves[0], halves[1]});
}

void Exchange::send_shuffle(std::uint32_t slot, Id value) {
  code_.effect(spv::Op::OpStore, {pointer(shuffles_[slot], lanes_.lane()), value});
}

Id Exchange::receive_shuffle(std::uint32_t slot, Id source_lane) {
  const Id value = code_.word(spv::Op::OpLoad, {pointer(shuffles_[slot], source_lane)});
  change_side(shuffles_[slot]);
  return value;
}

Id Exchange::vote(Id condition) {
  const Id zero = code_.u32(0);
  add(votes_, zero, code_.word(spv::Op::OpSelect, {condition, code_.u32(1), zero}));
  emit_barrier(code_, spv::Scope::Workgroup);
  return code_.test(spv::Op::OpINotEqual, {take_sums(votes_)[0], zero});
}

Exchange::Slot Exchange::add_slot(std::uint32_t words, bool for_each_wave) {
  const std::uint32_t copies = for_each_wave ? mapping_.host_waves() : 1;
  Id base = code_.u32(words_);
  if (copies > 1) {
    base = code_.word(spv::Op::OpIAdd, {base, code_.word(spv::Op::OpIMul, {lanes_.host_wave(), code_.u32(2 * words)})});
  }
  words_ += 2 * words * copies;
  return {base, code_.variable(ir::Type::U32)};
}

Exchange::Tally Exchange::add_tally(std::uint32_t words, bool for_each_wave) {
  Tally tally{add_slot(words, for_each_wave), {}};
  while (tally.seen.size() < words)
    tally.seen.push_back({code_.variable(ir::Type::U32), code_.variable(ir::Type::U32)});
  return tally;
}

Id Exchange::pointer(const Slot& slot, Id word) {
  const Id first = code_.word(spv::Op::OpIAdd, {slot.base, code_.load(slot.side)});
  const Id index = code_.word(spv::Op::OpIAdd, {first, code_.word(spv::Op::OpIAdd, {word, word})});
  return code_.word_pointer(spv::StorageClass::Workgroup, {array_, index});
}

void Exchange::change_side(const Slot& slot) {
  code_.store(slot.side, code_.word(spv::Op::OpBitwiseXor, {code_.load(slot.side), code_.u32(1)}));
}

void Exchange::add(const Tally& tally, Id word, Id amount) {
  code_.word(spv::Op::OpAtomicIAdd, {pointer(tally.slot, word), code_.u32(literal(spv::Scope::Workgroup)),
                                     code_.u32(literal(spv::MemorySemanticsMask::MaskNone)), amount});
}

std::array<Id, 2> Exchange::take_sums(const Tally& tally) {
  std::array<Id, 2> sums{code_.u32(0), code_.u32(0)};
  for (std::uint32_t word = 0; word < tally.seen.size(); ++word) {
    const auto& [here, other] = tally.seen[word];
    const Id total = code_.word(spv::Op::OpLoad, {pointer(tally.slot, code_.u32(word))});
    sums[word] = code_.word(spv::Op::OpISub, {total, code_.load(here)});
    code_.store(here, code_.load(other));
    code_.store(other, total);
  }
  change_side(tally.slot);
  return sums;
}

}  // namespace lockstep::spirv::emitter
