// Data that moves between lanes. Every lane computes which lane it reads, so each pattern is one Shuffle.
#include <bit>

#include "recompiler/faults.hpp"
#include "recompiler/translate/families.hpp"

namespace lockstep::translate {
namespace {

namespace operand = rdna::operand;
using ir::Op;
using rdna::Opcode;
using rdna::OperandType;

Expr shuffle(Expr value, Expr from) { return value.builder->emit(Op::Shuffle, {value, from}); }

// The lane at `position` of this lane's aligned group of `size`. Only the low bits of the position count.
Expr in_group(Expr lane, unsigned size, Expr position) { return (lane & ~(size - 1)) | (position & (size - 1)); }

// The dword of a mask that holds this lane's bit.
Expr own_half(Wave& wave, Expr mask) {
  if (wave.size() == 32) return mask;
  const Halves halves = split(mask);
  return select(ult(wave.lane(), 32), halves.low, halves.high);
}

// No pattern here crosses from one half of a wave64 to the other.
Expr is_active(Wave& wave, Expr neighbour) {
  if (wave.active().value->is_constant()) return wave.active();
  return ne(wrapping_shift(Op::LShr, own_half(wave, wave.mask(operand::exec_lo)), neighbour) & 1, 0);
}

Expr fetch_or_zero(Wave& wave, Expr value, Expr from) { return select(is_active(wave, from), shuffle(value, from), 0); }

struct Route {
  Expr from;
  Expr exists;  // false where the pattern points outside the row
};

// A lane whose source is missing or inactive reads zero with bound_ctrl, and does not write without it.
Fetched fetch(Wave& wave, Expr value, const Route& route, bool fetch_inactive, bool bound_ctrl) {
  const Expr valid = fetch_inactive ? route.exists : route.exists & is_active(wave, route.from);
  const Expr fetched = shuffle(value, route.from);
  if (bound_ctrl) return {select(valid, fetched, 0), wave.active()};
  if (wave.has(Fault::DppInvalidSourceWritten))
    return {select(valid, fetched, 0), wave.active() & (valid | !route.exists)};
  return {fetched, wave.active() & valid};
}

// Each lane of a group looks up its source in a table of equal fields.
Expr look_up(Expr lane, unsigned size, Expr table) {
  return in_group(lane, size, table >> ((lane & (size - 1)) * std::countr_zero(size)));
}

std::optional<Route> dpp16_route(Expr lane, std::uint32_t control) {
  const Expr always = lane.builder->boolean(true);
  if (control <= 0xff) return Route{look_up(lane, 4, like(lane, control)), always};
  if (control == 0x140) return Route{lane ^ 15, always};  // row_mirror
  if (control == 0x141) return Route{lane ^ 7, always};   // row_half_mirror
  const unsigned amount = control & 15;
  if (amount == 0 && control < 0x150) return std::nullopt;
  switch (control - amount) {
    case 0x100: return Route{in_group(lane, 16, lane + amount), ult(lane & 15, 16 - amount)};  // row_shl
    case 0x110: return Route{in_group(lane, 16, lane - amount), uge(lane & 15, amount)};       // row_shr
    case 0x120: return Route{in_group(lane, 16, lane - amount), always};                       // row_ror
    case 0x150: return Route{in_group(lane, 16, like(lane, amount)), always};                  // row_share
    case 0x160: return Route{lane ^ amount, always};                                           // row_xmask
    default: return std::nullopt;
  }
}

// The lanes that row_mask and bank_mask leave on.
std::uint64_t dpp16_write_mask(const rdna::DppFields& dpp) {
  std::uint64_t mask = 0;
  for (unsigned quad = 0; quad < 16; ++quad) {
    if ((dpp.row_mask >> (quad / 4) & dpp.bank_mask >> (quad % 4) & 1) != 0) mask |= 0xfULL << (quad * 4);
  }
  return mask;
}

Expr scalar_source(Wave& wave, const rdna::Instruction& instruction, unsigned index) {
  if (instruction.src[index] >= operand::first_vgpr) wave.refuse("a VGPR where a scalar belongs");
  return wave.source(instruction.src[index], OperandType::B32, instruction.literal);
}

Expr vector_source(Wave& wave, const rdna::Instruction& instruction) {
  if (instruction.src[0] < operand::first_vgpr) wave.refuse("a scalar where a VGPR belongs");
  return wave.read(instruction.src[0]);
}

Expr selected_lane(Wave& wave, const rdna::Instruction& instruction) {
  return scalar_source(wave, instruction, 1) & (wave.size() - 1);
}

void read_lane(Wave& wave, const rdna::Instruction& instruction, Expr from) {
  if (instruction.dst >= operand::first_vgpr) wave.refuse("a VGPR where a scalar belongs");
  if (wave.has(Fault::ReadlaneReturnsOwnLane) && instruction.opcode == Opcode::v_readlane_b32) from = wave.lane();
  wave.write(instruction.dst, shuffle(vector_source(wave, instruction), from));
}

// With no lane active, "none" is -1 and gives lane 0.
Expr first_active_lane(Wave& wave) { return smax(first_one_from_bottom(wave.mask(operand::exec_lo)), 0); }

void write_lane(Wave& wave, const rdna::Instruction& instruction) {
  const Expr value = scalar_source(wave, instruction, 0);
  wave.write_lanes(instruction.dst, value, eq(wave.lane(), selected_lane(wave, instruction)));
}

void permute_rows(Wave& wave, const rdna::Instruction& instruction, unsigned row_flip) {
  const Expr value = vector_source(wave, instruction);
  const Expr first_eight = scalar_source(wave, instruction, 1);
  const Expr last_eight = scalar_source(wave, instruction, 2);
  const Expr lane = wave.lane();
  const Expr position = select(eq(lane & 8, 0), first_eight, last_eight) >> ((lane & 7) * 4);
  const Route route{in_group(lane ^ row_flip, 16, position), wave.builder().boolean(true)};
  // Here op_sel carries fetch-inactive and bound_ctrl.
  const Fetched fetched = fetch(wave, value, route, (instruction.op_sel & 1) != 0, (instruction.op_sel & 2) != 0);
  wave.write_lanes(instruction.dst, fetched.value, fetched.enabled);
}

Expr swizzle_source(Expr lane, std::uint32_t pattern) {
  const std::uint32_t mask = pattern & 31;
  const std::uint32_t middle = pattern >> 5 & 31;
  if (pattern >= 0xe000) {  // FFT
    return in_group(lane, 32, ((reverse_bits(lane) >> 27) >> std::popcount(mask)) | (lane & mask));
  }
  if (pattern >= 0xc000) {  // rotate
    const Expr rotated = (pattern & 0x400) != 0 ? lane - middle : lane + middle;
    return in_group(lane, 32, (lane & mask) | (rotated & ~mask));
  }
  if (pattern >= 0x8000) return look_up(lane, 4, like(lane, pattern & 0xff));
  return in_group(lane, 32, ((lane & mask) | middle) ^ (pattern >> 10));
}

Expr addressed_lane(Wave& wave, const rdna::MemoryFields& memory) {
  return in_group(wave.lane(), 32, (wave.read(memory.address) + memory.offset) >> 2);
}

// A push, turned into a pull: one ballot for each bit of the target finds the lanes that send here, and the highest
// of them wins.
Expr push_to_lanes(Wave& wave, Expr value, Expr target) {
  const Expr lane = wave.lane();
  Expr senders = own_half(wave, wave.mask(operand::exec_lo));
  for (unsigned bit = 1; bit < 32; bit *= 2) {
    const Expr with_bit = own_half(wave, wave.ballot(ne(target & bit, 0) & wave.active()));
    senders = senders & select(ne(lane & bit, 0), with_bit, ~with_bit);
  }
  return select(eq(senders, 0), 0, shuffle(value, in_group(lane, 32, unary(Op::FindMsb, senders))));
}

bool lower_data_share(Wave& wave, const rdna::Instruction& instruction) {
  const rdna::MemoryFields& memory = instruction.memory;
  Expr result;
  if (instruction.opcode == Opcode::ds_swizzle_b32) {
    result = fetch_or_zero(wave, wave.read(memory.address), swizzle_source(wave.lane(), memory.offset));
  } else if (instruction.opcode == Opcode::ds_bpermute_b32 || instruction.opcode == Opcode::ds_permute_b32) {
    const Expr value = wave.read(memory.data);
    const Expr other = addressed_lane(wave, memory);
    const bool pulls = instruction.opcode == Opcode::ds_bpermute_b32;
    result = pulls ? fetch_or_zero(wave, value, other) : push_to_lanes(wave, value, other);
  } else {
    return false;
  }
  if (memory.gds) wave.refuse("gds");
  wave.write_lanes(instruction.dst, result, wave.active());
  return true;
}

}  // namespace

Fetched apply_dpp(Wave& wave, const rdna::Instruction& instruction, Expr source) {
  const rdna::DppFields& dpp = instruction.dpp;
  ir::Builder& builder = wave.builder();
  if (instruction.extension == rdna::Extension::Dpp8) {
    const Route route{look_up(wave.lane(), 8, builder.u32(dpp.control)), builder.boolean(true)};
    return fetch(wave, source, route, dpp.fetch_inactive, true);
  }
  const auto route = dpp16_route(wave.lane(), dpp.control);
  if (!route) {
    wave.refuse("this DPP control");
    return {source, wave.active()};
  }
  const Fetched fetched = fetch(wave, source, *route, dpp.fetch_inactive, dpp.bound_ctrl);
  const Expr mask = builder.constant(wave.size() == 64 ? ir::Type::U64 : ir::Type::U32, dpp16_write_mask(dpp));
  return {fetched.value, fetched.enabled & wave.lane_bit(mask)};
}

bool lower_cross_lane(Wave& wave, const rdna::Instruction& instruction) {
  switch (instruction.opcode) {
    case Opcode::v_readlane_b32: read_lane(wave, instruction, selected_lane(wave, instruction)); break;
    case Opcode::v_readfirstlane_b32: read_lane(wave, instruction, first_active_lane(wave)); break;
    case Opcode::v_writelane_b32: write_lane(wave, instruction); break;
    case Opcode::v_permlane16_b32: permute_rows(wave, instruction, 0); break;
    case Opcode::v_permlanex16_b32: permute_rows(wave, instruction, 16); break;
    default: return lower_data_share(wave, instruction);
  }
  if (instruction.extension != rdna::Extension::None || instruction.abs != 0 || instruction.neg != 0 ||
      instruction.omod != 0 || instruction.clamp) {
    wave.refuse("modifiers");
  }
  return true;
}

}  // namespace lockstep::translate
