// Each encoding's layout is written once, as calls on a Wire. A reading wire fills the instruction from the bits and a
// writing wire does the reverse, so the decoder and the encoder cannot drift apart. Bit positions count across both
// words, as in the manual's chapter on microcode formats.
#include "recompiler/rdna/layout.hpp"

namespace lockstep::rdna::layout {
namespace {

using enum Format;
using operand::first_vgpr;

// Values of the first source that announce a second word.
constexpr Operand dpp8_marker = 233;
constexpr Operand dpp8_fetch_inactive_marker = 234;
constexpr Operand sdwa_marker = 249;
constexpr Operand dpp16_marker = 250;

class Wire {
 public:
  static Wire reading(std::uint64_t bits) { return {bits, false}; }
  static Wire writing(std::uint64_t header_bits) { return {header_bits, true}; }

  [[nodiscard]] bool is_writing() const { return writing_; }
  [[nodiscard]] std::uint64_t bits() const { return bits_; }
  [[nodiscard]] const char* misfit() const { return misfit_; }

  // The value is bias + step * the bits.
  template <class T>
  void field(const char* name, T& value, unsigned at, unsigned width, std::uint64_t bias = 0, unsigned step = 1) {
    if (!writing_) {
      value = static_cast<T>(bias + step * ((bits_ >> at) & ones(width)));
      return;
    }
    const std::uint64_t above_bias = std::uint64_t{value} - bias;
    if (above_bias % step != 0 || above_bias / step > ones(width)) misfit_ = name;
    bits_ |= ((above_bias / step) & ones(width)) << at;
  }

  void vgpr(const char* name, Operand& value, unsigned at) { field(name, value, at, 8, first_vgpr); }
  void flag(bool& value, unsigned at) { field("a flag", value, at, 1); }

  // Some bits of a modifier mask, from bit `first`.
  void modifier(std::uint8_t& mask, unsigned first, unsigned at, unsigned width = 1) {
    if (writing_) {
      bits_ |= ((mask >> first) & ones(width)) << at;
    } else {
      mask |= static_cast<std::uint8_t>(((bits_ >> at) & ones(width)) << first);
    }
  }

  // An operand that this form has no bits for.
  void implied(const char* name, Operand& value, Operand only) {
    if (writing_ && value != only) misfit_ = name;
    value = only;
  }

 private:
  Wire(std::uint64_t bits, bool writing) : bits_(bits), writing_(writing) {}

  std::uint64_t bits_;
  bool writing_;
  const char* misfit_ = nullptr;
};

constexpr const char* source_names[] = {"the first source", "the second source", "the third source"};

void scalar_layout(Wire& wire, const OpcodeInfo& row, Instruction& in) {
  if (has_result(row) || has_effect(row, ReadsDst)) wire.field("the destination", in.dst, 16, 7);
  if (row.format == Sopk || row.format == Sopp) wire.field("the immediate", in.simm16, 0, 16);
  for (unsigned i = 0; i < 2; ++i) {
    if (has_source(row, i)) wire.field(source_names[i], in.src[i], 8 * i, 8);
  }
}

void vector_destination(Wire& wire, const OpcodeInfo& row, Instruction& in, unsigned at) {
  if (has_result(row)) wire.field("the destination", in.dst, at, 8, has_effect(row, ScalarDst) ? 0 : first_vgpr);
}

void sdwa_source(Wire& wire, Instruction& in, unsigned i, unsigned register_at) {
  const unsigned at = 48 + 8 * i;
  bool scalar = in.src[i] < first_vgpr;
  wire.flag(scalar, at + 7);
  wire.field(source_names[i], in.src[i], register_at, 8, scalar ? 0 : first_vgpr);
  wire.field("a source selector", in.sdwa.src_sel[i], at, 3);
  wire.flag(in.sdwa.sext[i], at + 3);
  wire.modifier(in.neg, i, at + 4);
  wire.modifier(in.abs, i, at + 5);
}

void sdwa_layout(Wire& wire, const OpcodeInfo& row, Instruction& in) {
  sdwa_source(wire, in, 0, 32);
  if (has_source(row, 1)) sdwa_source(wire, in, 1, 9);
  if (row.format != Vopc) {
    wire.field("dst_sel", in.sdwa.dst_sel, 40, 3);
    wire.field("dst_unused", in.sdwa.dst_unused, 43, 2);
    wire.flag(in.clamp, 45);
    wire.field("omod", in.omod, 46, 2);
  }
}

void dpp16_layout(Wire& wire, const OpcodeInfo& row, Instruction& in) {
  wire.field("the DPP control", in.dpp.control, 40, 9);
  wire.flag(in.dpp.fetch_inactive, 50);
  wire.flag(in.dpp.bound_ctrl, 51);
  for (unsigned i = 0; i < 2 && has_source(row, i); ++i) {
    wire.modifier(in.neg, i, 52 + 2 * i);
    wire.modifier(in.abs, i, 53 + 2 * i);
  }
  wire.field("bank_mask", in.dpp.bank_mask, 56, 4);
  wire.field("row_mask", in.dpp.row_mask, 60, 4);
}

// The first source's field holds the source itself, or a marker that says which extension has it.
void first_source(Wire& wire, Instruction& in) {
  Operand value = in.src[0];
  if (in.extension == Extension::Sdwa) value = sdwa_marker;
  if (in.extension == Extension::Dpp16) value = dpp16_marker;
  if (in.extension == Extension::Dpp8) value = in.dpp.fetch_inactive ? dpp8_fetch_inactive_marker : dpp8_marker;
  wire.field(source_names[0], value, 0, 9);
  if (wire.is_writing()) return;
  switch (value) {
    case sdwa_marker: in.extension = Extension::Sdwa; break;
    case dpp16_marker: in.extension = Extension::Dpp16; break;
    case dpp8_marker:
    case dpp8_fetch_inactive_marker:
      in.extension = Extension::Dpp8;
      in.dpp.fetch_inactive = value == dpp8_fetch_inactive_marker;
      break;
    default: in.src[0] = value;
  }
}

void short_mask_destination(Wire& wire, const OpcodeInfo& row, Instruction& in) {
  if (row.format == Vopc && in.extension == Extension::Sdwa && !has_effect(row, WritesExec)) {
    bool named = in.sdst != operand::vcc_lo;
    wire.flag(named, 47);
    if (named) {
      wire.field("the mask destination", in.sdst, 40, 7);
      return;
    }
  }
  wire.implied("the mask destination", in.sdst, has_effect(row, WritesExec) ? operand::exec_lo : operand::vcc_lo);
}

void short_vector_layout(Wire& wire, const OpcodeInfo& row, Instruction& in) {
  vector_destination(wire, row, in, 17);
  if (has_source(row, 0)) first_source(wire, in);
  if (has_effect(row, WritesMask)) short_mask_destination(wire, row, in);
  if (row.sources[2] == OperandType::Mask) wire.implied(source_names[2], in.src[2], operand::vcc_lo);
  if (in.extension == Extension::Sdwa) {
    sdwa_layout(wire, row, in);
    return;
  }
  const auto constant = constant_source(row.opcode);
  if (constant) wire.implied(source_names[*constant], in.src[*constant], operand::literal);
  const unsigned second = constant == 1U ? 2 : 1;
  if (has_source(row, second)) wire.vgpr(source_names[second], in.src[second], 9);
  if (in.extension != Extension::None) wire.vgpr(source_names[0], in.src[0], 32);
  if (in.extension == Extension::Dpp16) dpp16_layout(wire, row, in);
  if (in.extension == Extension::Dpp8) wire.field("the lane selectors", in.dpp.control, 40, 24);
}

void long_vector_layout(Wire& wire, const OpcodeInfo& row, Instruction& in) {
  vector_destination(wire, row, in, 0);
  for (unsigned i = 0; i < 3 && has_source(row, i); ++i) wire.field(source_names[i], in.src[i], 32 + 9 * i, 9);
  wire.flag(in.clamp, 15);
  wire.modifier(in.neg, 0, 61, 3);
  if (row.format == Vop3p) {
    wire.modifier(in.neg_hi, 0, 8, 3);
    wire.modifier(in.op_sel, 0, 11, 3);
    wire.modifier(in.op_sel_hi, 0, 59, 2);
    wire.modifier(in.op_sel_hi, 2, 14);
    return;
  }
  wire.field("omod", in.omod, 59, 2);
  if (row.format != Vopc && has_effect(row, WritesMask)) {
    wire.field("the mask destination", in.sdst, 8, 7);
    return;
  }
  wire.modifier(in.abs, 0, 8, 3);
  wire.modifier(in.op_sel, 0, 11, 4);
  if (row.format == Vopc) wire.field("the mask destination", in.sdst, 0, 8);
  if (has_effect(row, WritesExec)) wire.implied("the mask destination", in.sdst, operand::exec_lo);
}

// As in the Vop3 form, the first source is the attribute with its channel in bits 7:6.
void interpolation_layout(Wire& wire, const OpcodeInfo& row, Instruction& in) {
  vector_destination(wire, row, in, 18);
  auto attribute = static_cast<Operand>(in.src[0] % 64);
  auto channel = static_cast<Operand>(in.src[0] / 64);
  wire.field("the attribute", attribute, 10, 6);
  wire.field("the channel", channel, 8, 2);
  in.src[0] = static_cast<Operand>(channel * 64 + attribute);
  wire.field(source_names[1], in.src[1], 0, 8, row.opcode == Opcode::v_interp_mov_f32 ? 0 : first_vgpr);
}

// One field for what is loaded and what is stored.
void shared_data(Wire& wire, const OpcodeInfo& row, Instruction& in, unsigned at, unsigned width, Operand bias) {
  if (!has_result(row) && !has_source(row, 0)) return;
  Operand value = has_source(row, 0) ? in.memory.data : in.dst;
  wire.field("the data register", value, at, width, bias);
  if (has_result(row) && in.memory.glc) wire.implied("the destination", in.dst, value);
  in.dst = in.memory.data = value;
}

void scalar_memory_layout(Wire& wire, const OpcodeInfo& row, Instruction& in) {
  MemoryFields& memory = in.memory;
  wire.flag(memory.dlc, 14);
  wire.flag(memory.glc, 16);
  shared_data(wire, row, in, 6, 7, 0);
  // Cache controls and counters take no address.
  const bool addressed = row.code < info(Opcode::s_gl1_inv).code || (row.code > info(Opcode::s_memrealtime).code &&
                                                                     row.opcode != Opcode::s_get_waveid_in_workgroup);
  if (!addressed) return;
  wire.field("the base", memory.base, 0, 6, 0, 2);
  wire.field("the offset", memory.offset, 32, 21);
  wire.field("the scalar offset", memory.soffset, 57, 7);
}

void data_share_layout(Wire& wire, const OpcodeInfo& row, Instruction& in) {
  MemoryFields& memory = in.memory;
  wire.field("the offset", memory.offset, 0, 16);
  wire.flag(memory.gds, 17);
  wire.vgpr("the address", memory.address, 32);
  if (has_source(row, 0)) wire.vgpr("the data register", memory.data, 40);
  if (has_source(row, 1)) wire.vgpr("the second data register", memory.data1, 48);
  vector_destination(wire, row, in, 56);
}

void buffer_layout(Wire& wire, const OpcodeInfo& row, Instruction& in) {
  if (!has_result(row) && !has_source(row, 0)) return;  // a cache control
  MemoryFields& memory = in.memory;
  wire.field("the offset", memory.offset, 0, 12);
  wire.flag(memory.offen, 12);
  wire.flag(memory.idxen, 13);
  wire.flag(memory.glc, 14);
  wire.flag(memory.dlc, 15);
  if (row.format == Mubuf) wire.flag(memory.lds, 16);
  if (row.format == Mtbuf) wire.field("the format", memory.format, 19, 7);
  if (memory.offen || memory.idxen) wire.vgpr("the address", memory.address, 32);
  shared_data(wire, row, in, 40, 8, first_vgpr);
  wire.field("the descriptor", memory.base, 48, 5, 0, 4);
  wire.flag(memory.slc, 54);
  wire.flag(memory.tfe, 55);
  wire.field("the scalar offset", memory.soffset, 56, 8);
}

void flat_layout(Wire& wire, const OpcodeInfo& row, Instruction& in) {
  MemoryFields& memory = in.memory;
  wire.field("the offset", memory.offset, 0, 12);
  wire.flag(memory.dlc, 12);
  wire.flag(memory.lds, 13);
  wire.flag(memory.glc, 16);
  wire.flag(memory.slc, 17);
  wire.vgpr("the address", memory.address, 32);
  if (has_source(row, 0)) wire.vgpr("the data register", memory.data, 40);
  wire.field("the base", memory.base, 48, 7);
  if (!has_source(row, 0) || memory.glc) vector_destination(wire, row, in, 56);
}

void any_layout(Wire& wire, const OpcodeInfo& row, Instruction& in) {
  switch (in.encoding) {
    case Sop1:
    case Sop2:
    case Sopk:
    case Sopc:
    case Sopp: scalar_layout(wire, row, in); break;
    case Vop1:
    case Vop2:
    case Vopc: short_vector_layout(wire, row, in); break;
    case Vop3:
    case Vop3p: long_vector_layout(wire, row, in); break;
    case Vintrp: interpolation_layout(wire, row, in); break;
    case Smem: scalar_memory_layout(wire, row, in); break;
    case Ds: data_share_layout(wire, row, in); break;
    case Mubuf:
    case Mtbuf: buffer_layout(wire, row, in); break;
    case Flat:
    case Global:
    case Scratch: flat_layout(wire, row, in); break;
    case Mimg:
    case Exp:
      wire.field("the first word", in.opaque[0], 0, 32);
      wire.field("the second word", in.opaque[1], 32, 32);
      break;
  }
}

}  // namespace

std::optional<unsigned> constant_source(Opcode opcode) {
  switch (opcode) {
    case Opcode::v_madmk_f32:
    case Opcode::v_fmamk_f32:
    case Opcode::v_fmamk_f16: return 1;
    case Opcode::v_madak_f32:
    case Opcode::v_fmaak_f32:
    case Opcode::v_fmaak_f16: return 2;
    default: return std::nullopt;
  }
}

void read_fields(std::uint64_t bits, const OpcodeInfo& row, Instruction& in) {
  Wire wire = Wire::reading(bits);
  any_layout(wire, row, in);
}

Written write_fields(std::uint64_t header_bits, const OpcodeInfo& row, Instruction& in) {
  Wire wire = Wire::writing(header_bits);
  any_layout(wire, row, in);
  return {wire.bits(), wire.misfit()};
}

}  // namespace lockstep::rdna::layout
