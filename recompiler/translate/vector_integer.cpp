// Vector integer instructions. A 16-bit operand is first widened to 32 bits by its type, so that one lowering serves
// both widths, and a packed instruction is its 16-bit counterpart twice.
#include "recompiler/faults.hpp"
#include "recompiler/translate/families.hpp"

namespace lockstep::translate {
namespace {

using ir::Op;
using rdna::Opcode;
using rdna::OperandType;
using enum rdna::Opcode;

bool is_signed(OperandType type) {
  return type == OperandType::I16 || type == OperandType::I32 || type == OperandType::I64;
}

Expr median(Op min, Op max, Expr a, Expr b, Expr c) {
  return binary(max, binary(min, a, b), binary(min, binary(max, a, b), c));
}

Expr clamp_signed(Expr value, std::int64_t least, std::int64_t most) { return smin(smax(value, least), most); }

Expr distance(Expr a, Expr b) { return umax(a, b) - umin(a, b); }

// The masked form leaves out the places where the reference, `b`, is zero.
Expr sum_of_distances(Expr a, Expr b, unsigned width, bool masked = false) {
  Expr sum;
  for (unsigned at = 0; at < 32; at += width) {
    const Expr reference = field(b, at, width);
    Expr term = distance(field(a, at, width), reference);
    if (masked) term = select(eq(reference, 0), 0, term);
    sum = sum.exists() ? sum + term : term;
  }
  return sum;
}

// One of the four sums of the quad forms: the window at this byte against the reference, on top of `start`.
Expr quad_sum(Expr bytes, unsigned index, Expr reference, bool masked, Expr start, std::uint32_t limit, bool clamp) {
  const Expr sum = sum_of_distances(low(bytes >> (8 * index)), reference, 8, masked);
  return start + (clamp ? umin(sum, like(start, limit) - start) : sum);
}

Expr saturated_byte(Expr shorts, unsigned at) { return clamp_signed(field(shorts, at, 16, true), 0, 0xff); }

Expr average_bytes(Expr a, Expr b, Expr round_up) {
  const Expr odd = a ^ b;
  return (a & b) + ((odd >> 1) & 0x7f7f'7f7f) + (odd & round_up & 0x0101'0101);
}

// One byte of v_perm_b32: selectors 0 to 7 name a byte, 8 to 11 the sign of a short, 12 zero and the rest 0xff.
// NVIDIA gets the plain chain of selects wrong: corpora/driver-bugs/nvidia-byte-select-chain.toml.
Expr permuted_byte(Halves bytes, Expr selector) {
  const Expr names_byte = ult(selector, 8);
  const Expr index = select(names_byte, selector, selector * 2 + 1);
  const Expr byte = field(select(eq(index & 4, 0), bytes.low, bytes.high) >> ((index & 3) * 8), 0, 8);
  const Expr picked = select(names_byte, byte, ashr(byte << 24, 31));
  return ((picked & ashr(selector - 12, 31)) | ashr(like(selector, 12) - selector, 31)) & 0xff;
}

Expr permute_bytes(Halves bytes, Expr selectors) {
  Expr result = permuted_byte(bytes, field(selectors, 0, 8));
  for (unsigned at = 8; at < 32; at += 8) result = result | (permuted_byte(bytes, field(selectors, at, 8)) << at);
  return result;
}

class IntegerLowering {
 public:
  IntegerLowering(Wave& wave, Opcode opcode, bool clamp, std::array<Expr, 3> sources)
      : wave_(wave), info_(rdna::info(opcode)), clamp_(clamp) {
    for (unsigned index = 0; index < 3; ++index) {
      if (info_.sources[index] == OperandType::I16) sources[index] = field(sources[index], 0, 16, true);
    }
    a_ = sources[0];
    b_ = sources[1];
    c_ = sources[2];
  }

  std::optional<VectorOutputs> lower() {
    if (const auto outputs = with_carry()) return outputs;
    if (const Expr value = saturable(); value.exists()) return VectorOutputs{value};
    VectorOutputs outputs;
    if (info_.format == rdna::Format::Vopc) {
      outputs.flag = comparison();
    } else if (info_.opcode == v_mad_u64_u32) {
      outputs = unsigned_mad64();
    } else if (info_.opcode == v_mad_i64_i32) {
      outputs = signed_mad64();
    } else {
      outputs.value = bitwise();
      if (!outputs.value.exists()) outputs.value = arithmetic();
    }
    if (!outputs.value.exists() && !outputs.flag.exists()) return std::nullopt;
    return outputs;
  }

 private:
  Expr packed_quad_sums(bool masked) const {
    const auto sum = [&](unsigned index) {
      return quad_sum(a_, index, b_, masked, low(field(c_, 16 * index, 16)), 0xffff, clamp_);
    };
    return pack(pack_shorts(sum(0), sum(1)), pack_shorts(sum(2), sum(3)));
  }

  Expr comparison() const {
    const OperandType type = info_.sources[0];
    if (type == OperandType::F16 || type == OperandType::F32 || type == OperandType::F64) return {};
    return compare(static_cast<Relation>(info_.code & 7), a_, b_, is_signed(type));
  }

  std::optional<VectorOutputs> with_carry() const {
    const auto finish = [&](const Carried& result, std::uint32_t limit) {
      return VectorOutputs{clamp_ ? select(result.carry, limit, result.value) : result.value, result.carry};
    };
    switch (info_.opcode) {
      case v_add_co_u32:
      case v_add_co_ci_u32: return finish(add_with_carry(a_, b_, c_), ~0U);
      case v_sub_co_u32:
      case v_sub_co_ci_u32: return finish(subtract_with_borrow(a_, b_, c_), 0);
      case v_subrev_co_u32:
      case v_subrev_co_ci_u32: return finish(subtract_with_borrow(b_, a_, c_), 0);
      default: return std::nullopt;
    }
  }

  VectorOutputs unsigned_mad64() const {
    const Expr product =
        wave_.has(Fault::Mad64ProductTruncated) ? zero_extend(a_ * b_) : zero_extend(a_) * zero_extend(b_);
    const Expr sum = product + c_;
    const Expr carry = ult(sum, c_);
    // NVIDIA gets one 64-bit select wrong: corpora/driver-bugs/nvidia-saturating-add-of-constant.toml.
    return {clamp_ ? choose(carry, like(sum, ~0ULL), sum) : sum, carry};
  }

  // The flag is bit 64 of the exact sum, which is its sign.
  VectorOutputs signed_mad64() const {
    const Expr product = sign_extend(a_) * sign_extend(b_);
    const Expr sum = product + c_;
    const Expr overflow = slt((sum ^ product) & (sum ^ c_), 0);
    const Expr limit = ashr(sum, 63) ^ (1ULL << 63);
    return {clamp_ ? select(overflow, limit, sum) : sum, slt(sum, 0) ^ overflow};
  }

  // With clamp, operands are widened so that the result is exact before it is limited to its type.
  Expr exact(Expr value) const { return clamp_ ? extend(value, is_signed(info_.result)) : value; }
  Expr exact24(Expr value) const { return exact(field(value, 0, 24, is_signed(info_.result))); }

  Expr limit(Expr value) const {
    if (!clamp_) return value;
    const unsigned width = info_.result == OperandType::B16 || info_.result == OperandType::I16 ? 16 : 32;
    const std::int64_t span = std::int64_t{1} << width;
    const std::int64_t least = is_signed(info_.result) ? -span / 2 : 0;
    return low(clamp_signed(value, least, least + span - 1));
  }

  // clang-format off
  Expr saturable() const {
    switch (info_.opcode) {
      case v_add_nc_u32:  case v_add_nc_i32:
      case v_add_nc_u16:  case v_add_nc_i16:  return limit(exact(a_) + exact(b_));
      case v_sub_nc_u32:  case v_sub_nc_i32:
      case v_sub_nc_u16:  case v_sub_nc_i16:  return limit(exact(a_) - exact(b_));
      case v_subrev_nc_u32:                   return limit(exact(b_) - exact(a_));
      case v_mul_u32_u24: case v_mul_i32_i24: return limit(exact24(a_) * exact24(b_));
      case v_mad_u32_u24: case v_mad_i32_i24: return limit(exact24(a_) * exact24(b_) + exact(c_));
      case v_mad_u16:     case v_mad_i16:
      case v_mad_u32_u16: case v_mad_i32_i16: return limit(exact(a_) * exact(b_) + exact(c_));
      case v_sad_u8:                          return limit(exact(sum_of_distances(a_, b_, 8)) + exact(c_));
      case v_sad_hi_u8:                       return limit(exact(sum_of_distances(a_, b_, 8) << 16) + exact(c_));
      case v_msad_u8:                         return limit(exact(sum_of_distances(a_, b_, 8, true)) + exact(c_));
      case v_sad_u16:                         return limit(exact(sum_of_distances(a_, b_, 16)) + exact(c_));
      case v_sad_u32:                         return limit(exact(distance(a_, b_)) + exact(c_));
      case v_qsad_pk_u16_u8:                  return packed_quad_sums(false);
      case v_mqsad_pk_u16_u8:                 return packed_quad_sums(true);
      default:                                return {};
    }
  }

  Expr arithmetic() const {
    switch (info_.opcode) {
      case v_mul_lo_u32: case v_mul_lo_i32: case v_mul_lo_u16: return a_ * b_;
      case v_min_u32:    case v_min_u16:  return umin(a_, b_);
      case v_min_i32:    case v_min_i16:  return smin(a_, b_);
      case v_max_u32:    case v_max_u16:  return umax(a_, b_);
      case v_max_i32:    case v_max_i16:  return smax(a_, b_);
      case v_min3_u32:   case v_min3_u16: return umin(umin(a_, b_), c_);
      case v_min3_i32:   case v_min3_i16: return smin(smin(a_, b_), c_);
      case v_max3_u32:   case v_max3_u16: return umax(umax(a_, b_), c_);
      case v_max3_i32:   case v_max3_i16: return smax(smax(a_, b_), c_);
      case v_med3_u32:   case v_med3_u16: return median(Op::UMin, Op::UMax, a_, b_, c_);
      case v_med3_i32:   case v_med3_i16: return median(Op::SMin, Op::SMax, a_, b_, c_);
      case v_mul_hi_u32:     return multiply_high(a_, b_, false);
      case v_mul_hi_i32:     return multiply_high(a_, b_, true);
      case v_mul_hi_u32_u24: return multiply_high(field(a_, 0, 24), field(b_, 0, 24), false);
      case v_mul_hi_i32_i24: return multiply_high(field(a_, 0, 24, true), field(b_, 0, 24, true), true);
      case v_add3_u32:       return a_ + b_ + c_;
      case v_xad_u32:        return (a_ ^ b_) + c_;
      case v_lshl_add_u32:   return wrapping_shift(Op::Shl, a_, b_) + c_;
      case v_add_lshl_u32:   return wrapping_shift(Op::Shl, a_ + b_, c_);
      case v_lerp_u8:        return average_bytes(a_, b_, c_);
      case v_sat_pk_u8_i16:  return saturated_byte(a_, 0) | (saturated_byte(a_, 16) << 8);
      case v_cvt_pk_u16_u32: return pack_shorts(umin(a_, 0xffff), umin(b_, 0xffff));
      case v_cvt_pk_i16_i32: return pack_shorts(clamp_signed(a_, -0x8000, 0x7fff), clamp_signed(b_, -0x8000, 0x7fff));
      default:               return {};
    }
  }

  Expr bitwise() const {
    switch (info_.opcode) {
      case v_lshlrev_b32: case v_lshlrev_b64: return wrapping_shift(Op::Shl, b_, a_);
      case v_lshrrev_b32: case v_lshrrev_b64: return wrapping_shift(Op::LShr, b_, a_);
      case v_ashrrev_i32: case v_ashrrev_i64: return wrapping_shift(Op::AShr, b_, a_);
      case v_lshlrev_b16:      return b_ << (a_ & 15);
      case v_lshrrev_b16:      return b_ >> (a_ & 15);
      case v_ashrrev_i16:      return ashr(b_, a_ & 15);
      case v_movrels_b32:
      case v_movreld_b32:
      case v_movrelsd_b32:
      case v_movrelsd_2_b32:
      case v_mov_b32:          return a_;
      case v_cndmask_b32:      return select(c_, b_, a_);
      case v_not_b32:          return ~a_;
      case v_and_b32:          return a_ & b_;
      case v_or_b32:           return a_ | b_;
      case v_xor_b32:          return a_ ^ b_;
      case v_xnor_b32:         return ~(a_ ^ b_);
      case v_or3_b32:          return a_ | b_ | c_;
      case v_xor3_b32:         return a_ ^ b_ ^ c_;
      case v_and_or_b32:       return (a_ & b_) | c_;
      case v_lshl_or_b32:      return wrapping_shift(Op::Shl, a_, b_) | c_;
      case v_bfi_b32:          return (a_ & b_) | (~a_ & c_);
      case v_bfm_b32:          return field_mask(like(a_, 1), a_, b_);
      case v_bfe_u32:          return variable_field(a_, b_, c_ & 31, false);
      case v_bfe_i32:          return variable_field(a_, b_, c_ & 31, !wave_.has(Fault::BfeSignedNotExtended));
      case v_alignbit_b32:     return funnel_shift(c_ & 31);
      case v_alignbyte_b32:    return funnel_shift((c_ & 3) * 8);
      case v_perm_b32:         return permute_bytes({b_, a_}, c_);
      case v_bfrev_b32:        return reverse_bits(a_);
      case v_ffbl_b32:         return first_one_from_bottom(a_);
      case v_ffbh_u32:         return first_one_from_top(a_);
      case v_ffbh_i32:         return first_unlike_sign(a_);
      case v_bcnt_u32_b32:     return count_ones(a_) + b_;
      case v_mbcnt_lo_u32_b32: return count_ones(a_ & low(lower_lanes())) + b_;
      case v_mbcnt_hi_u32_b32: return count_ones(a_ & high(lower_lanes())) + b_;
      default:                 return {};
    }
  }
  // clang-format on

  // Two steps keep the left shift below 32 when the count is zero.
  Expr funnel_shift(Expr count) const { return (b_ >> count) | ((a_ << 1) << (count ^ 31)); }
  Expr lower_lanes() const { return (wave_.builder().u64(1) << wave_.lane()) - 1; }

  Wave& wave_;
  const rdna::OpcodeInfo& info_;
  bool clamp_;
  Expr a_;
  Expr b_;
  Expr c_;
};

std::optional<Opcode> unpacked(Opcode opcode) {
  switch (opcode) {
    case v_pk_add_u16: return v_add_nc_u16;
    case v_pk_add_i16: return v_add_nc_i16;
    case v_pk_sub_u16: return v_sub_nc_u16;
    case v_pk_sub_i16: return v_sub_nc_i16;
    case v_pk_mul_lo_u16: return v_mul_lo_u16;
    case v_pk_mad_u16: return v_mad_u16;
    case v_pk_mad_i16: return v_mad_i16;
    case v_pk_min_u16: return v_min_u16;
    case v_pk_min_i16: return v_min_i16;
    case v_pk_max_u16: return v_max_u16;
    case v_pk_max_i16: return v_max_i16;
    case v_pk_lshlrev_b16: return v_lshlrev_b16;
    case v_pk_lshrrev_b16: return v_lshrrev_b16;
    case v_pk_ashrrev_i16: return v_ashrrev_i16;
    default: return std::nullopt;
  }
}

bool is_vop3_sum(const rdna::Instruction& instruction) {
  const std::string_view mnemonic = rdna::info(instruction.opcode).mnemonic;
  return instruction.encoding == rdna::Format::Vop3 && (mnemonic.starts_with("v_add") || mnemonic.starts_with("v_mad"));
}

VectorOutputs lower_packed(Wave& wave, const rdna::Instruction& instruction, Opcode opcode,
                           const VectorInputs& inputs) {
  if (instruction.neg != 0 || instruction.neg_hi != 0) wave.refuse("neg on an integer operand");
  const auto lower_half = [&](unsigned op_sel) {
    std::array<Expr, 3> sources;
    for (unsigned index = 0; index < 3; ++index) {
      if (inputs.src[index].exists()) sources[index] = field(inputs.src[index], (op_sel >> index & 1) * 16, 16);
    }
    return IntegerLowering(wave, opcode, instruction.clamp, sources).lower().value().value;
  };
  return {pack_shorts(lower_half(instruction.op_sel), lower_half(instruction.op_sel_hi))};
}

}  // namespace

std::optional<VectorOutputs> lower_integer(Wave& wave, const rdna::Instruction& instruction,
                                           const VectorInputs& inputs) {
  if (const auto opcode = unpacked(instruction.opcode)) return lower_packed(wave, instruction, *opcode, inputs);
  // An integer result ignores omod, and clamp where the opcode has no saturating form.
  const bool clamp = instruction.clamp && !(wave.has(Fault::IntegerClampIgnored) && is_vop3_sum(instruction));
  return IntegerLowering(wave, instruction.opcode, clamp, inputs.src).lower();
}

void lower_wide_quad_sums(Wave& wave, const rdna::Instruction& instruction) {
  if (instruction.abs != 0 || instruction.neg != 0 || instruction.op_sel != 0) wave.refuse("modifiers");
  if (instruction.src[2] < rdna::operand::first_vgpr) wave.refuse("a scalar where a VGPR belongs");
  const Expr bytes = wave.source(instruction.src[0], OperandType::B64, instruction.literal);
  const Expr reference = wave.source(instruction.src[1], OperandType::B32, instruction.literal);
  std::array<Expr, 4> sums;
  for (unsigned index = 0; index < sums.size(); ++index) {
    sums[index] = quad_sum(bytes, index, reference, true, wave.read(instruction.src[2], index), ~0U, instruction.clamp);
  }
  for (unsigned index = 0; index < sums.size(); ++index) {
    wave.write_lanes(instruction.dst, index, sums[index], wave.active());
  }
}

}  // namespace lockstep::translate
