#include "fuzz/programs/computations.hpp"

#include <algorithm>
#include <string>

#include "fuzz/programs/opcode_families.hpp"
#include "fuzz/programs/values.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Format;
using rdna::Instruction;
using rdna::OpcodeInfo;
using rdna::Operand;
using rdna::OperandType;
using enum rdna::Opcode;
namespace operand = rdna::operand;

constexpr Operand first_inline_float = 240;
constexpr unsigned inline_float_count = 9;

bool has(const OpcodeInfo& row, rdna::Effect effect) { return (row.effects & effect) != 0; }

bool is_wide(OperandType type) { return rdna::register_count(type, 32) > 1; }

// v_madmk and v_madak, and their fused kin, have one encoding only: one source is a literal and the other a VGPR.
std::optional<unsigned> fixed_literal_source(const OpcodeInfo& row) {
  if (row.mnemonic.find("mk_f") != std::string_view::npos) return 1;
  if (row.mnemonic.find("ak_f") != std::string_view::npos) return 2;
  return std::nullopt;
}

// How many SGPRs and literals a vector instruction may read, besides a lane mask.
unsigned scalar_read_limit(const OpcodeInfo& row) {
  const bool is_wide_shift = is_wide(row.result) && row.mnemonic.find("rev_") != std::string_view::npos;
  return is_wide_shift || row.sources[2] == OperandType::Mask || fixed_literal_source(row) ? 1 : 2;
}

bool saturates(rdna::Opcode opcode) {
  constexpr rdna::Opcode list[] = {v_add_nc_u32, v_sub_nc_u32, v_subrev_nc_u32, v_add_nc_i32, v_sub_nc_i32};
  return std::ranges::count(list, opcode) > 0;
}

}  // namespace

rdna::Opcode Computations::for_masks(rdna::Opcode b32_form) const {
  if (plan_.launch.wave_size == 32) return b32_form;
  const std::string_view mnemonic = rdna::info(b32_form).mnemonic;
  return rdna::find_opcode(std::string(mnemonic.substr(0, mnemonic.size() - 2)) + "64").value();
}

void Computations::add_any() {
  const std::vector<rdna::Opcode>& family = *choices_.pick(plan_.families);
  const OpcodeInfo& row = rdna::info(choices_.pick(family));
  row.format < Format::Vop1 ? add_scalar(row) : add_vector(row);
}

Source Computations::literal(OperandType type) {
  const std::uint32_t bits = choices_.one_in(2) ? edge_value(choices_, type) : ordinary_value(choices_, type);
  return Source::literal(type == OperandType::F16 ? bits & 0xffff : bits);
}

// A 64-bit integer gets no literal, because the manual leaves open how it is widened.
Source Computations::scalar_or_constant(OperandType type, bool& literal_is_free) {
  if (!choices_.one_in(2)) return registers_.read_scalar(type);
  if (literal_is_free && (is_float(type) || !is_wide(type)) && choices_.one_in(2)) {
    literal_is_free = false;
    // Assembly text cannot give a literal that has an inline form, and a finding should be readable.
    const Source constant = literal(type);
    return is_wide(type) ? constant : Source::integer(static_cast<std::int32_t>(constant.literal_bits));
  }
  const bool as_float = is_float(type) ? !choices_.one_in(5) : type == OperandType::B32 && choices_.one_in(10);
  if (as_float) return static_cast<Operand>(first_inline_float + choices_.below(inline_float_count));
  if (choices_.one_in(2)) return Source::integer(choices_.pick({0, 1, -1, 31, 32, 64}));
  return Source::integer(std::int64_t{choices_.below(81)} - 16);
}

Instruction Computations::vector_instruction(const OpcodeInfo& row) {
  const std::optional<unsigned> fixed_literal = fixed_literal_source(row);
  unsigned scalar_reads_left = scalar_read_limit(row);
  bool literal_is_free = !fixed_literal;
  Sources sources;
  for (unsigned i = 0; i < sources.size() && row.sources[i] != OperandType::None; ++i) {
    const OperandType type = row.sources[i];
    if (type == OperandType::Mask) {
      sources[i] = registers_.read_mask();
    } else if (fixed_literal == i) {
      sources[i] = literal(type);
    } else if (scalar_reads_left > 0 && (i == 0 || !fixed_literal) && choices_.one_in(4)) {
      --scalar_reads_left;
      sources[i] = scalar_or_constant(type, literal_is_free);
    } else {
      sources[i] = registers_.read_vector(type);
    }
  }
  Instruction instruction = make_instruction(row.opcode, 0, sources);
  if (plan_.modifiers && !fixed_literal) choose_modifiers(row, instruction);
  return instruction;
}

void Computations::choose_modifiers(const OpcodeInfo& row, Instruction& instruction) {
  for (unsigned i = 0; i < row.sources.size(); ++i) {
    if (!is_float(row.sources[i])) continue;
    if (choices_.one_in(5)) instruction.neg |= 1U << i;
    if (choices_.one_in(6)) instruction.abs |= 1U << i;
  }
  if (is_float(row.result) || saturates(row.opcode)) instruction.clamp = choices_.one_in(6);
  if (is_float(row.result) && choices_.one_in(6)) instruction.omod = static_cast<std::uint8_t>(choices_.between(1, 3));
}

void Computations::add_vector(const OpcodeInfo& row) {
  Instruction instruction = vector_instruction(row);
  if (row.result != OperandType::None) {
    instruction.dst = registers_.choose_vector(row.result);
    if (has(row, rdna::ReadsDst)) registers_.note_read(instruction.dst, row.result);
    registers_.overwrite(instruction.dst, row.result);
  }
  if (has(row, rdna::WritesMask)) {
    instruction.sdst = registers_.choose_mask();
    registers_.overwrite(instruction.sdst, OperandType::Mask);
  }
  code_.add(instruction);
}

void Computations::add_scalar(const OpcodeInfo& row) {
  bool literal_is_free = true;
  Sources sources;
  for (unsigned i = 0; i < sources.size() && row.sources[i] != OperandType::None; ++i) {
    const OperandType type = row.sources[i];
    sources[i] = i > 0 || choices_.one_in(3) ? scalar_or_constant(type, literal_is_free) : registers_.read_scalar(type);
  }
  Instruction instruction = make_instruction(row.opcode, 0, sources);
  if (row.format == Format::Sopk)
    instruction.simm16 = static_cast<std::uint16_t>(literal(OperandType::B32).literal_bits);
  if (row.result != OperandType::None) {
    instruction.dst = registers_.choose_scalar(row.result);
    registers_.overwrite(instruction.dst, row.result);
  } else if (has(row, rdna::ReadsDst)) {
    instruction.dst = registers_.read_scalar(OperandType::B32);
  }
  if (has(row, rdna::ReadsScc)) registers_.note_read(operand::scc, OperandType::B32);
  if (has(row, rdna::WritesScc)) registers_.overwrite_scc();
  code_.add(instruction);
}

void Computations::add_mask_logic() {
  const rdna::Opcode opcode = choices_.pick({s_and_b32, s_or_b32, s_xor_b32, s_andn2_b32, s_orn2_b32, s_xnor_b32});
  const Operand first = registers_.read_mask();
  Operand second = choices_.one_in(4) ? operand::exec_lo : registers_.read_mask();
  if (plan_.masks_as_data && choices_.one_in(2)) second = registers_.read_scalar(rdna::info(for_masks(opcode)).result);
  const Operand mask = registers_.choose_mask();
  registers_.overwrite(mask, OperandType::Mask);
  plan_.masks_as_data ? registers_.overwrite_scc() : registers_.discard_scc();
  code_.add(for_masks(opcode), mask, {first, second});
}

Instruction Computations::vector_condition() {
  if (choices_.one_in(2)) return vector_instruction(rdna::info(choices_.pick(vector_conditions())));
  const Operand value = registers_.read_vector(OperandType::B32);
  const Source bits = Source::integer(choices_.pick({1, 2, 3, 12, 31}));
  code_.add(v_and_b32, place::scratch, {bits, value});
  return make_instruction(choices_.pick({v_cmp_ne_u32, v_cmp_eq_u32}), 0, {Source::integer(0), place::scratch});
}

void Computations::add_scalar_condition() {
  add_scalar(rdna::info(choices_.pick(scalar_conditions())));
  registers_.note_read(operand::scc, OperandType::B32);
}

Operand Computations::new_vector() {
  const Operand vector = registers_.choose_vector(OperandType::B32);
  registers_.overwrite(vector, OperandType::B32);
  return vector;
}

void Computations::add_cross_lane() {
  const std::uint32_t kind = choices_.below(5);
  if (kind == 4) return add_lane_count();
  const Operand source = registers_.read_vector(OperandType::B32);
  kind < 2 ? add_lane_read(source) : add_lane_shuffle(source);
}

// v_readlane ignores EXEC, so it must name a lane that even the last wave has.
void Computations::add_lane_read(Operand source) {
  const std::uint32_t lanes = (plan_.launch.threads[0] - 1) % plan_.launch.wave_size + 1;
  Source lane = Source::integer(choices_.below(lanes));
  if (lanes == plan_.launch.wave_size && choices_.one_in(2)) lane = registers_.read_scalar(OperandType::B32);
  const Operand scalar = registers_.choose_scalar(OperandType::B32);
  registers_.overwrite(scalar, OperandType::B32);
  code_.add(choices_.pick({v_readfirstlane_b32, v_readlane_b32}), scalar, {source, lane});
}

// These give zero for a lane that is off.
void Computations::add_lane_shuffle(Operand source) {
  if (choices_.one_in(2)) {
    const std::uint32_t pattern = choices_.one_in(2) ? 0x8000 | choices_.below(0x100) : choices_.below(0x8000);
    code_.add_memory(ds_swizzle_b32, new_vector(), {.address = source, .offset = pattern});
  } else {
    const Operand address = registers_.read_vector(OperandType::B32);
    code_.add_memory(ds_bpermute_b32, new_vector(), {.address = address, .data = source});
  }
  code_.wait_for_memory();
}

void Computations::add_lane_count() {
  const Operand mask = choices_.one_in(2) ? operand::exec_lo : registers_.read_mask();
  const Operand count = new_vector();
  code_.add(v_mbcnt_lo_u32_b32, count, {mask, Source::integer(0)});
  if (plan_.launch.wave_size == 64) code_.add(v_mbcnt_hi_u32_b32, count, {static_cast<Operand>(mask + 1), count});
}

// Each thread writes its own word and reads that of a thread further on. The second barrier guards the next exchange.
void Computations::add_lds_exchange() {
  constexpr Operand address = place::scratch;
  constexpr Operand wrapped = place::scratch + 1;
  const Operand source = registers_.read_vector(OperandType::B32);
  const Operand result = new_vector();
  const std::uint32_t distance = 4 * choices_.below(plan_.launch.threads[0]);
  code_.add(v_lshlrev_b32, address, {Source::integer(2), place::thread_id});
  code_.add_memory(ds_write_b32, 0, {.address = address, .data = source});
  code_.wait_for_memory();
  code_.add(s_barrier);
  code_.add(v_add_nc_u32, address, {Source::integer(distance), address});
  code_.add(v_subrev_nc_u32, wrapped, {Source::integer(plan_.launch.lds_bytes), address});
  code_.add(v_min_u32, address, {address, wrapped});
  code_.add_memory(ds_read_b32, result, {.address = address});
  code_.wait_for_memory();
  code_.add(s_barrier);
}

}  // namespace lockstep::fuzz
