#include "fuzz/programs/alu_operands.hpp"

#include <optional>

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
namespace operand = rdna::operand;

constexpr Operand first_inline_float = 240;
constexpr unsigned inline_float_count = 9;

bool is_register(Operand source) { return source < operand::zero || source >= operand::first_vgpr; }
bool is_dpp(Extension extension) { return extension == Extension::Dpp16 || extension == Extension::Dpp8; }

// v_madmk and v_madak, and their fused kin, have one encoding only: one source is a literal and the other a VGPR.
std::optional<unsigned> fixed_literal_source(const OpcodeInfo& row) {
  if (is_named(row, "v_*mk_f*")) return 1;
  if (is_named(row, "v_*ak_f*")) return 2;
  return std::nullopt;
}

bool has_one_encoding(const OpcodeInfo& row) { return is_named(row, "v_*mk_f* v_*ak_f* v_pk_fmac_f16"); }

// How many SGPRs and literals a vector instruction may read, besides a lane mask.
unsigned scalar_read_limit(const OpcodeInfo& row) {
  const bool reads_mask = row.sources[2] == OperandType::Mask || has(row, rdna::ReadsVcc);
  return reads_mask || is_named(row, "v_*rev_*64") || fixed_literal_source(row) ? 1 : 2;
}

bool saturates(const OpcodeInfo& row) {
  return is_named(row,
                  "v_*_nc_* v_*_co_* v_mad_u* v_mad_i* v_mul_i32_i24 v_mul_u32_u24 v_*sad_* v_pk_add_* v_pk_sub_* "
                  "v_pk_mad_*");
}

Source literal(Choices& choices, OperandType type) {
  const OperandType element = element_of(type);
  const std::uint32_t bits = choices.one_in(2) ? edge_value(choices, element) : ordinary_value(choices, element);
  return Source::literal(is_16_bit(type) ? bits & 0xffff : bits);
}

std::uint8_t some_bits(Choices& choices, unsigned allowed, std::uint32_t odds) {
  unsigned bits = 0;
  for (unsigned bit = 1; bit <= allowed; bit <<= 1) {
    if ((allowed & bit) != 0 && choices.one_in(odds)) bits |= bit;
  }
  return static_cast<std::uint8_t>(bits);
}

unsigned float_sources(const OpcodeInfo& row) {
  unsigned bits = 0;
  for (unsigned i = 0; i < row.sources.size(); ++i) bits |= is_float(element_of(row.sources[i])) ? 1U << i : 0;
  return bits;
}

// The manual does not say what the upper half of a constant holds, so only registers are picked from.
void choose_halves(Choices& choices, const OpcodeInfo& row, Instruction& instruction) {
  unsigned allowed = is_16_bit(row.result) ? 8 : 0;
  for (unsigned i = 0; i < row.sources.size(); ++i) {
    if (is_16_bit(row.sources[i]) && is_register(instruction.src[i])) allowed |= 1U << i;
  }
  instruction.op_sel = some_bits(choices, allowed, 3);
}

void choose_modifiers(Choices& choices, const OpcodeInfo& row, Instruction& instruction) {
  if (instruction.extension == Extension::Dpp8) return;
  instruction.neg = some_bits(choices, float_sources(row), 5);
  // The mask destination of v_div_scale takes the bits of abs.
  if (row.format == Format::Vopc || !has(row, rdna::WritesMask)) {
    instruction.abs = some_bits(choices, float_sources(row), 6);
  }
  if (instruction.extension == Extension::Dpp16) return;
  if (is_float(element_of(row.result))) instruction.clamp = choices.one_in(6);
  if (saturates(row)) instruction.clamp = choices.one_in(3);
  if (is_float(row.result) && choices.one_in(6)) instruction.omod = static_cast<std::uint8_t>(choices.between(1, 3));
  if (row.format == Format::Vop3) choose_halves(choices, row, instruction);
}

void choose_packed_modifiers(Draft& draft, const OpcodeInfo& row, Instruction& instruction) {
  Choices& choices = draft.choices;
  const bool mixed = is_named(row, "v_fma_mix*");
  unsigned selectable = (1U << source_count(row)) - 1;
  for (unsigned i = 0; i < 3 && mixed; ++i) {
    if (!is_register(instruction.src[i])) selectable &= ~(1U << i);
  }
  instruction.op_sel_hi = mixed ? some_bits(choices, selectable, 2) : 7;
  if (!draft.plan.modifiers) return;
  instruction.op_sel = some_bits(choices, mixed ? instruction.op_sel_hi : selectable, 3);
  if (!mixed) instruction.op_sel_hi ^= some_bits(choices, selectable, 3);
  instruction.neg = some_bits(choices, float_sources(row), 5);
  instruction.neg_hi = some_bits(choices, float_sources(row), 5);
  if (float_sources(row) != 0 || saturates(row)) instruction.clamp = choices.one_in(4);
}

std::uint8_t sdwa_part(Choices& choices, OperandType type) {
  if (type == OperandType::F32 && !choices.one_in(4)) return 6;
  if (type == OperandType::F16 && !choices.one_in(4)) return static_cast<std::uint8_t>(choices.between(4, 6));
  return static_cast<std::uint8_t>(6 - choices.below(7));
}

void choose_sdwa(Choices& choices, const OpcodeInfo& row, Instruction& instruction) {
  rdna::SdwaFields& sdwa = instruction.sdwa;
  for (unsigned i = 0; i < 2 && i < source_count(row); ++i) {
    if (is_register(instruction.src[i])) sdwa.src_sel[i] = sdwa_part(choices, row.sources[i]);
    sdwa.sext[i] = !is_float(row.sources[i]) && choices.one_in(3);
  }
  if (row.format == Format::Vopc) return;
  sdwa.dst_sel = sdwa_part(choices, row.result);
  sdwa.dst_unused = static_cast<std::uint8_t>(choices.below(3));
}

std::uint32_t dpp16_control(Choices& choices) {
  switch (choices.below(5)) {
    case 0: return choices.below(0x100);           // within each quad
    case 1: return choices.between(0x140, 0x141);  // mirrors
    case 2: return choices.between(0x150, 0x16f);  // row_share and row_xmask
    default: {                                     // shifts and the rotation
      const std::uint32_t kind = choices.pick({0x100U, 0x110U, 0x120U});
      return kind + choices.between(1, 15);
    }
  }
}

void choose_dpp(Draft& draft, const OpcodeInfo& row, Instruction& instruction) {
  Choices& choices = draft.choices;
  rdna::DppFields& dpp = instruction.dpp;
  dpp.fetch_inactive = draft.plan.whole_waves() && choices.one_in(3);
  if (instruction.extension == Extension::Dpp8) {
    dpp.control = choices.below(1U << 24);
    return;
  }
  dpp.control = dpp16_control(choices);
  // The manual does not say what a lane that DPP turns off leaves in a lane mask.
  dpp.bound_ctrl = has(row, rdna::WritesMask) || choices.one_in(2);
  if (has(row, rdna::WritesMask) || !choices.one_in(3)) return;
  dpp.row_mask = static_cast<std::uint8_t>(choices.below(16));
  dpp.bank_mask = static_cast<std::uint8_t>(choices.below(16));
}

Sources vector_sources(Draft& draft, const OpcodeInfo& row, Extension extension) {
  const std::optional<unsigned> fixed_literal = fixed_literal_source(row);
  unsigned scalar_reads_left = is_dpp(extension) ? 0 : scalar_read_limit(row);
  bool literal_is_free = !fixed_literal && extension == Extension::None;
  Sources sources;
  for (unsigned i = 0; i < source_count(row); ++i) {
    const OperandType type = row.sources[i];
    const bool may_be_scalar = scalar_reads_left > 0 && (i == 0 || !has_one_encoding(row)) && type != OperandType::B128;
    if (type == OperandType::Mask) {
      sources[i] = extension == Extension::None ? draft.registers.read_mask() : operand::vcc_lo;
    } else if (fixed_literal == i) {
      sources[i] = literal(draft.choices, type);
    } else if (may_be_scalar && draft.choices.one_in(4)) {
      --scalar_reads_left;
      sources[i] = scalar_or_constant(draft, type, literal_is_free);
    } else {
      // The quad sums write while they still read.
      sources[i] = is_named(row, "v_*qsad_*") ? draft.registers.read_input(type) : draft.registers.read_vector(type);
    }
  }
  // It scales either the denominator or the numerator.
  if (is_named(row, "v_div_scale_*")) sources[0] = sources[draft.choices.between(1, 2)];
  return sources;
}

}  // namespace

// A 64-bit integer gets no literal, because the manual leaves open how it is widened.
Source scalar_or_constant(Draft& draft, OperandType type, bool& literal_is_free) {
  Choices& choices = draft.choices;
  if (draft.plan.masks_as_data && type == OperandType::B32 && choices.one_in(12) &&
      draft.plan.allowed.status_operands) {
    return choices.pick({operand::scc, operand::vccz, operand::execz, operand::null});
  }
  if (!choices.one_in(2)) return draft.registers.read_scalar(type);
  if (literal_is_free && (is_float(type) || !is_wide(type)) && choices.one_in(2)) {
    literal_is_free = false;
    // Assembly text cannot give a literal that has an inline form, and a finding should be readable.
    const Source constant = literal(choices, type);
    return is_wide(type) ? constant : Source::integer(static_cast<std::int32_t>(constant.literal_bits));
  }
  const bool takes_any_bits = type == OperandType::B32 || type == OperandType::B64;
  const bool as_float = is_float(element_of(type)) ? !choices.one_in(5) : takes_any_bits && choices.one_in(10);
  if (as_float) return nth(first_inline_float, choices.below(inline_float_count));
  if (choices.one_in(2)) return Source::integer(choices.pick({0, 1, -1, 31, 32, 64}));
  return Source::integer(std::int64_t{choices.below(81)} - 16);
}

Instruction scalar_instruction(Draft& draft, const OpcodeInfo& row) {
  bool literal_is_free = true;
  Sources sources;
  for (unsigned i = 0; i < source_count(row); ++i) {
    const OperandType type = row.sources[i];
    const bool any_kind = i > 0 || draft.choices.one_in(3);
    sources[i] = any_kind ? scalar_or_constant(draft, type, literal_is_free) : draft.registers.read_scalar(type);
  }
  Instruction instruction = make_instruction(row.opcode, 0, sources);
  if (row.format == Format::Sopk) {
    instruction.simm16 = static_cast<std::uint16_t>(literal(draft.choices, OperandType::B32).literal_bits);
  }
  return instruction;
}

Extension choose_extension(Draft& draft, const OpcodeInfo& row) {
  if (!(draft.plan.sdwa || draft.plan.dpp) || row.format > Format::Vopc) return Extension::None;
  if (is_wide(row.result) || is_wide(row.sources[0]) || has_one_encoding(row)) return Extension::None;
  if (draft.plan.sdwa && !has(row, rdna::ReadsDst) && draft.choices.one_in(3)) return Extension::Sdwa;
  if (!draft.plan.dpp || !draft.choices.one_in(3)) return Extension::None;
  return draft.choices.one_in(4) ? Extension::Dpp8 : Extension::Dpp16;
}

Instruction vector_instruction(Draft& draft, const OpcodeInfo& row, Extension extension) {
  Instruction instruction = make_instruction(row.opcode, 0, vector_sources(draft, row, extension));
  instruction.extension = extension;
  if (has_one_encoding(row)) return instruction;
  if (row.format == Format::Vop3p) {
    choose_packed_modifiers(draft, row, instruction);
    return instruction;
  }
  if (draft.plan.modifiers) choose_modifiers(draft.choices, row, instruction);
  if (extension == Extension::Sdwa) choose_sdwa(draft.choices, row, instruction);
  if (is_dpp(extension)) choose_dpp(draft, row, instruction);
  if (extension == Extension::None && draft.choices.one_in(8)) instruction.encoding = Format::Vop3;
  return instruction;
}

}  // namespace lockstep::fuzz
