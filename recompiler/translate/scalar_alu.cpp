#include "recompiler/faults.hpp"
#include "recompiler/translate/families.hpp"
#include "recompiler/translate/relative.hpp"

namespace lockstep::translate {
namespace {

using ir::Op;
using rdna::OperandType;
using enum rdna::Opcode;

// What an instruction writes. Each part may be absent.
struct Results {
  Expr value;
  Expr scc;
  Expr exec;
};

Results tested(Expr value) { return {value, is_nonzero(value)}; }
Results carried(const Carried& sum) { return {sum.value, sum.carry}; }

Expr invert(Expr a) {
  return per_dword(a, a, [](Expr x, Expr) { return ~x; });
}
Expr both(Expr a, Expr b) {
  return per_dword(a, b, [](Expr x, Expr y) { return x & y; });
}
Expr either(Expr a, Expr b) {
  return per_dword(a, b, [](Expr x, Expr y) { return x | y; });
}
Expr differ(Expr a, Expr b) {
  return per_dword(a, b, [](Expr x, Expr y) { return x ^ y; });
}

Results signed_add(Expr a, Expr b) {
  const Expr sum = a + b;
  return {sum, slt((sum ^ a) & (sum ^ b), 0)};
}

Results signed_subtract(Expr a, Expr b) {
  const Expr difference = a - b;
  return {difference, slt((a ^ b) & (difference ^ a), 0)};
}

Results shift_and_add(Expr a, unsigned count, Expr b) {
  const Carried sum = add_with_carry(a << count, b);
  return {sum.value, sum.carry | ne(a >> (32 - count), 0)};
}

Results pick_first_if(Expr condition, Expr a, Expr b) { return {select(condition, a, b), condition}; }

Expr absolute(Expr a) { return smax(a, like(a, 0) - a); }

// Bit 0 of each group of four: whether any bit of the group is set.
Expr any_in_quad(Expr mask) {
  const Expr pairs = mask | (mask >> 1);
  return (pairs | (pairs >> 2)) & 0x1111'1111'1111'1111;
}

Expr quad_mask(Expr mask) {
  Expr bits = any_in_quad(mask);
  bits = (bits | (bits >> 3)) & 0x0303'0303'0303'0303;
  bits = (bits | (bits >> 6)) & 0x000f'000f'000f'000f;
  bits = (bits | (bits >> 12)) & 0x0000'00ff'0000'00ff;
  return bit_width(mask) == 32 ? bits : (bits | (bits >> 24)) & 0xffff;
}

// Doubles each of the low 16 bits.
Expr replicate_bits(Expr bits) {
  bits = (bits | (bits << 8)) & 0x00ff'00ff;
  bits = (bits | (bits << 4)) & 0x0f0f'0f0f;
  bits = (bits | (bits << 2)) & 0x3333'3333;
  bits = (bits | (bits << 1)) & 0x5555'5555;
  return bits * 3;
}

class ScalarLowering {
 public:
  ScalarLowering(Wave& wave, const rdna::Instruction& instruction)
      : wave_(wave), instruction_(instruction), info_(rdna::info(instruction.opcode)) {}

  std::optional<Results> lower() {
    if (info_.format == rdna::Format::Sopk) return with_immediate();
    const Expr a = source(0);
    if (info_.format == rdna::Format::Sop1) return info_.effects & rdna::WritesExec ? on_exec(a) : with_one_source(a);
    const Expr b = source(1);
    if (info_.format == rdna::Format::Sopc) return comparison(a, b);
    if (const auto results = arithmetic(a, b)) return results;
    return bitwise(a, b);
  }

 private:
  Expr source(unsigned index) {
    const OperandType type = info_.sources[index];
    if (type == OperandType::None) return {};
    const Expr value = wave_.source(instruction_.src[index], type, instruction_.literal);
    if (wave_.has(Fault::InlineIntZeroExtended64) && is_inline_integer(instruction_.src[index]))
      return like(value, value.value->immediate & 0xffff'ffff);
    return value;
  }
  Results logical(Expr bits) {
    return wave_.has(Fault::MaskOpStaleScc) && bit_width(bits) == 64 ? Results{bits} : tested(bits);
  }
  Expr old_value() { return wave_.source(instruction_.dst, info_.result); }
  Expr one() { return info_.result == OperandType::B64 ? wave_.builder().u64(1) : wave_.builder().u32(1); }

  std::optional<Results> arithmetic(Expr a, Expr b) {
    switch (instruction_.opcode) {
      case s_add_u32: return carried(add_with_carry(a, b));
      case s_addc_u32: return carried(add_with_carry(a, b, wave_.scc()));
      case s_sub_u32: return carried(subtract_with_borrow(a, b));
      case s_subb_u32: return carried(subtract_with_borrow(a, b, wave_.scc()));
      case s_add_i32: return signed_add(a, b);
      case s_sub_i32: return signed_subtract(a, b);
      case s_absdiff_i32: return tested(absolute(a - b));
      case s_min_i32: return pick_first_if(slt(a, b), a, b);
      case s_min_u32: return pick_first_if(ult(a, b), a, b);
      case s_max_i32: return pick_first_if(sgt(a, b), a, b);
      case s_max_u32: return pick_first_if(ugt(a, b), a, b);
      case s_mul_i32: return Results{a * b};
      case s_mul_hi_u32: return Results{multiply_high(a, b, false)};
      case s_mul_hi_i32: return Results{multiply_high(a, b, true)};
      case s_lshl1_add_u32: return shift_and_add(a, 1, b);
      case s_lshl2_add_u32: return shift_and_add(a, 2, b);
      case s_lshl3_add_u32: return shift_and_add(a, 3, b);
      case s_lshl4_add_u32: return shift_and_add(a, 4, b);
      default: return std::nullopt;
    }
  }

  // clang-format off
  std::optional<Results> bitwise(Expr a, Expr b) {
    if (wave_.has(Fault::ShiftCountUnmasked) && instruction_.opcode == s_lshr_b32) return tested(a >> b);
    switch (instruction_.opcode) {
      case s_cselect_b32: case s_cselect_b64: return Results{choose(wave_.scc(), a, b)};
      case s_and_b32:     case s_and_b64:     return logical(both(a, b));
      case s_or_b32:      case s_or_b64:      return logical(either(a, b));
      case s_xor_b32:     case s_xor_b64:     return logical(differ(a, b));
      case s_andn2_b32:   case s_andn2_b64:   return logical(both(a, invert(b)));
      case s_orn2_b32:    case s_orn2_b64:    return logical(either(a, invert(b)));
      case s_nand_b32:    case s_nand_b64:    return logical(invert(both(a, b)));
      case s_nor_b32:     case s_nor_b64:     return logical(invert(either(a, b)));
      case s_xnor_b32:    case s_xnor_b64:    return logical(invert(differ(a, b)));
      case s_lshl_b32:    case s_lshl_b64:    return tested(wrapping_shift(Op::Shl, a, b));
      case s_lshr_b32:    case s_lshr_b64:    return tested(wrapping_shift(Op::LShr, a, b));
      case s_ashr_i32:    case s_ashr_i64:    return tested(wrapping_shift(Op::AShr, a, b));
      case s_bfm_b32:     case s_bfm_b64:     return Results{field_mask(one(), a, b)};
      case s_bfe_u32:     case s_bfe_u64:     return tested(variable_field(a, b, field(b, 16, 7), false));
      case s_bfe_i32:     case s_bfe_i64:     return tested(variable_field(a, b, field(b, 16, 7), true));
      case s_pack_ll_b32_b16:                 return Results{pack_shorts(a, b)};
      case s_pack_lh_b32_b16:                 return Results{pack_shorts(a, b >> 16)};
      case s_pack_hh_b32_b16:                 return Results{pack_shorts(a >> 16, b >> 16)};
      default:                                return std::nullopt;
    }
  }

  std::optional<Results> with_one_source(Expr a) {
    switch (instruction_.opcode) {
      case s_mov_b32:       case s_mov_b64:       return Results{a};
      case s_cmov_b32:      case s_cmov_b64:      return move_if_scc(a, old_value());
      case s_not_b32:       case s_not_b64:       return tested(invert(a));
      case s_wqm_b32:       case s_wqm_b64:       return tested(any_in_quad(a) * 15);
      case s_quadmask_b32:  case s_quadmask_b64:  return tested(quad_mask(a));
      case s_brev_b32:      case s_brev_b64:      return Results{reverse_bits(a)};
      case s_bcnt0_i32_b32: case s_bcnt0_i32_b64: return tested(count_ones(invert(a)));
      case s_bcnt1_i32_b32: case s_bcnt1_i32_b64: return tested(count_ones(a));
      case s_ff0_i32_b32:   case s_ff0_i32_b64:   return Results{first_one_from_bottom(invert(a))};
      case s_ff1_i32_b32:   case s_ff1_i32_b64:   return Results{first_one_from_bottom(a)};
      case s_flbit_i32_b32: case s_flbit_i32_b64: return Results{first_one_from_top(a)};
      case s_flbit_i32:     case s_flbit_i32_i64: return Results{first_unlike_sign(a)};
      case s_bitset0_b32:   case s_bitset0_b64:   return Results{old_value() & ~wrapping_shift(Op::Shl, one(), a)};
      case s_bitset1_b32:   case s_bitset1_b64:   return Results{old_value() | wrapping_shift(Op::Shl, one(), a)};
      case s_sext_i32_i8:                         return Results{field(a, 0, 8, true)};
      case s_sext_i32_i16:                        return Results{field(a, 0, 16, true)};
      case s_abs_i32:                             return tested(absolute(a));
      case s_bitreplicate_b64_b32: return Results{pack(replicate_bits(a & 0xffff), replicate_bits(a >> 16))};
      default:                                    return std::nullopt;
    }
  }

  std::optional<Results> on_exec(Expr a) {
    const Expr exec = wave_.source(rdna::operand::exec_lo, info_.result);
    const auto save = [&](Expr next) { return Results{exec, logical(next).scc, next}; };
    const auto copy = [&](Expr next) { return Results{next, logical(next).scc, next}; };
    switch (instruction_.opcode) {
      case s_and_saveexec_b32:   case s_and_saveexec_b64:   return save(both(a, exec));
      case s_or_saveexec_b32:    case s_or_saveexec_b64:    return save(either(a, exec));
      case s_xor_saveexec_b32:   case s_xor_saveexec_b64:   return save(differ(a, exec));
      case s_andn1_saveexec_b32: case s_andn1_saveexec_b64: return save(both(invert(a), exec));
      case s_andn2_saveexec_b32: case s_andn2_saveexec_b64: return save(both(a, invert(exec)));
      case s_orn1_saveexec_b32:  case s_orn1_saveexec_b64:  return save(either(invert(a), exec));
      case s_orn2_saveexec_b32:  case s_orn2_saveexec_b64:  return save(either(a, invert(exec)));
      case s_nand_saveexec_b32:  case s_nand_saveexec_b64:  return save(invert(both(a, exec)));
      case s_nor_saveexec_b32:   case s_nor_saveexec_b64:   return save(invert(either(a, exec)));
      case s_xnor_saveexec_b32:  case s_xnor_saveexec_b64:  return save(invert(differ(a, exec)));
      case s_andn1_wrexec_b32:   case s_andn1_wrexec_b64:   return copy(both(invert(a), exec));
      case s_andn2_wrexec_b32:   case s_andn2_wrexec_b64:   return copy(both(a, invert(exec)));
      default:                                              return std::nullopt;
    }
  }

  std::optional<Results> comparison(Expr a, Expr b) {
    const auto flag = [](Expr scc) { return Results{{}, scc}; };
    switch (instruction_.opcode) {
      case s_cmp_eq_i32:  case s_cmpk_eq_i32:
      case s_cmp_eq_u32:  case s_cmpk_eq_u32: case s_cmp_eq_u64: return flag(eq(a, b));
      case s_cmp_lg_i32:  case s_cmpk_lg_i32:
      case s_cmp_lg_u32:  case s_cmpk_lg_u32: case s_cmp_lg_u64: return flag(ne(a, b));
      case s_cmp_gt_i32:  case s_cmpk_gt_i32: return flag(sgt(a, b));
      case s_cmp_ge_i32:  case s_cmpk_ge_i32: return flag(sge(a, b));
      case s_cmp_lt_i32:  case s_cmpk_lt_i32: return flag(slt(a, b));
      case s_cmp_le_i32:  case s_cmpk_le_i32: return flag(sle(a, b));
      case s_cmp_gt_u32:  case s_cmpk_gt_u32: return flag(ugt(a, b));
      case s_cmp_ge_u32:  case s_cmpk_ge_u32: return flag(uge(a, b));
      case s_cmp_lt_u32:  case s_cmpk_lt_u32: return flag(ult(a, b));
      case s_cmp_le_u32:  case s_cmpk_le_u32: return flag(ule(a, b));
      case s_bitcmp0_b32: case s_bitcmp0_b64: return flag(eq(wrapping_shift(Op::LShr, a, b) & 1, 0));
      case s_bitcmp1_b32: case s_bitcmp1_b64: return flag(ne(wrapping_shift(Op::LShr, a, b) & 1, 0));
      default:                                return std::nullopt;
    }
  }
  // clang-format on

  std::optional<Results> with_immediate() {
    const bool is_unsigned = info_.mnemonic.ends_with("_u32");
    const std::int32_t number = is_unsigned ? instruction_.simm16 : static_cast<std::int16_t>(instruction_.simm16);
    const Expr immediate = wave_.builder().u32(static_cast<std::uint32_t>(number));
    if (instruction_.opcode == s_movk_i32) return Results{immediate};
    const Expr old = wave_.read(instruction_.dst);
    switch (instruction_.opcode) {
      case s_cmovk_i32: return move_if_scc(immediate, old);
      case s_addk_i32: return signed_add(old, immediate);
      case s_mulk_i32: return Results{old * immediate};
      default: return comparison(old, immediate);
    }
  }

  Results move_if_scc(Expr value, Expr old) { return {choose(wave_.scc(), value, old)}; }

  Wave& wave_;
  const rdna::Instruction& instruction_;
  const rdna::OpcodeInfo& info_;
};

}  // namespace

void lower_scalar_alu(Wave& wave, const rdna::Instruction& instruction) {
  if (rdna::info(instruction.opcode).effects & rdna::ReadsM0) return lower_scalar_relative_move(wave, instruction);
  const auto results = ScalarLowering(wave, instruction).lower();
  if (!results) return wave.refuse();
  if (results->value.exists()) {
    const bool masked =
        wave.has(Fault::ScalarOpMaskedByExec) && instruction.dst < rdna::operand::exec_lo && !results->exec.exists();
    masked ? wave.write_lanes(instruction.dst, results->value, wave.active())
           : wave.write(instruction.dst, results->value);
  }
  if (results->exec.exists()) wave.write(rdna::operand::exec_lo, results->exec);
  if (wave.has(Fault::SccNotWritten) && (instruction.opcode == s_not_b32 || instruction.opcode == s_lshl4_add_u32))
    return;
  if (results->scc.exists()) wave.set_scc(results->scc);
}

}  // namespace lockstep::translate
