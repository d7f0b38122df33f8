#include "fuzz/programs/addresses.hpp"

#include <algorithm>
#include <bit>

#include "fuzz/programs/opcode_families.hpp"
#include "fuzz/programs/slot_offsets.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::MemoryFields;
using rdna::Operand;
using rdna::OperandType;
using enum rdna::Opcode;
using work::slot_bytes;
using work::slot_shift;
namespace operand = rdna::operand;

constexpr std::uint32_t table_slots = work::table_bytes / slot_bytes;

// A multiple of `step` that is at most `limit`, and often zero.
std::uint32_t part_of(Choices& choices, std::uint32_t limit, std::uint32_t step = 1) {
  return choices.one_in(3) ? 0 : step * choices.below(limit / step + 1);
}

std::uint32_t within_slot(Choices& choices, const Access& access) {
  return part_of(choices, slot_bytes - access.bytes, access.alignment);
}

// Where each lane goes: `start + slot_bytes * index`, with the index in a VGPR or constant.
struct Spot {
  Source index;
  std::uint32_t start;
  std::uint32_t slots;  // the index is less
};

Spot spot_in_work(Draft& draft, const Access& access) {
  if (access.cell) return {number(0), *access.cell, 1};
  const std::uint32_t within = within_slot(draft.choices, access);
  if (access.writes || draft.choices.one_in(2)) {
    return {place::thread_index, work::thread_slots + within, draft.plan.thread_count()};
  }
  draft.code.add(v_and_b32, place::temp, {number(table_slots - 1), draft.registers.read_input(OperandType::B32)});
  return {place::temp, within, table_slots};
}

// Some accesses go to the slot of another lane of the wave, which needs no barrier.
Spot spot_in_lds(Draft& draft, std::uint32_t within) {
  const std::uint32_t start = draft.plan.lds_start + within;
  if (!draft.plan.whole_waves() || draft.choices.one_in(2)) return {place::thread_id, start, 0};
  draft.code.add(v_xor_b32, place::temp, {number(draft.choices.below(draft.plan.launch.wave_size)), place::thread_id});
  return {place::temp, start, 0};
}

// The instruction's other fields add `rest`.
void set_offset(Draft& draft, Operand target, const Spot& spot, std::int64_t rest) {
  set_slot_offset(draft, target, spot.index, spot.start - rest);
}

// An offset in a slot that differs between lanes, where the access leaves room for that.
void set_offset_in_slot(Draft& draft, const Access& access, std::uint32_t start, std::uint32_t rest) {
  const std::uint32_t room = std::bit_floor(slot_bytes - access.bytes - start + 1) - 1;
  const Operand value = draft.registers.read_input(OperandType::B32);
  draft.code.add(v_and_b32, access.address, {number(room & ~(access.alignment - 1)), value});
  if (start != rest) draft.code.add(v_add_nc_u32, access.address, {number(start - rest), access.address});
}

void add_work_address(Draft& draft, Operand address) {
  draft.code.add(v_mov_b32, nth(address, 1), {place::work_address + 1});
  rdna::Instruction low = make_instruction(v_add_co_u32, address, {place::work_address, address});
  rdna::Instruction high =
      make_instruction(v_add_co_ci_u32, nth(address, 1), {number(0), nth(address, 1), place::scalar_temp});
  low.sdst = high.sdst = place::scalar_temp;
  draft.code.add(low);
  draft.code.add(high);
}

enum class Bounds : std::uint8_t { IndexAndOffset, Index, None, Raw };

struct Descriptor {
  std::uint64_t base = work::address;
  std::uint32_t stride = 0;
  std::uint32_t records = 0;
  Bounds bounds = Bounds::Raw;
  std::uint32_t selects = 0xfac;  // x, y, z, w
  std::uint32_t format = 22;      // 32_FLOAT
  std::uint32_t swizzle_lanes = 0;
  bool add_lane = false;
};

// Returns where it is. The address is either a constant or comes from the user data.
Operand set_descriptor(Draft& draft, const Descriptor& descriptor) {
  if (draft.plan.has_work_descriptor()) return place::work_address;
  const bool swizzled = descriptor.swizzle_lanes != 0;
  const auto index_stride = static_cast<std::uint32_t>(swizzled ? std::countr_zero(descriptor.swizzle_lanes) - 3 : 0);
  const std::uint32_t words[] = {
      static_cast<std::uint32_t>(descriptor.base),
      static_cast<std::uint32_t>(descriptor.base >> 32) | descriptor.stride << 16 | (swizzled ? 1U << 31 : 0),
      descriptor.records,
      descriptor.selects | descriptor.format << 12 | index_stride << 21 | (descriptor.add_lane ? 1U << 23 : 0) |
          1U << 24 | static_cast<std::uint32_t>(descriptor.bounds) << 28};
  const bool from_user_data = descriptor.base == work::address && draft.choices.one_in(2);
  for (unsigned i = 0; i < 4; ++i) {
    const Source word = number(static_cast<std::int32_t>(words[i]));
    draft.code.add(s_mov_b32, nth(place::descriptor, i), {i == 0 && from_user_data ? place::work_address : word});
  }
  return place::descriptor;
}

Operand scalar_offset(Draft& draft, std::uint32_t bytes) {
  if (bytes <= 64 && !draft.choices.one_in(4)) return number(bytes).field;
  draft.code.add(s_mov_b32, place::scalar_offset, {number(bytes)});
  return place::scalar_offset;
}

// Of the formats with 10- and 11-bit fields in three components, later chips keep only the floats.
std::uint8_t choose_format(Choices& choices) {
  const std::uint32_t format = choices.between(1, 77);
  return static_cast<std::uint8_t>(format < 30 || format > 43 ? format : format <= 36 ? 36 : 43);
}

std::uint32_t choose_selects(Choices& choices) {
  std::uint32_t selects = 0;
  for (unsigned i = 0; i < 4; ++i) selects |= choices.pick({4U, 5U, 6U, 7U, 0U, 1U}) << 3 * i;
  return selects;
}

// The buffer ends between two slots, so no access straddles its end.
std::uint32_t slots_in_bounds(Draft& draft, const Spot& spot) {
  const bool is_short = draft.choices.one_in(3) && draft.plan.allowed.buffer_bounds;
  return spot.start / slot_bytes + (is_short ? draft.choices.below(spot.slots + 1) : spot.slots);
}

void address_raw(Draft& draft, const Access& access, Descriptor& descriptor, MemoryFields& fields) {
  Choices& choices = draft.choices;
  const Spot spot = spot_in_work(draft, access);
  descriptor.records = slot_bytes * slots_in_bounds(draft, spot);
  if (choices.one_in(6) && draft.plan.allowed.buffer_bounds) descriptor.bounds = Bounds::None;
  fields.offen = !access.cell && (access.writes || !choices.one_in(6));
  const std::uint32_t start = fields.offen || access.cell ? spot.start : spot.start % slot_bytes;
  fields.offset = fields.offen ? part_of(choices, start, access.alignment) : start;
  const std::uint32_t scalar = part_of(choices, start - fields.offset, std::max(access.alignment, 4U));
  fields.soffset = scalar_offset(draft, scalar);
  if (fields.offen) set_offset(draft, access.address, spot, fields.offset + scalar);
}

void address_structured(Draft& draft, const Access& access, Descriptor& descriptor, MemoryFields& fields) {
  Choices& choices = draft.choices;
  const Spot spot = spot_in_work(draft, access);
  descriptor.stride = slot_bytes;
  descriptor.bounds = choices.pick({Bounds::Index, Bounds::IndexAndOffset, Bounds::None});
  if (!draft.plan.allowed.buffer_bounds) descriptor.bounds = Bounds::Index;
  descriptor.records = slots_in_bounds(draft, spot);
  std::uint32_t first = spot.start / slot_bytes;
  std::uint32_t offset = spot.start % slot_bytes;
  // An offset past the stride reaches the same slot from the one before, unless the bounds forbid it.
  if (first > 0 && choices.one_in(6)) {
    --first;
    offset += slot_bytes;
  }
  const std::uint32_t scalar_slots = part_of(choices, std::min(first, 2U));
  fields.soffset = scalar_offset(draft, scalar_slots * slot_bytes);
  fields.idxen = true;
  fields.offen = choices.one_in(2);
  fields.offset = fields.offen ? part_of(choices, offset / 2, access.alignment) : offset;
  draft.code.add(v_add_nc_u32, access.address, {number(first - scalar_slots), spot.index});
  if (fields.offen) draft.code.add(v_mov_b32, nth(access.address, 1), {number(offset - fields.offset)});
}

// Records of any size do not keep to the slots, so they suit only the table.
void address_by_any_stride(Draft& draft, const Access& access, Descriptor& descriptor, MemoryFields& fields) {
  Choices& choices = draft.choices;
  const std::uint32_t spare = part_of(choices, choices.one_in(4) ? work::table_bytes / 2 : 64, access.alignment);
  descriptor.stride = access.bytes + spare;
  const std::uint32_t indices = std::bit_floor(work::table_bytes / descriptor.stride);
  const bool is_short = choices.one_in(3) && draft.plan.allowed.buffer_bounds;
  descriptor.records = is_short ? choices.below(indices + 1) : indices;
  descriptor.bounds = choices.one_in(2) && draft.plan.allowed.buffer_bounds ? Bounds::IndexAndOffset : Bounds::Index;
  fields.idxen = true;
  fields.offset = part_of(choices, spare, access.alignment);
  draft.code.add(v_and_b32, access.address, {number(indices - 1), draft.registers.read_input(OperandType::B32)});
}

// A swizzle deals out the dwords of several slots in turn, so it suits only the table and scratch.
void address_swizzled(Draft& draft, Access access, Descriptor& descriptor, MemoryFields& fields) {
  Choices& choices = draft.choices;
  access.alignment = std::min(access.bytes, 4U);
  const std::uint32_t start = within_slot(choices, access);
  if (draft.plan.has_scratch() && (access.writes || choices.one_in(2))) {
    descriptor.base = scratch_address;
    descriptor.records = ~0U;
    descriptor.swizzle_lanes = draft.plan.launch.wave_size;
    descriptor.add_lane = true;
    fields.soffset = draft.plan.scratch_wave_offset();
    fields.offen = choices.one_in(2);
    fields.offset = fields.offen ? part_of(choices, start, access.alignment) : start;
    if (fields.offen) set_offset_in_slot(draft, access, start, fields.offset);
    return;
  }
  descriptor.stride = slot_bytes;
  descriptor.records = choices.between(table_slots / 2, table_slots);
  descriptor.bounds = choices.pick({Bounds::Index, Bounds::IndexAndOffset});
  descriptor.swizzle_lanes = choices.pick({8U, 16U, 32U});
  fields.idxen = true;
  fields.offset = start;
  draft.code.add(v_and_b32, access.address, {number(table_slots - 1), draft.registers.read_input(OperandType::B32)});
}

// ds_read2 and kin, whose offsets count elements, or 64 of them. Two lanes share two slots that lie that far apart.
MemoryFields address_lds_pair(Draft& draft, const Access& access) {
  Choices& choices = draft.choices;
  const std::uint32_t elements = slot_bytes / access.bytes;
  if (!is_named(access.row, "*st64*")) {
    const std::uint32_t first = choices.below(elements);
    const std::uint32_t second = (first + choices.between(1, elements - 1)) % elements;
    const std::uint32_t bias = part_of(choices, 255 - elements);
    set_offset(draft, access.address, spot_in_lds(draft, 0), std::int64_t{bias} * access.bytes);
    return {.address = access.address, .offset = (second + bias) << 8 | (first + bias)};
  }
  const std::uint32_t apart = 64 / elements;
  draft.code.add(v_bfe_u32, place::temp, {place::thread_id, number(std::countr_zero(apart)), number(1)});
  draft.code.add(v_and_b32, access.address, {number(~std::int64_t{apart}), place::thread_id});
  const std::uint32_t start = draft.plan.lds_start + access.bytes * choices.below(elements - 1);
  set_offset(draft, access.address, {access.address, start, 0}, 0);
  draft.code.add(v_mad_u32_u24, access.address, {place::temp, number(access.bytes), access.address});
  return {.address = access.address, .offset = choices.pick({0x0100U, 0x0001U})};
}

// These work from M0 plus the offset, which come to a place in the first slot of the wave.
MemoryFields address_lds_by_m0(Draft& draft) {
  draft.code.add(s_mul_i32, operand::m0,
                 {place::wave_index, number(std::int64_t{draft.plan.launch.wave_size} * slot_bytes)});
  const std::uint32_t in_m0 = draft.plan.lds_start - part_of(draft.choices, draft.plan.lds_start, 4);
  if (in_m0 != 0) {
    draft.registers.discard_scc();
    draft.code.add(s_add_u32, operand::m0, {operand::m0, number(in_m0)});
  }
  return {.offset = draft.plan.lds_start - in_m0 + part_of(draft.choices, slot_bytes - 4, 4)};
}

}  // namespace

MemoryFields address_buffer(Draft& draft, const Access& access) {
  Choices& choices = draft.choices;
  const Repertoire& allowed = draft.plan.allowed;
  MemoryFields fields{.address = access.address, .soffset = operand::zero};
  Descriptor descriptor;
  const bool formatted = is_named(access.row, "*_format_*");
  if (formatted && allowed.buffer_formats) descriptor.format = choose_format(choices);
  if (access.row.format == rdna::Format::Mtbuf) {
    fields.format = allowed.buffer_formats ? choose_format(choices) : static_cast<std::uint8_t>(descriptor.format);
  }
  if (formatted && !access.writes && choices.one_in(3) && allowed.channel_selects) {
    descriptor.selects = choose_selects(choices);
  }

  const bool may_swizzle =
      !formatted && !access.atomic && access.bytes <= 4 && (!access.writes || draft.plan.has_scratch());
  if (may_swizzle && choices.one_in(draft.plan.has_scratch() ? 2 : 6) && allowed.built_descriptors &&
      allowed.swizzled_buffers) {
    address_swizzled(draft, access, descriptor, fields);
  } else if (choices.one_in(2) && allowed.built_descriptors && allowed.structured_buffers) {
    Access aligned = access;
    aligned.alignment = std::max(access.alignment, std::min(access.bytes, 4U));
    const bool any_stride = !access.writes && choices.one_in(2) && allowed.any_strides;
    (any_stride ? address_by_any_stride : address_structured)(draft, aligned, descriptor, fields);
  } else {
    address_raw(draft, access, descriptor, fields);
  }
  fields.base = set_descriptor(draft, descriptor);
  return fields;
}

MemoryFields address_global(Draft& draft, const Access& access) {
  const Spot spot = spot_in_work(draft, access);
  const std::int64_t immediate = draft.choices.one_in(3) ? -std::int64_t{draft.choices.below(2049)}
                                                         : part_of(draft.choices, std::min(spot.start, 2047U));
  MemoryFields fields{.address = access.address, .offset = static_cast<std::uint32_t>(immediate) & 0xfff};
  set_offset(draft, access.address, spot, immediate);
  if (draft.choices.one_in(2)) {
    add_work_address(draft, access.address);
  } else {
    fields.base = place::work_address;
  }
  return fields;
}

// Compilers give these no offset on gfx1013, whose choice of aperture ignores it.
MemoryFields address_flat(Draft& draft, const Access& access) {
  constexpr Operand shared_base = 235;
  constexpr Operand private_base = 237;
  const bool to_lds = !access.cell && draft.plan.lds_slots && draft.choices.one_in(2);
  const bool to_scratch = !to_lds && !access.atomic && draft.plan.has_scratch() && draft.choices.one_in(2);
  if ((!to_lds && !to_scratch) || !draft.plan.allowed.flat_apertures) {
    set_offset(draft, access.address, spot_in_work(draft, access), 0);
    add_work_address(draft, access.address);
    return {.address = access.address};
  }
  const std::uint32_t within = within_slot(draft.choices, access);
  to_lds ? set_offset(draft, access.address, spot_in_lds(draft, within), 0)
         : set_offset_in_slot(draft, access, within, 0);
  if (draft.choices.one_in(3) && draft.plan.allowed.aperture_register) {
    constexpr std::uint32_t private_half = 15 << 11 | 15;  // sixteen bits of SH_MEM_BASES; the shared half is above
    draft.code.add_immediate(s_getreg_b32, private_half | (to_lds ? 16 << 6 : 0), place::scalar_temp);
    draft.code.add(v_lshlrev_b32, nth(access.address, 1), {number(16), place::scalar_temp});
  } else {
    draft.code.add(s_mov_b64, place::scalar_temp, {to_lds ? shared_base : private_base});
    draft.code.add(v_mov_b32, nth(access.address, 1), {place::scalar_temp + 1});
  }
  return {.address = access.address};
}

MemoryFields address_scratch(Draft& draft, const Access& access) {
  const std::uint32_t start = within_slot(draft.choices, access);
  MemoryFields fields{.offset = part_of(draft.choices, start, access.alignment)};
  if (draft.choices.one_in(3)) {
    draft.code.add(s_mov_b32, place::scalar_offset, {number(start - fields.offset)});
    fields.base = place::scalar_offset;
  } else {
    set_offset_in_slot(draft, access, start, fields.offset);
    fields.address = access.address;
  }
  return fields;
}

MemoryFields address_lds(Draft& draft, const Access& access) {
  Choices& choices = draft.choices;
  if (has(access.row, rdna::ReadsM0)) return address_lds_by_m0(draft);
  MemoryFields fields{.address = access.address};
  if (is_named(access.row, "*_src2_*")) {
    // The offset is the signed distance to the second operand, in dwords.
    const std::uint32_t first = within_slot(choices, access);
    fields.offset = ((within_slot(choices, access) - first) >> 2) & 0x7fff;
    set_offset(draft, access.address, spot_in_lds(draft, first), 0);
    return fields;
  }
  if (is_named(access.row, "ds_read2* ds_write2* ds_wrxchg2*")) {
    fields = address_lds_pair(draft, access);
  } else {
    const Spot spot = spot_in_lds(draft, within_slot(choices, access));
    fields.offset = part_of(choices, choices.one_in(4) ? 4096 : spot.start, access.alignment);
    set_offset(draft, access.address, spot, fields.offset);
  }
  // Some lanes go past the allocation, where reads give zero and writes are dropped.
  if (choices.one_in(4) && draft.plan.allowed.lds_overruns) {
    draft.code.add(v_add_nc_u32, place::temp, {number(draft.plan.launch.lds_bytes), access.address});
    draft.code.add(v_cndmask_b32, access.address, {access.address, place::temp, draft.registers.read_mask()});
  }
  return fields;
}

// Loads read the table, since the scalar cache does not see what the dispatch stores. Stores go to the wave's slot.
MemoryFields address_scalar(Draft& draft, const Access& access) {
  Choices& choices = draft.choices;
  CodeWriter& code = draft.code;
  MemoryFields fields{.base = place::work_address};
  // The scalar offset of s_scratch counts in units of 64 bytes, so a slot's address goes into its base.
  const bool scaled = is_named(access.row, "s_scratch_*");
  if (access.writes) {
    draft.registers.discard_scc();
    code.add(s_mul_i32, place::scalar_offset, {draft.plan.group_id(), number(draft.plan.launch.waves_per_group())});
    code.add(s_add_u32, place::scalar_offset, {place::scalar_offset, place::wave_index});
    code.add(s_lshl_b32, place::scalar_offset, {place::scalar_offset, number(slot_shift)});
    fields.offset = work::wave_slots + within_slot(choices, access);
    if (scaled) {
      code.add(s_add_u32, place::descriptor, {place::work_address, place::scalar_offset});
      code.add(s_addc_u32, place::descriptor + 1, {place::work_address + 1, number(0)});
      fields.base = place::descriptor;
    } else {
      fields.soffset = place::scalar_offset;
    }
  } else {
    fields.offset = choices.one_in(2) ? 0 : part_of(choices, work::table_bytes / 4, 4);
    if (!choices.one_in(3)) {
      const Operand value = draft.registers.read_scalar(OperandType::B32);
      draft.registers.discard_scc();
      code.add(s_and_b32, place::scalar_offset, {value, number(scaled ? 7 : work::table_bytes / 2 - 4)});
      fields.soffset = place::scalar_offset;
    }
  }
  if (is_named(access.row, "s_buffer_*")) {
    const std::uint32_t size = access.writes ? work::thread_slots : work::table_bytes;
    const bool is_short = choices.one_in(3) && draft.plan.allowed.buffer_bounds;
    Descriptor descriptor{.records = is_short ? slot_bytes * choices.below(size / slot_bytes) : size};
    if (choices.one_in(4) && draft.plan.allowed.structured_buffers) {
      descriptor.stride = slot_bytes;
      descriptor.records /= slot_bytes;
    }
    fields.base = set_descriptor(draft, descriptor);
  }
  return fields;
}

}  // namespace lockstep::fuzz
