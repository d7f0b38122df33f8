// Maps opcodes to the operations of this folder. The opcode table gives the formats, so one case serves all widths.
#include "recompiler/translate/float/lower_float.hpp"

#include <string_view>

#include "recompiler/faults.hpp"
#include "recompiler/translate/float/arithmetic.hpp"
#include "recompiler/translate/float/conversions.hpp"
#include "recompiler/translate/float/cube.hpp"
#include "recompiler/translate/float/division.hpp"
#include "recompiler/translate/float/forms.hpp"
#include "recompiler/translate/float/modifiers.hpp"
#include "recompiler/translate/float/ordering.hpp"
#include "recompiler/translate/float/transcendental.hpp"

namespace lockstep::translate {
namespace {

using namespace floats;
using rdna::Opcode;
using rdna::OperandType;
using Sources = std::array<Expr, 3>;

constexpr Forms short_forms{add, multiply, fused_multiply_add, minimum, maximum, median, from_integer};

unsigned width_of(OperandType type) {
  using enum OperandType;
  if (type == F64) return 64;
  return type == F16 || type == PackedF16 || type == B16 || type == I16 ? 16 : 32;
}

IntegerType integer_type(OperandType type) {
  return {width_of(type), type == OperandType::I16 || type == OperandType::I32};
}

Expr half_of(Expr dword, bool upper) { return upper ? dword >> 16 : dword & 0xffff; }

bool has_bit(unsigned field, std::size_t index) { return ((field >> index) & 1) != 0; }

// Each method gives an empty Expr for an opcode of another family.
class FloatLowering {
 public:
  FloatLowering(const rdna::Instruction& instruction, const VectorInputs& inputs, const FloatMode& mode,
                const CompileOptions& options)
      : instruction_(instruction),
        info_(rdna::info(instruction.opcode)),
        inputs_(inputs),
        mode_(mode),
        forms_(options.switches.float_forms != nullptr ? *options.switches.float_forms : short_forms),
        source_(FloatType::of(width_of(info_.sources[0]), mode, options.fault)),
        result_(FloatType::of(width_of(info_.result), mode, options.fault)),
        src_(inputs.src) {
    if (info_.sources[2] == OperandType::None) src_[2] = inputs.old_dst;  // the addend of v_mac and v_fmac
  }

  [[nodiscard]] std::optional<VectorOutputs> lower() const {
    const VectorOutputs outputs{value(), flag()};
    if (outputs.value.exists() || outputs.flag.exists()) return outputs;
    return std::nullopt;
  }

 private:
  [[nodiscard]] Expr value() const {
    if (info_.sources[0] == OperandType::PackedF16) return packed();
    if (info_.format == rdna::Format::Vop3p) return mixed_precision();
    if (const Expr pair = converted_pair(); pair.exists()) return pair;
    if (!is_float(info_.result)) return integer_result();
    // The cube opcodes obey omod even where denormal results are kept.
    if (const Expr number = cube(); number.exists()) return modified(result_, number, !mode_.ieee);
    const Expr number = float_result();
    return number.exists() ? modified(result_, number) : Expr{};
  }

  [[nodiscard]] Expr float_result() const {
    if (const Expr number = arithmetic(src_); number.exists()) return number;
    if (const Expr number = ordering(src_); number.exists()) return number;
    if (const Expr number = unary_or_division(); number.exists()) return number;
    return conversion();
  }

  [[nodiscard]] Expr flag() const {
    if (instruction_.opcode == Opcode::v_div_scale_f32 || instruction_.opcode == Opcode::v_div_scale_f64) {
      return division_scale_flag(source_, src_[1], src_[2]);
    }
    if (info_.format != rdna::Format::Vopc || !is_float(info_.sources[0])) return {};
    // The mnemonic is v_cmp_CONDITION_TYPE or v_cmpx_CONDITION_TYPE.
    const std::string_view stem = info_.mnemonic.substr(0, info_.mnemonic.rfind('_'));
    const std::string_view condition = stem.substr(stem.rfind('_') + 1);
    if (condition == "class") return is_in_class(source_, src_[0], src_[1]);
    return compare(source_, condition, src_[0], src_[1]).value_or(Expr{});
  }

  [[nodiscard]] Expr modified(const FloatType& type, Expr number) const {
    return modified(type, number, !mode_.ieee && !type.keeps_results);
  }

  [[nodiscard]] Expr modified(const FloatType& type, Expr number, bool obeys_omod) const {
    const Expr scaled = obeys_omod && instruction_.omod != 0 ? output_scaled(type, number, instruction_.omod) : number;
    return instruction_.clamp ? clamped(type, scaled, mode_.dx10_clamp) : scaled;
  }

  [[nodiscard]] Expr cube() const {
    if (!info_.mnemonic.starts_with("v_cube")) return {};
    const CubePoint point = project_onto_cube(source_, src_[0], src_[1], src_[2]);
    switch (instruction_.opcode) {
      case Opcode::v_cubeid_f32: return point.face;
      case Opcode::v_cubesc_f32: return point.s;
      case Opcode::v_cubetc_f32: return point.t;
      default: return forms_.add(source_, point.major_axis, point.major_axis);
    }
  }

  // Rounds twice, and flushes in every mode.
  [[nodiscard]] Expr multiply_add(const Sources& s) const {
    const FloatType type = source_.flushing();
    if (type.fault == Fault::MadFused) return forms_.fused_multiply_add(type, type, s[0], s[1], s[2]);
    return forms_.add(type, forms_.multiply(type, s[0], s[1]), s[2]);
  }

  [[nodiscard]] Expr multiply_legacy(const FloatType& type, Expr a, Expr b) const {
    return legacy_product(type, a, b, forms_.multiply(type, a, b));
  }

  [[nodiscard]] Expr multiply_for_lighting(const Sources& s) const {
    const std::uint64_t lowest = source_.sign_bit() | (source_.infinity() - 1);
    const Expr unlit =
        source_.is_nan(s[1]) | uge(s[1], lowest) | source_.counts_as_zero(s[2]) | ugt(s[2], source_.infinity());
    return select(unlit, lowest, multiply_legacy(source_, s[0], s[1]));
  }

  // clang-format off
  [[nodiscard]] Expr arithmetic(const Sources& s) const {
    using enum Opcode;
    switch (instruction_.opcode) {
      case v_add_f16: case v_add_f32: case v_add_f64: case v_pk_add_f16:
        return forms_.add(source_, s[0], s[1]);
      case v_sub_f16: case v_sub_f32:
        return forms_.add(source_, s[0], source_.negated(s[1]));
      case v_subrev_f16: case v_subrev_f32:
        return forms_.add(source_, source_.negated(s[0]), s[1]);
      case v_mul_f16: case v_mul_f32: case v_mul_f64: case v_pk_mul_f16:
        return forms_.multiply(source_, s[0], s[1]);
      case v_fma_f16: case v_fmac_f16: case v_fmaak_f16: case v_fmamk_f16: case v_pk_fma_f16: case v_pk_fmac_f16:
      case v_fma_f32: case v_fmac_f32: case v_fmaak_f32: case v_fmamk_f32: case v_fma_f64:
        return forms_.fused_multiply_add(source_, source_, s[0], s[1], s[2]);
      case v_mad_f32: case v_mac_f32: case v_madak_f32: case v_madmk_f32:
        return multiply_add(s);
      case v_mul_legacy_f32:
        return multiply_legacy(source_, s[0], s[1]);
      case v_mad_legacy_f32: case v_mac_legacy_f32:
        return forms_.add(source_.flushing(), multiply_legacy(source_.flushing(), s[0], s[1]), s[2]);
      case v_mullit_f32:
        return multiply_for_lighting(s);
      case v_ldexp_f16: case v_ldexp_f32: case v_ldexp_f64:
        return load_exponent(source_, s[0], integer_type(info_.sources[1]).extended(s[1]));
      default:
        return {};
    }
  }

  [[nodiscard]] Expr ordering(const Sources& s) const {
    using enum Opcode;
    switch (instruction_.opcode) {
      case v_min_f16: case v_min_f32: case v_min_f64: case v_pk_min_f16:
        return forms_.minimum(source_, s[0], s[1]);
      case v_max_f16: case v_max_f32: case v_max_f64: case v_pk_max_f16:
        return forms_.maximum(source_, s[0], s[1]);
      case v_min3_f16: case v_min3_f32:
        return forms_.minimum(source_, forms_.minimum(source_, s[0], s[1]), s[2]);
      case v_max3_f16: case v_max3_f32:
        return forms_.maximum(source_, forms_.maximum(source_, s[0], s[1]), s[2]);
      case v_med3_f16: case v_med3_f32:
        return forms_.median(source_, s[0], s[1], s[2]);
      default:
        return {};
    }
  }

  [[nodiscard]] Expr unary_or_division() const {
    using enum Opcode;
    const Expr x = src_[0];
    switch (instruction_.opcode) {
      case v_floor_f16: case v_floor_f32: case v_floor_f64:
        return round_to_integral(source_, Rounding::Down, x);
      case v_ceil_f16: case v_ceil_f32: case v_ceil_f64:
        return round_to_integral(source_, Rounding::Up, x);
      case v_trunc_f16: case v_trunc_f32: case v_trunc_f64:
        return round_to_integral(source_, Rounding::TowardZero, x);
      case v_rndne_f16: case v_rndne_f32: case v_rndne_f64:
        return round_to_integral(source_, Rounding::NearestEven, x);
      case v_fract_f16: case v_fract_f32: case v_fract_f64:
        return fractional_part(source_, x);
      case v_frexp_mant_f16: case v_frexp_mant_f32: case v_frexp_mant_f64:
        return frexp_mantissa(source_, x);
      case v_rcp_f16: case v_rcp_f32: case v_rcp_iflag_f32: case v_rcp_f64:
        return root(source_, Root::Reciprocal, x);
      case v_sqrt_f16: case v_sqrt_f32: case v_sqrt_f64:
        return root(source_, Root::Square, x);
      case v_rsq_f16: case v_rsq_f32: case v_rsq_f64:
        return root(source_, Root::ReciprocalSquare, x);
      case v_exp_f16: case v_exp_f32:
        return binary_exponential(source_, x);
      case v_log_f16: case v_log_f32:
        return binary_logarithm(source_, x);
      case v_sin_f16: case v_sin_f32:
        return sine(source_, x);
      case v_cos_f16: case v_cos_f32:
        return cosine(source_, x);
      case v_trig_preop_f64:
        return two_over_pi_segment(source_, x, src_[1]);
      case v_div_scale_f32: case v_div_scale_f64:
        return division_scale(source_, x, src_[1], src_[2]);
      case v_div_fmas_f32: case v_div_fmas_f64:
        return division_multiply_add(source_, x, src_[1], src_[2], inputs_.vcc);
      case v_div_fixup_f16: case v_div_fixup_f32: case v_div_fixup_f64:
        return division_fixup(source_, x, src_[1], src_[2]);
      default:
        return {};
    }
  }

  [[nodiscard]] Expr conversion() const {
    using enum Opcode;
    constexpr IntegerType byte{8, false};
    constexpr IntegerType signed_nibble{4, true};
    const Expr x = src_[0];
    switch (instruction_.opcode) {
      case v_cvt_f16_f32: case v_cvt_f32_f16: case v_cvt_f32_f64: case v_cvt_f64_f32:
        return convert(source_, result_, x);
      case v_cvt_f16_i16: case v_cvt_f32_i32: case v_cvt_f64_i32:
      case v_cvt_f16_u16: case v_cvt_f32_u32: case v_cvt_f64_u32:
        return forms_.from_integer(integer_type(info_.sources[0]), result_, x, 0);
      case v_cvt_f32_ubyte0: return forms_.from_integer(byte, result_, x, 0);
      case v_cvt_f32_ubyte1: return forms_.from_integer(byte, result_, x >> 8, 0);
      case v_cvt_f32_ubyte2: return forms_.from_integer(byte, result_, x >> 16, 0);
      case v_cvt_f32_ubyte3: return forms_.from_integer(byte, result_, x >> 24, 0);
      case v_cvt_off_f32_i4: return forms_.from_integer(signed_nibble, result_, x, -4);
      default: return {};
    }
  }

  [[nodiscard]] Expr integer_result() const {
    using enum Opcode;
    const IntegerType integer = integer_type(info_.result);
    const Expr x = src_[0];
    switch (instruction_.opcode) {
      case v_cvt_i16_f16: case v_cvt_i32_f32: case v_cvt_i32_f64:
      case v_cvt_u16_f16: case v_cvt_u32_f32: case v_cvt_u32_f64:
        return to_integer(source_, integer, x);
      case v_cvt_flr_i32_f32:
        return saturate_to_integer(source_, integer, round_to_integral(source_, Rounding::Down, x));
      case v_cvt_rpi_i32_f32:
        return saturate_to_integer(source_, integer, round_half_up(source_, x));
      case v_cvt_norm_i16_f16: case v_cvt_norm_u16_f16:
        return to_normalized(source_, integer, x);
      case v_frexp_exp_i16_f16: case v_frexp_exp_i32_f32: case v_frexp_exp_i32_f64:
        return frexp_exponent(source_, x) & integer.mask();
      case v_cvt_pk_u8_f32:
        return inserted_byte();
      default:
        return {};
    }
  }

  [[nodiscard]] Expr converted_half(Expr x) const {
    using enum Opcode;
    const FloatType half = FloatType::of(16, mode_);
    switch (instruction_.opcode) {
      case v_cvt_pkrtz_f16_f32:
        return modified(half, convert(source_, half.rounded(Rounding::TowardZero), x));
      case v_pack_b32_f16:
        return modified(half, half.passed(half.flushed_input(x)));
      case v_cvt_pknorm_i16_f16: case v_cvt_pknorm_i16_f32:
        return to_normalized(source_, {16, true}, x);
      case v_cvt_pknorm_u16_f16: case v_cvt_pknorm_u16_f32:
        return to_normalized(source_, {16, false}, x);
      default:
        return {};
    }
  }
  // clang-format on

  [[nodiscard]] Expr converted_pair() const {
    const Expr lower = converted_half(src_[0]);
    return lower.exists() ? lower | (converted_half(src_[1]) << 16) : Expr{};
  }

  [[nodiscard]] Expr inserted_byte() const {
    const Expr byte = to_integer(source_, {8, false}, round_to_integral(source_, source_.rounding, src_[0]));
    const Expr position = (src_[1] & 3) << 3;
    return (src_[2] & ~(like(byte, 0xff) << position)) | (byte << position);
  }

  [[nodiscard]] Expr packed_half(unsigned selects, unsigned negations) const {
    Sources halves;
    for (std::size_t i = 0; i < halves.size() && src_[i].exists(); ++i) {
      halves[i] = half_of(src_[i], has_bit(selects, i));
      if (has_bit(negations, i)) halves[i] = source_.negated(halves[i]);
    }
    const Expr number = arithmetic(halves);
    return modified(source_, number.exists() ? number : ordering(halves));
  }

  [[nodiscard]] Expr packed() const {
    // v_pk_fmac_f16 is a Vop2 opcode, with no fields that choose halves.
    if (info_.format != rdna::Format::Vop3p) return packed_half(0, 0) | (packed_half(7, 0) << 16);
    return packed_half(instruction_.op_sel, instruction_.neg) |
           (packed_half(instruction_.op_sel_hi, instruction_.neg_hi) << 16);
  }

  // As f32, flushed by the mode of its own format. Here op_sel_hi marks an f16 source and neg_hi means abs.
  [[nodiscard]] Expr mixed_source(std::size_t index) const {
    Expr x = has_bit(instruction_.op_sel_hi, index) ? convert(FloatType::of(16, mode_), source_.quieting(false),
                                                              half_of(src_[index], has_bit(instruction_.op_sel, index)))
                                                    : src_[index];
    if (has_bit(instruction_.neg_hi, index)) x = source_.magnitude(x);
    return has_bit(instruction_.neg, index) ? source_.negated(x) : x;
  }

  [[nodiscard]] Expr mixed_precision() const {
    if (!is_float(info_.result)) return {};
    const Expr number = modified(
        result_, forms_.fused_multiply_add(source_, result_, mixed_source(0), mixed_source(1), mixed_source(2)));
    if (instruction_.opcode == Opcode::v_fma_mixlo_f16) return (inputs_.old_dst & 0xffff'0000U) | number;
    if (instruction_.opcode == Opcode::v_fma_mixhi_f16) return (inputs_.old_dst & 0xffff) | (number << 16);
    return number;
  }

  const rdna::Instruction& instruction_;
  const rdna::OpcodeInfo& info_;
  const VectorInputs& inputs_;
  const FloatMode& mode_;
  const Forms& forms_;
  FloatType source_;  // of the first operand
  FloatType result_;
  Sources src_;
};

}  // namespace

std::optional<VectorOutputs> lower_float(ir::Builder& /*builder*/, const rdna::Instruction& instruction,
                                         const VectorInputs& inputs, const FloatMode& mode,
                                         const CompileOptions& options) {
  return FloatLowering(instruction, inputs, mode, options).lower();
}

}  // namespace lockstep::translate
