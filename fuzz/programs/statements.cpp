#include "fuzz/programs/statements.hpp"

#include <bit>

#include "fuzz/programs/alu_operands.hpp"
#include "fuzz/programs/memory_statements.hpp"
#include "fuzz/programs/opcode_families.hpp"
#include "fuzz/programs/values.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Extension;
using rdna::Format;
using rdna::Instruction;
using rdna::OpcodeInfo;
using rdna::Operand;
using rdna::OperandType;
using enum rdna::Opcode;
namespace operand = rdna::operand;

void add_vector(Draft& draft, const OpcodeInfo& row) {
  Registers& registers = draft.registers;
  const Extension extension = choose_extension(draft, row);
  Instruction instruction = vector_instruction(draft, row, extension);
  if (row.result != OperandType::None) {
    instruction.dst = registers.choose_vector(row.result);
    if (has(row, rdna::ReadsDst)) registers.note_read(instruction.dst, row.result);
    registers.overwrite(instruction.dst, row.result);
  }
  if (has(row, rdna::WritesExec)) {
    instruction.sdst = operand::exec_lo;
  } else if (has(row, rdna::WritesMask)) {
    const bool any_mask = extension == Extension::None || (extension == Extension::Sdwa && row.format == Format::Vopc);
    instruction.sdst = any_mask ? registers.choose_mask() : operand::vcc_lo;
    registers.overwrite(instruction.sdst, OperandType::Mask);
  }
  draft.code.add(instruction);
}

void add_scalar(Draft& draft, const OpcodeInfo& row) {
  Registers& registers = draft.registers;
  Instruction instruction = scalar_instruction(draft, row);
  if (row.result != OperandType::None) {
    instruction.dst = registers.new_scalar(row.result);
  } else if (has(row, rdna::ReadsDst)) {
    instruction.dst = registers.choose_scalar(OperandType::B32);
  }
  if (has(row, rdna::ReadsScc)) registers.note_read(operand::scc, OperandType::B32);
  if (has(row, rdna::WritesScc)) registers.overwrite_scc();
  draft.code.add(instruction);
}

void add_alu(Draft& draft, const OpcodeInfo& row) {
  row.format < Format::Vop1 ? add_scalar(draft, row) : add_vector(draft, row);
}

// The new EXEC becomes data. No vector instruction runs under it, since it may have lanes that have no thread.
void add_exec_write(Draft& draft, const OpcodeInfo& row) {
  const rdna::Opcode move = draft.for_masks(s_mov_b32);
  const Operand copy = draft.registers.new_mask();
  draft.code.add(move, place::scalar_temp, {operand::exec_lo});
  add_alu(draft, row);
  draft.code.add(move, copy, {operand::exec_lo});
  draft.code.add(move, operand::exec_lo, {place::scalar_temp});
}

// Lane accesses ignore EXEC, so a read must name a lane that even the last wave has.
Source choose_lane(Draft& draft) {
  if (draft.plan.whole_waves() && draft.choices.one_in(2) && draft.plan.allowed.lane_selects) {
    return draft.registers.read_scalar(OperandType::B32);
  }
  const Launch& launch = draft.plan.launch;
  return Source::integer(draft.choices.below((launch.threads[0] - 1) % launch.wave_size + 1));
}

void add_lane_read(Draft& draft, const OpcodeInfo& row) {
  const Operand source = draft.registers.read_vector(OperandType::B32);
  const Source lane = choose_lane(draft);
  draft.code.add(row.opcode, draft.registers.new_scalar(), {source, lane});
}

void add_lane_write(Draft& draft) {
  bool literal_is_free = true;
  const Source value = scalar_or_constant(draft, OperandType::B32, literal_is_free);
  const Source lane = choose_lane(draft);
  draft.code.add(v_writelane_b32, draft.registers.new_vector(), {value, lane});
}

void add_lane_permutation(Draft& draft, const OpcodeInfo& row) {
  bool literal_is_free = true;
  Sources sources{draft.registers.read_vector(OperandType::B32)};
  for (const unsigned i : {1, 2}) sources[i] = scalar_or_constant(draft, OperandType::B32, literal_is_free);
  Instruction instruction = make_instruction(row.opcode, draft.registers.new_vector(), sources);
  constexpr std::uint8_t fetch_inactive = 1;
  constexpr std::uint8_t bound_control = 2;
  if (draft.plan.whole_waves() && draft.choices.one_in(2)) instruction.op_sel |= fetch_inactive;
  if (draft.choices.one_in(2)) instruction.op_sel |= bound_control;
  draft.code.add(instruction);
}

std::uint32_t swizzle_pattern(Choices& choices) {
  if (choices.one_in(8)) return choices.pick({0U, 0x7fffU, 0x8000U, 0x80ffU, 0xc000U, 0xe000U});  // where kinds meet
  if (choices.one_in(2)) return 0x8000 | choices.below(0x100);                                    // within each quad
  if (!choices.one_in(6)) return choices.below(0x8000);                                           // and, or, xor
  return choices.one_in(2) ? 0xc000 | choices.below(0x800) : 0xe000 | choices.below(0x20);        // rotation, FFT
}

// These give zero for a lane that is off.
void add_lane_shuffle(Draft& draft, const OpcodeInfo& row) {
  rdna::MemoryFields fields{.address = draft.registers.read_vector(OperandType::B32)};
  if (row.opcode == ds_swizzle_b32) {
    fields.offset = swizzle_pattern(draft.choices);
  } else {
    fields.data = draft.registers.read_vector(OperandType::B32);
    if (draft.choices.one_in(3)) fields.offset = 4 * draft.choices.below(80);
  }
  draft.code.add_memory(row.opcode, draft.registers.new_vector(), fields);
  draft.code.wait_for_memory();
}

// M0 moves each operand by at most three registers, which keeps it among those that hold data.
void add_relative_move(Draft& draft, const OpcodeInfo& row) {
  constexpr unsigned reach = 4;
  const bool wide = is_wide(row.result);
  const std::uint32_t one_index = wide ? 2 : reach - 1;
  const std::uint32_t indices = is_named(row, "*_2_b32 v_swaprel_b32") ? one_index << 16 | one_index : one_index;
  if (draft.choices.one_in(4)) {
    draft.code.add(s_mov_b32, operand::m0, {Source::integer(draft.choices.word() & indices)});
  } else {
    const Operand value = draft.registers.read_scalar(OperandType::B32);
    draft.registers.discard_scc();
    draft.code.add(s_and_b32, operand::m0, {value, Source::integer(indices)});
  }
  const Operand file = row.format == Format::Sop1 ? place::scalars : place::vectors;
  const auto choose = [&] { return nth(file, wide ? 2 * draft.choices.below(2) : draft.choices.below(3)); };
  const Operand source = choose();
  const Operand destination = choose();
  const auto overwrite = [&](Operand first) { draft.registers.overwrite(first, OperandType::B128); };
  overwrite(destination);
  if (row.opcode == v_swaprel_b32) overwrite(source);
  draft.code.add(row.opcode, destination, {source});
}

void add_swap(Draft& draft) {
  const Operand first = draft.registers.new_vector();
  draft.code.add(v_swap_b32, draft.registers.new_vector(), {first});
}

// A field of MODE's first ten bits, which hold the float mode.
void add_mode_read(Draft& draft) {
  const std::uint32_t offset = draft.choices.below(10);
  const std::uint32_t size = draft.choices.between(1, 10 - offset);
  draft.code.add_immediate(s_getreg_b32, mode_field(offset, size), draft.registers.new_scalar());
}

// Waits, hints, cache controls, and what belongs to other stages or to the trap handler.
void add_bare(Draft& draft, const OpcodeInfo& row) {
  const bool scalar = row.format < Format::Vop1;
  const Operand data = scalar ? place::scalars : place::vectors;
  Instruction instruction = make_instruction(row.opcode, data, {place::scalars, place::inputs, place::inputs});
  if (row.format == Format::Sopk) instruction.dst = operand::null;
  if (row.opcode == v_interp_mov_f32) instruction.src[1] = 0;
  if (is_named(row, "s_atc_* s_dcache_discard*")) instruction.memory.base = place::input_descriptor;
  draft.code.add(instruction);
}

bool is_bare(const OpcodeInfo& row) {
  const bool is_alu = row.format <= Format::Vop3p && row.format != Format::Sopp && row.format != Format::Smem;
  if (!is_alu || is_named(row, "v_interp_*")) return true;
  return row.result == OperandType::None && !has(row, rdna::WritesScc) && !has(row, rdna::WritesMask);
}

void write_opcode(Draft& draft, const OpcodeInfo& row) {
  if (is_memory_access(row)) return add_memory_access(draft, row);
  if (has(row, rdna::WritesExec)) return add_exec_write(draft, row);
  if (has(row, rdna::ScalarDst)) return add_lane_read(draft, row);
  if (has(row, rdna::ReadsM0) && is_named(row, "*rel*_b32 *rel*_b64")) return add_relative_move(draft, row);
  switch (row.opcode) {
    case v_writelane_b32: return add_lane_write(draft);
    case v_permlane16_b32:
    case v_permlanex16_b32: return add_lane_permutation(draft, row);
    case ds_swizzle_b32:
    case ds_permute_b32:
    case ds_bpermute_b32: return add_lane_shuffle(draft, row);
    case v_swap_b32: return add_swap(draft);
    case s_getreg_b32: return add_mode_read(draft);
    default: return is_bare(row) ? add_bare(draft, row) : add_alu(draft, row);
  }
}

bool try_opcode(Draft& draft, const OpcodeInfo& row, unsigned tries) {
  while (tries-- > 0) {
    if (draft.attempt([&] { write_opcode(draft, row); }, row.opcode)) return true;
  }
  return false;
}

}  // namespace

void add_opcode(Draft& draft, const OpcodeInfo& row) {
  if (!try_opcode(draft, row, 64)) write_opcode(draft, row);
}

void add_any(Draft& draft) {
  for (unsigned draws = 4; draws > 0; --draws) {
    const std::vector<rdna::Opcode>& family = draft.choices.pick(draft.plan.families);
    if (try_opcode(draft, rdna::info(draft.choices.pick(family)), 16)) return;
  }
}

std::uint32_t narrow_mode_field(Choices& choices) {
  const std::uint32_t size = choices.between(1, 2);
  return mode_field(choices.below(11 - size), size);
}

void add_mode_from_data(Draft& draft) {
  const std::uint32_t field = narrow_mode_field(draft.choices);
  draft.code.add_immediate(s_setreg_b32, field, draft.registers.read_scalar(OperandType::B32));
}

void add_mask_logic(Draft& draft) {
  Choices& choices = draft.choices;
  Registers& registers = draft.registers;
  const bool as_data = draft.plan.masks_as_data;
  const rdna::Opcode opcode =
      draft.for_masks(choices.pick({s_and_b32, s_or_b32, s_xor_b32, s_andn2_b32, s_orn2_b32, s_xnor_b32}));
  const Operand first = registers.read_mask();
  Operand second = choices.one_in(4) ? operand::exec_lo : registers.read_mask();
  if (as_data && choices.one_in(2)) second = registers.read_scalar(rdna::info(opcode).result);
  const Operand mask = registers.new_mask();
  as_data&& draft.plan.allowed.scc_of_masks ? registers.overwrite_scc() : registers.discard_scc();
  draft.code.add(opcode, mask, {first, second});
  registers.redefine_scc();
}

// As compilers do when SGPRs run out.
void add_mask_spill(Draft& draft) {
  constexpr unsigned first_free_lane = 8;  // return addresses have those below
  const unsigned words = draft.plan.launch.wave_size / 32;
  const unsigned lane = first_free_lane + draft.choices.below(draft.plan.launch.wave_size - first_free_lane - 1);
  const Operand saved = draft.registers.read_mask();
  for (unsigned i = 0; i < words; ++i) {
    draft.code.add(v_writelane_b32, place::spills, {nth(saved, i), Source::integer(lane + i)});
  }
  add_any(draft);
  const Operand restored = draft.registers.new_mask();
  for (unsigned i = 0; i < words; ++i) {
    draft.code.add(v_readlane_b32, nth(restored, i), {place::spills, Source::integer(lane + i)});
  }
}

// Compilers find a lane's number with a constant mask.
void add_lane_count(Draft& draft) {
  const Operand mask = draft.choices.one_in(2) ? operand::exec_lo : draft.registers.read_mask();
  const Operand count = draft.registers.new_vector();
  const auto half = [&](unsigned index) -> Source {
    if (!draft.choices.one_in(3)) return nth(mask, index);
    return Source::integer(draft.choices.one_in(2) ? -1 : std::int64_t{draft.choices.below(81)} - 16);
  };
  draft.code.add(v_mbcnt_lo_u32_b32, count, {half(0), Source::integer(0)});
  if (draft.plan.launch.wave_size == 64) draft.code.add(v_mbcnt_hi_u32_b32, count, {half(1), count});
}

// Each thread writes its own word and reads that of a thread further on. The second barrier guards what comes next.
// A lone wave's accesses are in order without either.
void add_lds_exchange(Draft& draft) {
  constexpr Operand address = place::temp;
  constexpr Operand wrapped = place::temp + 1;
  CodeWriter& code = draft.code;
  const std::uint32_t threads = draft.plan.launch.threads[0];
  const std::uint32_t stride = draft.plan.lds_slots ? work::slot_bytes : 4;
  const Operand source = draft.registers.read_vector(OperandType::B32);
  const Operand result = draft.registers.new_vector();
  const std::uint32_t distance = stride * draft.choices.below(threads);
  const bool with_barriers = threads > draft.plan.launch.wave_size || draft.choices.one_in(4);
  code.add(v_lshlrev_b32, address, {Source::integer(std::countr_zero(stride)), place::thread_id});
  code.add_memory(ds_write_b32, 0, {.address = address, .data = source, .offset = draft.plan.lds_start});
  code.wait_for_memory();
  if (with_barriers) code.add(s_barrier);
  code.add(v_add_nc_u32, address, {Source::integer(distance), address});
  code.add(v_subrev_nc_u32, wrapped, {Source::integer(std::int64_t{stride} * threads), address});
  code.add(v_min_u32, address, {address, wrapped});
  code.add_memory(ds_read_b32, result, {.address = address, .offset = draft.plan.lds_start});
  code.wait_for_memory();
  if (with_barriers) code.add(s_barrier);
}

Instruction vector_condition(Draft& draft) {
  Choices& choices = draft.choices;
  if (choices.one_in(2)) {
    const Registers::State before = draft.registers.state();
    const Instruction compare = vector_instruction(draft, rdna::info(choices.pick(vector_conditions())));
    if (draft.plan.allowed.admits(compare)) return compare;
    draft.registers.restore(before);
  }
  const Operand value = draft.registers.read_vector(OperandType::B32);
  const Source bits = Source::integer(choices.pick({1, 2, 3, 12, 31}));
  draft.code.add(v_and_b32, place::temp, {bits, value});
  return make_instruction(choices.pick({v_cmp_ne_u32, v_cmp_eq_u32}), 0, {Source::integer(0), place::temp});
}

void add_scalar_condition(Draft& draft) {
  rdna::Opcode compare = draft.choices.pick(scalar_conditions());
  for (unsigned draws = 16; draws > 0 && !draft.plan.allowed.has(compare); --draws) {
    compare = draft.choices.pick(scalar_conditions());
  }
  add_scalar(draft, rdna::info(compare));
  draft.registers.note_read(operand::scc, OperandType::B32);
}

}  // namespace lockstep::fuzz
