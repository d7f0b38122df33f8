// The path of every vector ALU instruction: fetch and modify the sources, compute, then place the result.
#include "recompiler/faults.hpp"
#include "recompiler/translate/families.hpp"
#include "recompiler/translate/relative.hpp"

namespace lockstep::translate {
namespace {

using rdna::Extension;
using rdna::Opcode;
using rdna::OperandType;

constexpr unsigned op_sel_dst = 3;

bool has_bit(std::uint8_t bits, unsigned index) { return (bits >> index & 1) != 0; }

bool is_short(OperandType type) {
  return type == OperandType::B16 || type == OperandType::I16 || type == OperandType::F16;
}

struct Slice {
  unsigned offset;
  unsigned width;
};

class VectorLowering {
 public:
  VectorLowering(Wave& wave, const rdna::Instruction& instruction)
      : wave_(wave),
        instruction_(instruction),
        info_(rdna::info(instruction.opcode)),
        packed_(info_.format == rdna::Format::Vop3p),
        enabled_(wave.active()),
        distances_(relative_distances(wave, instruction.opcode)),
        destination_(wave, instruction.dst, distances_.destination) {}

  VectorInputs read_inputs() {
    VectorInputs inputs;
    for (unsigned index = 0; index < 3; ++index) {
      if (info_.sources[index] != OperandType::None) inputs.src[index] = read_source(index);
    }
    const bool accumulates = (info_.effects & rdna::ReadsDst) && info_.sources[2] == OperandType::None;
    if (accumulates && has_bit(instruction_.abs | instruction_.neg | instruction_.op_sel, 2)) {
      wave_.refuse("a modifier on the accumulator");
    }
    if (packed_ || (info_.effects & rdna::ReadsDst)) {
      inputs.old_dst = wave_.source(instruction_.dst, info_.result);
      if (!packed_ && is_short(info_.result)) inputs.old_dst = half(inputs.old_dst, op_sel_dst);
    }
    if (info_.effects & rdna::ReadsVcc) inputs.vcc = wave_.lane_bit(wave_.mask(rdna::operand::vcc_lo));
    return inputs;
  }

  void write_outputs(const VectorOutputs& outputs) {
    if (distances_.destination.exists()) {
      destination_.write(place(outputs.value), enabled_);
    } else if (outputs.value.exists()) {
      wave_.write_lanes(instruction_.dst, place(outputs.value), enabled_);
    }
    if (outputs.flag.exists()) wave_.write(instruction_.sdst, wave_.ballot(flag_of(outputs.flag)));
  }

 private:
  Expr flag_of(Expr flag) const {
    if (wave_.has(Fault::CmpxRevivesLanes) && info_.mnemonic.starts_with("v_cmpx")) return flag;
    if (wave_.has(Fault::CarryOutIgnoresExec) && info_.mnemonic.find("_co_") != std::string_view::npos) return flag;
    return flag & enabled_;
  }

  Expr read_source(unsigned index) {
    // In v_fma_mix, op_sel_hi makes a source an f16, and an inline constant with it.
    const bool is_mixed_half = packed_ && is_float(info_.sources[index]) && has_bit(instruction_.op_sel_hi, index);
    const OperandType type = is_mixed_half ? OperandType::F16 : info_.sources[index];
    Expr value = distances_.source.exists() ? relative_source()
                                            : wave_.source(instruction_.src[index], type, instruction_.literal);
    if (type == OperandType::Mask) return wave_.lane_bit(value);
    const Operand operand = instruction_.src[index];
    if (wave_.has(Fault::PackedInlineConstantReplicated) && type == OperandType::PackedF16 && is_inline_float(operand))
      value = pack_shorts(value, value);
    if (wave_.has(Fault::MbcntHiConstantMask) && info_.opcode == Opcode::v_mbcnt_hi_u32_b32 && index == 0 &&
        is_inline_integer(operand))
      value = ashr(value, 31);
    if (packed_) return value;
    if (instruction_.extension == Extension::Sdwa) {
      if (wave_.has(Fault::SdwaSourceZeroed) && index == 0) value = like(value, 0);
      if (index < 2) value = select_sdwa(value, index);
    } else if (instruction_.extension != Extension::None && index == 0) {
      value = fetch_dpp(value);
    }
    check_op_sel(index);
    if (is_short(type)) value = half(value, index);
    return apply_sign_modifiers(value, index);
  }

  Expr relative_source() {
    if (instruction_.src[0] < rdna::operand::first_vgpr) wave_.refuse("a scalar where a VGPR belongs");
    return RelativeRegister(wave_, instruction_.src[0], distances_.source).read();
  }

  Expr half(Expr dword, unsigned op_sel_index) const {
    return field(dword, has_bit(instruction_.op_sel, op_sel_index) ? 16 : 0, 16);
  }

  // On gfx10 only the 16-bit opcodes that have no short form take op_sel. Their 32-bit operands ignore it.
  void check_op_sel(unsigned index) {
    if (has_bit(instruction_.op_sel, index) && !(is_short(info_.sources[0]) && info_.format == rdna::Format::Vop3)) {
      wave_.refuse("op_sel on this operand");
    }
  }

  Expr fetch_dpp(Expr value) {
    if (bit_width(value) == 64) {
      wave_.refuse("DPP on a 64-bit operand");
      return value;
    }
    const Fetched fetched = apply_dpp(wave_, instruction_, value);
    enabled_ = fetched.enabled;
    return fetched.value;
  }

  Slice sdwa_slice(unsigned selector, Expr value) {
    if (selector > 6 || bit_width(value) == 64) wave_.refuse("this SDWA selection");
    if (selector < 4) return {selector * 8, 8};
    if (selector < 6) return {(selector - 4) * 16, 16};
    return {0, 32};
  }

  Expr select_sdwa(Expr value, unsigned index) {
    const bool is_signed = instruction_.sdwa.sext[index];
    const bool only_moves = instruction_.opcode == Opcode::v_cndmask_b32;
    if (is_signed && is_float(info_.sources[index]) && !only_moves) wave_.refuse("sext on a float operand");
    const Slice slice = sdwa_slice(instruction_.sdwa.src_sel[index], value);
    return field(value, slice.offset, slice.width, is_signed);
  }

  Expr apply_sign_modifiers(Expr value, unsigned index) {
    const bool abs = has_bit(instruction_.abs, index);
    const bool neg = has_bit(instruction_.neg, index);
    if (!abs && !neg) return value;
    const OperandType type = info_.sources[index];
    if (!is_float(type)) wave_.refuse("abs or neg on this operand");
    const std::uint32_t sign = is_short(type) ? 0x8000 : 0x8000'0000;
    const auto modify = [&](Expr top) {
      if (abs) top = top & ~sign;
      return neg ? top ^ sign : top;
    };
    if (bit_width(value) == 32) return modify(value);
    const Halves halves = split(value);
    return pack(halves.low, modify(halves.high));
  }

  // The whole of what the destination holds afterwards.
  Expr place(Expr value) {
    if (packed_) return value;
    check_op_sel(op_sel_dst);
    if (instruction_.extension == Extension::Sdwa) return place_sdwa(is_short(info_.result) ? value & 0xffff : value);
    // v_sat_pk_u8_i16 alone clears the other half.
    if (!is_short(info_.result) || info_.opcode == Opcode::v_sat_pk_u8_i16) return value;
    if (wave_.has(Fault::F16WriteClearsHighHalf) && instruction_.encoding == rdna::Format::Vop1) return value & 0xffff;
    return insert_field(wave_.read(instruction_.dst), value, has_bit(instruction_.op_sel, op_sel_dst) ? 16 : 0, 16);
  }

  Expr place_sdwa(Expr value) {
    constexpr unsigned sign_extend = 1;
    constexpr unsigned preserve = 2;
    const unsigned unused = instruction_.sdwa.dst_unused;
    if (unused > preserve) wave_.refuse("this SDWA dst_unused");
    const Slice slice = sdwa_slice(instruction_.sdwa.dst_sel, value);
    if (slice.width == 32) return value;
    if (unused == preserve) return insert_field(destination_.read(), value, slice.offset, slice.width);
    return field(value, 0, slice.width, unused == sign_extend) << slice.offset;
  }

  Wave& wave_;
  const rdna::Instruction& instruction_;
  const rdna::OpcodeInfo& info_;
  bool packed_;
  Expr enabled_;  // the lanes that write: the active ones, less those that DPP switches off
  Distances distances_;
  RelativeRegister destination_;
};

void swap_registers(Wave& wave, const rdna::Instruction& instruction) {
  if (instruction.src[0] < rdna::operand::first_vgpr || instruction.extension != Extension::None ||
      instruction.encoding != rdna::Format::Vop1) {
    return wave.refuse("this form");
  }
  const Distances distances = relative_distances(wave, instruction.opcode);
  const RelativeRegister destination(wave, instruction.dst, distances.destination);
  const RelativeRegister source(wave, instruction.src[0], distances.source);
  const Expr first = destination.read();
  const Expr second = source.read();
  destination.write(second, wave.active());
  source.write(first, wave.active());
}

// Lowers the instruction once for each value of the bits of MODE that are not static and matter to it, and picks
// among the results as it runs.
std::optional<VectorOutputs> lower_in_each_mode(Wave& wave, const rdna::Instruction& instruction,
                                                const VectorInputs& inputs, const ModeState& mode,
                                                const CompileOptions& options) {
  const std::uint32_t bit = mode.open_bit(instruction);
  if (bit == 0) return lower_float(wave.builder(), instruction, inputs, mode.assumed(), options);
  const auto if_clear = lower_in_each_mode(wave, instruction, inputs, mode.with(bit, 0), options);
  if (!if_clear) return std::nullopt;
  const VectorOutputs if_set = lower_in_each_mode(wave, instruction, inputs, mode.with(bit, bit), options).value();
  const Expr is_set = ne(wave.mode() & bit, 0);
  const auto pick = [&](Expr a, Expr b) { return a.exists() ? select(is_set, a, b) : a; };
  return VectorOutputs{pick(if_set.value, if_clear->value), pick(if_set.flag, if_clear->flag)};
}

}  // namespace

void lower_vector_alu(Wave& wave, const rdna::Instruction& instruction, const ModeState& mode,
                      const CompileOptions& options) {
  switch (instruction.opcode) {
    case Opcode::v_swap_b32:
    case Opcode::v_swaprel_b32: return swap_registers(wave, instruction);
    case Opcode::v_mqsad_u32_u8: return lower_wide_quad_sums(wave, instruction);
    default: break;
  }
  VectorLowering lowering(wave, instruction);
  const VectorInputs inputs = lowering.read_inputs();
  if (wave.refusal()) return;
  auto outputs = lower_integer(wave, instruction, inputs);
  if (!outputs) outputs = lower_in_each_mode(wave, instruction, inputs, mode, options);
  if (!outputs) return wave.refuse();
  lowering.write_outputs(*outputs);
}

}  // namespace lockstep::translate
