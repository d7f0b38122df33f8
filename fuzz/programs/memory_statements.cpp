#include "fuzz/programs/memory_statements.hpp"

#include <algorithm>

#include "fuzz/programs/addresses.hpp"
#include "fuzz/programs/opcode_families.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Format;
using rdna::MemoryFields;
using rdna::OpcodeInfo;
using rdna::Operand;
using rdna::OperandType;
using enum rdna::Opcode;

unsigned words_of(OperandType type) { return rdna::register_count(type, 32); }

Access describe(Draft& draft, const OpcodeInfo& row) {
  const bool loads = is_named(row, "*load_* ds_read*");
  const bool atomic = !loads && !is_named(row, "*store_* ds_write*");
  const std::uint32_t bytes = access_bytes(row);
  Access access{row, bytes, std::min(bytes, 4U), !loads, atomic};
  if (atomic || is_named(row, "*_format_* *_src2_* ds_*2_b* ds_*2st64*")) {
    access.alignment = bytes;
  } else if (draft.plan.misaligned && row.format != Format::Smem && draft.choices.one_in(2)) {
    access.alignment = 1;
  }
  return access;
}

// Each kind has a cell of its own, where the order of the threads makes no difference.
std::optional<std::uint32_t> commuting_cell(const OpcodeInfo& row) {
  std::uint32_t cell = work::cells;
  for (const char* kind : {"*atomic_add*", "*atomic_sub*", "*atomic_smin*", "*atomic_umin*", "*atomic_smax*",
                           "*atomic_umax*", "*atomic_and*", "*atomic_or*", "*atomic_xor*"}) {
    if (is_named(row, kind)) return cell + (is_named(row, "*_x2") ? 8 : 0);
    cell += 16;
  }
  return std::nullopt;
}

MemoryFields address(Draft& draft, const Access& access) {
  switch (access.row.format) {
    case Format::Ds: return address_lds(draft, access);
    case Format::Flat: return address_flat(draft, access);
    case Format::Global: return address_global(draft, access);
    case Format::Scratch: return address_scratch(draft, access);
    default: return address_buffer(draft, access);
  }
}

rdna::Opcode plain_load(Format format, bool wide) {
  switch (format) {
    case Format::Ds: return wide ? ds_read_b64 : ds_read_b32;
    case Format::Flat: return wide ? flat_load_dwordx2 : flat_load_dword;
    case Format::Global: return wide ? global_load_dwordx2 : global_load_dword;
    default: return wide ? buffer_load_dwordx2 : buffer_load_dword;
  }
}

// Gives some lanes the value that is in memory as their operand. Chance alone would never let a compare succeed.
void match_memory(Draft& draft, const Access& access, MemoryFields fields, Operand operand) {
  const Operand mask = draft.registers.read_mask();
  fields.glc = false;
  draft.code.add_memory(plain_load(access.row.format, access.bytes == 8), place::wide_vectors, fields);
  draft.code.wait_for_memory();
  for (unsigned i = 0; i < access.bytes / 4; ++i) {
    draft.code.add(v_cndmask_b32, nth(operand, i), {nth(operand, i), nth(place::wide_vectors, i), mask});
  }
}

void add_vector_access(Draft& draft, const OpcodeInfo& row) {
  Choices& choices = draft.choices;
  Registers& registers = draft.registers;
  Access access = describe(draft, row);
  const bool is_lds = row.format == Format::Ds;
  const bool returns = access.atomic && !is_lds && choices.one_in(2);
  if (access.atomic && !is_lds && !returns && choices.one_in(2)) access.cell = commuting_cell(row);
  const bool matches = !access.cell && is_named(row, "*cmp* *_inc* *_dec* ds_wrap*") && !is_named(row, "*_src2_*");
  // A buffer atomic returns into its data, which must stay as it is without glc.
  const bool in_place = access.atomic && row.format == Format::Mubuf;

  Operand data = place::inputs;
  Operand data1 = place::inputs;
  if (row.sources[0] != OperandType::None) {
    data = matches || in_place ? registers.new_vector(row.sources[0]) : registers.read_vector(row.sources[0]);
  }
  if (row.sources[1] != OperandType::None) data1 = registers.read_vector(row.sources[1]);
  Operand destination = data;
  if (row.result != OperandType::None && !in_place) destination = registers.new_vector(row.result);
  if (!access.writes && words_of(row.result) > 1 && choices.one_in(2)) {
    access.address = nth(destination, choices.below(words_of(row.result) - 1));
  }

  MemoryFields fields = address(draft, access);
  if (matches) match_memory(draft, access, fields, nth(data, words_of(row.sources[0]) - access.bytes / 4));
  fields.data = data;
  fields.data1 = data1;
  if (!is_lds) {
    fields.glc = access.atomic ? returns : choices.one_in(6);
    fields.slc = choices.one_in(8);
  }
  draft.code.add_memory(row.opcode, destination, fields);
  draft.code.wait_for_memory();
}

void add_scalar_access(Draft& draft, const OpcodeInfo& row) {
  const Access access = describe(draft, row);
  const OperandType type = access.writes ? row.sources[0] : row.result;
  const bool is_data = words_of(type) <= 4;
  const Operand data = is_data ? draft.registers.new_scalar(type) : place::wide_scalars;
  MemoryFields fields = address_scalar(draft, access);
  fields.data = data;
  fields.glc = draft.choices.one_in(access.atomic ? 2 : 6);
  draft.code.add_memory(row.opcode, data, fields);
  if (access.writes) draft.code.add(s_dcache_wb);
  draft.code.wait_for_memory();
  for (unsigned i = 0; i < words_of(type) && !is_data; ++i) draft.registers.checksum(nth(data, i));
}

}  // namespace

std::uint32_t access_bytes(const OpcodeInfo& row) {
  if (is_named(row, "*_format_*")) return 16;  // the largest format
  if (is_named(row, "*byte* ds_*8 ds_*8_d16*") && row.opcode != ds_read_b128 && row.opcode != ds_write_b128) return 1;
  if (is_named(row, "*short* ds_*16 ds_*16_d16*")) return 2;
  if (row.format == Format::Ds) {
    if (is_named(row, "*32")) return 4;
    if (is_named(row, "*64")) return 8;
  }
  return 4 * words_of(row.result != OperandType::None ? row.result : row.sources[0]);
}

void add_memory_access(Draft& draft, const OpcodeInfo& row) {
  row.format == Format::Smem ? add_scalar_access(draft, row) : add_vector_access(draft, row);
}

}  // namespace lockstep::fuzz
