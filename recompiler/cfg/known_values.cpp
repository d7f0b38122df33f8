#include "recompiler/cfg/known_values.hpp"

#include <algorithm>

namespace lockstep::cfg {
namespace {

namespace operand = rdna::operand;
using rdna::Format;
using Kind = Known::Kind;
using enum rdna::Opcode;

constexpr unsigned most_lanes = 64;
constexpr unsigned operand_count = 512;

bool is_vgpr(unsigned number) { return number >= operand::first_vgpr; }

bool keep_equal_lanes(std::vector<Known>& lanes, const std::vector<Known>& other) {
  bool changed = false;
  for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
    if (lanes[lane] == Known{} || (!other.empty() && lanes[lane] == other[lane])) continue;
    lanes[lane] = {};
    changed = true;
  }
  return changed;
}

}  // namespace

KnownValues::Lanes KnownValues::lanes_of(unsigned number) const {
  if (const auto found = registers_.find(number); found != registers_.end()) return found->second;
  Lanes lanes(is_vgpr(number) ? most_lanes : 1);
  for (unsigned lane = 0; lane < lanes.size(); ++lane) lanes[lane] = Known::inherited(number, lane);
  return lanes;
}

Known KnownValues::get(unsigned number, unsigned lane) const {
  const auto found = registers_.find(number);
  if (found == registers_.end()) return Known::inherited(number, lane);
  return found->second.empty() ? Known{} : found->second[lane];
}

void KnownValues::set(unsigned number, const Known& value) { registers_[number] = {value}; }

void KnownValues::forget(unsigned first, unsigned count) {
  for (unsigned number = first; number < first + count; ++number) registers_[number].clear();
}

Known KnownValues::source(rdna::Operand operand, unsigned index, std::uint32_t literal) const {
  constexpr unsigned largest_inline = operand::zero + 64;
  if (operand + index <= operand::vcc_hi || (operand == operand::m0 && index == 0)) return get(operand + index);
  if (operand == operand::literal) return {Kind::Number, index == 0 ? literal : 0};
  if (operand == operand::null) return {Kind::Number, 0};
  if (operand < operand::zero || operand > largest_inline + 16) return {};
  if (operand > largest_inline) return {Kind::Number, index == 0 ? largest_inline - operand : ~0U};
  return {Kind::Number, index == 0 ? unsigned{operand} - operand::zero : 0};
}

Known KnownValues::passed(const Known& in_callee) const {
  if (in_callee.kind == Kind::Aligned) return {};  // it differs from call to call
  return in_callee.kind == Kind::Inherited ? get(in_callee.origin, in_callee.lane).plus(in_callee.bits) : in_callee;
}

void KnownValues::step(const PlacedInstruction& placed, const Shader& shader, const AddressOf& address_of) {
  const rdna::Instruction& in = placed.instruction;
  const auto set_pair = [&](const Known& low, const Known& high) {
    if (in.dst == operand::null) return;
    set(in.dst, low);
    set(in.dst + 1, high);
  };
  switch (in.opcode) {
    case s_getpc_b64:
    case s_call_b64:
    case s_swappc_b64: {
      const std::uint64_t next = shader.code_address + (placed.index + in.words) * 4;
      return set_pair({Kind::Address, static_cast<std::uint32_t>(next)},
                      {Kind::Address, static_cast<std::uint32_t>(next >> 32)});
    }
    case s_mov_b64: return set_pair(source(in.src[0], 0, in.literal), source(in.src[0], 1, in.literal));
    case s_mov_b32: return set(in.dst, source(in.src[0], 0, in.literal));
    case s_movk_i32:
      return set(in.dst, {Kind::Number, static_cast<std::uint32_t>(static_cast<std::int16_t>(in.simm16))});
    case s_and_b32: {
      const std::uint32_t mask =
          source(in.src[0], 0, in.literal).possible_bits() & source(in.src[1], 0, in.literal).possible_bits();
      forget(operand::scc, 1);
      return set(in.dst, {.kind = Kind::Aligned, .origin = static_cast<std::uint32_t>(placed.index), .mask = mask});
    }
    case s_add_u32:
    case s_addc_u32:
    case s_add_i32:
    case s_addk_i32:
    case s_sub_u32:
    case s_subb_u32:
    case s_sub_i32: return add(in, address_of);
    default: break;
  }
  const unsigned wave_size = shader.launch.wave_size;
  if (!move_lane(in, wave_size) && !spill_or_reload(in)) forget_results(in, wave_size);
}

void KnownValues::add(const rdna::Instruction& in, const AddressOf& address_of) {
  const bool is_short = in.opcode == s_addk_i32;
  const bool subtracts = in.opcode == s_sub_u32 || in.opcode == s_subb_u32 || in.opcode == s_sub_i32;
  const bool chained = in.opcode == s_addc_u32 || in.opcode == s_subb_u32;
  Known a = address_of(source(is_short ? in.dst : in.src[0], 0, in.literal));
  Known b = is_short ? Known{Kind::Number, static_cast<std::uint32_t>(static_cast<std::int16_t>(in.simm16))}
                     : address_of(source(in.src[1], 0, in.literal));
  if (!subtracts && a.kind == Kind::Number) std::swap(a, b);
  const Known carry = chained ? get(operand::scc) : Known{Kind::Number, 0};
  forget(in.dst, 1);
  forget(operand::scc, 1);
  if (!b.is_constant() || !carry.is_constant()) return;

  const std::uint64_t amount = std::uint64_t{b.bits} + carry.bits;
  const std::uint64_t exact = subtracts ? a.bits - amount : a.bits + amount;
  set(in.dst, a.plus(static_cast<std::uint32_t>(exact) - a.bits));
  // The signed forms set SCC on overflow, which no address needs.
  if (a.is_constant() && rdna::info(in.opcode).result == rdna::OperandType::B32) {
    set(operand::scc, {Kind::Number, exact >> 32 != 0 ? 1U : 0U});
  }
}

bool KnownValues::move_lane(const rdna::Instruction& in, unsigned wave_size) {
  if (in.opcode != v_readlane_b32 && in.opcode != v_writelane_b32) return false;
  const Known selector = source(in.src[1], 0, in.literal);
  if (!selector.is_constant()) return false;
  const unsigned lane = selector.bits % wave_size;
  if (in.opcode == v_readlane_b32) {
    if (!is_vgpr(in.src[0])) return false;
    set(in.dst, get(in.src[0], lane));
    return true;
  }
  Lanes lanes = lanes_of(in.dst);
  lanes.resize(most_lanes);
  lanes[lane] = source(in.src[0], 0, in.literal);
  registers_[in.dst] = std::move(lanes);
  return true;
}

std::optional<KnownValues::Slot> KnownValues::slot_of(const rdna::Instruction& in) const {
  const rdna::MemoryFields& memory = in.memory;
  const bool is_buffer = in.encoding == Format::Mubuf;
  if (is_buffer ? memory.offen || memory.idxen : memory.base == operand::null) return std::nullopt;
  const Known pointer = source(is_buffer ? memory.soffset : memory.base, 0, 0);
  return pointer == Known{} ? std::nullopt : std::optional(Slot{pointer, memory.offset});
}

bool KnownValues::spill_or_reload(const rdna::Instruction& in) {
  const bool spills = in.opcode == buffer_store_dword || in.opcode == scratch_store_dword;
  if (!spills && in.opcode != buffer_load_dword && in.opcode != scratch_load_dword) return false;
  const auto slot = slot_of(in);
  if (!slot) return false;
  if (spills) {
    stack_[*slot] = lanes_of(in.memory.data);
    return true;
  }
  const auto found = stack_.find(*slot);
  if (found != stack_.end()) registers_[in.dst] = found->second;
  return found != stack_.end();
}

// How far past the register that it names M0 may move an operand that the instruction writes.
std::uint32_t KnownValues::reach(rdna::Opcode opcode, bool of_source) const {
  const std::uint32_t m0 = get(operand::m0).possible_bits();
  switch (opcode) {
    case s_movreld_b32:
    case s_movreld_b64:
    case v_movreld_b32:
    case v_movrelsd_b32: return m0;
    case s_movrelsd_2_b32:
    case v_movrelsd_2_b32:
    case v_swaprel_b32: return (of_source ? m0 : m0 >> 16) & 0x3ff;
    default: return 0;
  }
}

void KnownValues::forget_results(const rdna::Instruction& in, unsigned wave_size) {
  const rdna::OpcodeInfo& info = rdna::info(in.opcode);
  const auto forget_from = [&](unsigned first, std::uint32_t distance) {
    const unsigned count = rdna::register_count(info.result, wave_size);
    const unsigned end = is_vgpr(first) ? operand_count : operand::sgpr_count;
    forget(first, count);
    if (first + count < end) forget(first + count, std::min(distance, end - first - count));
  };
  forget_from(in.dst, reach(in.opcode, false));
  if (in.opcode == v_swap_b32 || in.opcode == v_swaprel_b32) forget_from(in.src[0], reach(in.opcode, true));
  if (info.format == Format::Mimg) forget(operand::vgpr(in.opaque[1] >> 8 & 0xff), 4);
  if (info.effects & rdna::WritesMask) forget(in.sdst, wave_size / 32);
  if (info.effects & rdna::WritesScc) forget(operand::scc, 1);
}

void KnownValues::step_over(const KnownValues& at_return) {
  std::map<unsigned, Lanes> written = at_return.registers_;
  for (auto& [number, lanes] : written) {
    for (Known& value : lanes) value = passed(value);
  }
  written.merge(registers_);
  registers_ = std::move(written);
}

bool KnownValues::merge(const KnownValues& other) {
  for (const auto& [number, lanes] : other.registers_) {
    if (!registers_.contains(number)) registers_.emplace(number, lanes_of(number));
  }
  bool changed = false;
  for (auto& [number, lanes] : registers_) {
    if (!lanes.empty()) changed |= keep_equal_lanes(lanes, other.lanes_of(number));
  }
  for (auto& [slot, lanes] : stack_) {
    const auto found = other.stack_.find(slot);
    changed |= keep_equal_lanes(lanes, found == other.stack_.end() ? Lanes{} : found->second);
  }
  return changed;
}

}  // namespace lockstep::cfg
