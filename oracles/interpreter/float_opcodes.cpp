// Float opcodes, each written once for all its precisions. The ALU applies neg, abs, omod and clamp around them.
#include <algorithm>
#include <string>

#include "oracles/interpreter/semantics.hpp"
#include "oracles/interpreter/transcendental.hpp"

namespace lockstep::interp {
namespace {

using soft::Env;
using soft::Rounding;

u64 legacy_product(const Env& env, u64 a, u64 b) {
  return env.is_zero(env.input(a)) || env.is_zero(env.input(b)) ? 0 : soft::multiply(env, a, b);
}

// The mad opcodes round twice, and flush everything in every mode.
template <u64 (*Product)(const Env&, u64, u64)>
u64 multiply_then_add(Lane& l) {
  const Env env = l.in.with_denormals(false, false);
  return soft::add(env, Product(env, l.a, l.b), l.c);
}

u64 fused_mad(Lane& l) {
  const Env env = l.in.with_denormals(false, false);
  return soft::fma(env, env, l.a, l.b, l.c);
}

u64 fused_legacy_mad(Lane& l) {
  const Env env = l.in.with_denormals(false, false);
  return env.is_zero(env.input(l.a)) || env.is_zero(env.input(l.b)) ? soft::add(env, 0, l.c) : fused_mad(l);
}

u64 unfused_fma(Lane& l) { return soft::add(l.in, soft::multiply(l.in, l.a, l.b), l.c); }

u64 multiply_for_lighting(Lane& l) {
  const Env& env = l.in;
  const u64 lowest = env.sign | env.largest();
  const bool unlit = l.b == lowest || l.b == (env.sign | env.infinity) || env.is_nan(l.b) ||
                     soft::compare(env, l.c, 0) != soft::Greater;
  return unlit ? lowest : legacy_product(env, l.a, l.b);
}

// Each operand obeys the denormal mode of its own precision.
template <bool Fused>
u64 mixed_fma(Lane& l) {
  const Env half(16, *l.mode);
  const Env single(32, *l.mode);
  const Env exact = single.with_denormals(true, true);
  const auto widen = [&](u64 x, unsigned i) {
    return bit(l.step->op_sel_hi, i) ? soft::convert(half, exact, x) : single.input(x);
  };
  if (Fused) return soft::fma(exact, l.out, widen(l.a, 0), widen(l.b, 1), widen(l.c, 2));
  const u64 product = soft::multiply(exact, widen(l.a, 0), widen(l.b, 1));
  return soft::convert(exact, l.out, soft::add(exact, product, widen(l.c, 2)));
}

u64 least(Lane& l) { return soft::minimum(l.in, soft::minimum(l.in, l.a, l.b), l.c); }
u64 greatest(Lane& l) { return soft::maximum(l.in, soft::maximum(l.in, l.a, l.b), l.c); }

u64 median(Lane& l) {
  const Env& env = l.in;
  if (env.is_nan(l.a) || env.is_nan(l.b) || env.is_nan(l.c)) return least(l);
  return soft::maximum(env, soft::minimum(env, l.a, l.b), soft::minimum(env, soft::maximum(env, l.a, l.b), l.c));
}

void add_multiply_adds(SemanticsTable& table) {
  const auto add = [&](const char* mnemonics, Function function, Function otherwise, u32 traits = 0) {
    table.add(mnemonics, {.function = function, .traits = traits | Rounds, .fused_otherwise = otherwise});
  };
  const Function fused = [](Lane& l) { return soft::fma(l.in, l.in, l.a, l.b, l.c); };
  add("v_fma_f16 v_fma_f32 v_fma_f64 v_pk_fma_f16 v_fmamk_f16 v_fmamk_f32 v_fmaak_f16 v_fmaak_f32", fused, unfused_fma);
  add("v_fmac_f16 v_fmac_f32 v_pk_fmac_f16", fused, unfused_fma, Accumulates);
  add("v_fma_mix_f32 v_fma_mixlo_f16", mixed_fma<true>, mixed_fma<false>, MixedPrecision);
  add("v_fma_mixhi_f16", mixed_fma<true>, mixed_fma<false>, MixedPrecision | WritesHighHalf);
  add("v_mad_f32 v_madmk_f32 v_madak_f32", multiply_then_add<soft::multiply>, fused_mad);
  add("v_mac_f32", multiply_then_add<soft::multiply>, fused_mad, Accumulates);
  add("v_mad_legacy_f32", multiply_then_add<legacy_product>, fused_legacy_mad);
  add("v_mac_legacy_f32", multiply_then_add<legacy_product>, fused_legacy_mad, Accumulates);
}

void add_arithmetic(SemanticsTable& table) {
  table.add("v_add_f16 v_add_f32 v_add_f64 v_pk_add_f16", {[](Lane& l) { return soft::add(l.in, l.a, l.b); }, Rounds});
  table.add("v_sub_f16 v_sub_f32", {[](Lane& l) { return soft::add(l.in, l.a, l.b ^ l.in.sign); }, Rounds});
  table.add("v_subrev_f16 v_subrev_f32", {[](Lane& l) { return soft::add(l.in, l.a ^ l.in.sign, l.b); }, Rounds});
  table.add("v_mul_f16 v_mul_f32 v_mul_f64 v_pk_mul_f16",
            {[](Lane& l) { return soft::multiply(l.in, l.a, l.b); }, Rounds});
  table.add("v_mul_legacy_f32", {[](Lane& l) { return legacy_product(l.in, l.a, l.b); }, Rounds});
  table.add("v_mullit_f32", {multiply_for_lighting, Rounds});
  table.add("v_min_f16 v_min_f32 v_min_f64 v_pk_min_f16", {[](Lane& l) { return soft::minimum(l.in, l.a, l.b); }});
  table.add("v_max_f16 v_max_f32 v_max_f64 v_pk_max_f16", {[](Lane& l) { return soft::maximum(l.in, l.a, l.b); }});
  table.add("v_min3_f16 v_min3_f32", {least});
  table.add("v_max3_f16 v_max3_f32", {greatest});
  table.add("v_med3_f16 v_med3_f32", {median});
}

template <Rounding Direction>
u64 to_integral(Lane& l) {
  return soft::round_to_integral(l.in, l.a, Direction);
}

u64 fraction(Lane& l) {
  const Env& env = l.in;
  const u64 rest = soft::add(env, l.a, to_integral<Rounding::Down>(l) ^ env.sign);
  return rest == env.one() ? rest - 1 : rest;
}

// The exponent that leaves a mantissa in [0.5, 1).
i64 binary_exponent(const Lane& l) {
  const u64 x = l.in.input(l.a);
  if (l.in.is_zero(x) || l.in.magnitude(x) >= l.in.infinity) return 0;
  const soft::Exact exact = soft::unpack(l.in, x);
  return exact.exponent + static_cast<int>(std::bit_width(static_cast<u64>(exact.significand)));
}

// Hardware approximates these. The model is the nearest value in every rounding mode; f32 never sees a denormal.
template <u64 (*Operation)(const Env&, u64)>
u64 nearest(Lane& l) {
  const Env env = l.in.with_rounding(Rounding::NearestEven);
  return Operation(l.width == 32 ? env.with_denormals(false, false) : env, l.a);
}

// Sine and cosine are the same, except that they obey the denormal mode.
template <u64 (*Operation)(const Env&, u64)>
u64 nearest_with_denormals(Lane& l) {
  return Operation(l.in.with_rounding(Rounding::NearestEven), l.a);
}

void add_unary(SemanticsTable& table) {
  const auto add = [&](const char* stem, Function function, u32 traits = 0) {
    table.add(fmt::format("v_{0}_f16 v_{0}_f32 v_{0}_f64", stem), {function, traits});
  };
  add("floor", to_integral<Rounding::Down>);
  add("ceil", to_integral<Rounding::Up>);
  add("trunc", to_integral<Rounding::TowardZero>);
  add("rndne", to_integral<Rounding::NearestEven>);
  add("fract", fraction, Rounds);
  add("frexp_mant", [](Lane& l) { return soft::ldexp(l.in, l.a, -binary_exponent(l)); });
  add("rcp", nearest<soft::reciprocal>);
  add("sqrt", nearest<soft::square_root>);
  add("rsq", nearest<soft::reciprocal_square_root>);
  table.add("v_exp_f16 v_exp_f32", {nearest<soft::exp2>});
  table.add("v_log_f16 v_log_f32", {nearest<soft::log2>});
  table.add("v_sin_f16 v_sin_f32", {nearest_with_denormals<soft::sine>});
  table.add("v_cos_f16 v_cos_f32", {nearest_with_denormals<soft::cosine>});
  table.add("v_trig_preop_f64", {.function = [](Lane& l) { return soft::segment_of_two_over_pi(l.in, l.a, l.b % 32); },
                                 .used = {u64{0x7ff} << 52, 31, 0}});
  table.add("v_rcp_iflag_f32", {nearest<soft::reciprocal>});
  table.add("v_frexp_exp_i16_f16 v_frexp_exp_i32_f32 v_frexp_exp_i32_f64",
            {[](Lane& l) { return static_cast<u64>(binary_exponent(l)); }});
  table.add("v_ldexp_f32 v_ldexp_f64", {[](Lane& l) { return soft::ldexp(l.in, l.a, sign_extend(l.b, 32)); }, Rounds});
  table.add("v_ldexp_f16", {.function = [](Lane& l) { return soft::ldexp(l.in, l.a, sign_extend(l.b, 16)); },
                            .traits = Rounds,
                            .used = {all_ones, 0xffff, 0}});
}

// x * factor as an integer within the limits; a NaN gives zero.
u64 to_integer(const Env& env, u64 x, Rounding rounding, i64 lowest, i64 highest, u64 factor = 1) {
  if (env.is_nan(x)) return 0;
  if (env.is_infinite(x)) return static_cast<u64>(env.is_negative(x) ? lowest : highest);
  soft::Exact exact = soft::unpack(env, env.input(x));
  exact.significand *= factor;
  return static_cast<u64>(std::clamp(soft::round_to_integer(exact, rounding), lowest, highest));
}

u64 truncate_to_signed(Lane& l) {
  const auto highest = static_cast<i64>(low_mask(l.width - 1));
  return to_integer(l.in, l.a, Rounding::TowardZero, -highest - 1, highest);
}

u64 truncate_to_unsigned(Lane& l) {
  return to_integer(l.in, l.a, Rounding::TowardZero, 0, static_cast<i64>(low_mask(l.width)));
}

// floor(a + Halves / 2). Unpacked as if it were finite, a NaN is huge, so it saturates by its sign as hardware has it.
template <unsigned Halves>
u64 floor_to_signed(Lane& l) {
  const soft::Exact x = soft::sum(soft::unpack(l.in, l.in.input(l.a)), {false, -1, Halves}, Rounding::Down);
  return static_cast<u64>(std::clamp<i64>(soft::round_to_integer(x, Rounding::Down), INT32_MIN, INT32_MAX));
}

u64 signed_norm(const Lane& l, u64 x) { return to_integer(l.in, x, Rounding::NearestEven, -0x7fff, 0x7fff, 0x7fff); }
u64 unsigned_norm(const Lane& l, u64 x) { return to_integer(l.in, x, Rounding::NearestEven, 0, 0xffff, 0xffff); }
u64 passed_on(const Lane& l, u64 x) { return l.in.is_nan(x) ? l.in.pass_nan(x) : l.in.input(x); }
u64 truncated_half(const Lane& l, u64 x) {
  return soft::convert(l.in, Env(16, *l.mode).with_rounding(Rounding::TowardZero), x);
}

template <u64 (*Half)(const Lane&, u64)>
u64 pack(Lane& l) {
  return (Half(l, l.a) & 0xffff) | Half(l, l.b) << 16;
}

u64 insert_byte(Lane& l) {
  const u64 first = l.b % 4 * 8;
  return (l.c & ~(u64{0xff} << first)) | to_integer(l.in, l.a, l.in.rounding, 0, 0xff) << first;
}

void add_conversions(SemanticsTable& table) {
  const Function from_integer = [](Lane& l) { return soft::from_integer(l.out, static_cast<i64>(l.a)); };
  table.add("v_cvt_f32_u32 v_cvt_f16_u16", {from_integer, Rounds});
  table.add("v_cvt_f64_u32", {from_integer});
  table.add("v_cvt_f32_i32 v_cvt_f16_i16", {from_integer, Signed | Rounds});
  table.add("v_cvt_f64_i32", {from_integer, Signed});
  for (unsigned byte = 0; byte < 4; ++byte) {
    table.add("v_cvt_f32_ubyte" + std::to_string(byte),
              {.function = [](Lane& l) { return soft::round(l.out, {false, 0, field(l.a, l.variant, 8)}); },
               .used = {u64{0xff} << byte * 8, 0, 0},
               .variant = byte * 8});
  }
  table.add("v_cvt_off_f32_i4",
            {.function = [](Lane& l) { return soft::ldexp(l.out, soft::from_integer(l.out, sign_extend(l.a, 4)), -4); },
             .used = {15, 0, 0}});
  const Function convert = [](Lane& l) { return soft::convert(l.in, l.out, l.a); };
  table.add("v_cvt_f16_f32 v_cvt_f32_f64", {convert, Rounds});
  table.add("v_cvt_f32_f16 v_cvt_f64_f32", {convert});
  table.add("v_cvt_i32_f32 v_cvt_i32_f64 v_cvt_i16_f16", {truncate_to_signed});
  table.add("v_cvt_u32_f32 v_cvt_u32_f64 v_cvt_u16_f16", {truncate_to_unsigned});
  table.add("v_cvt_flr_i32_f32", {floor_to_signed<0>});
  table.add("v_cvt_rpi_i32_f32", {floor_to_signed<1>});
  table.add("v_cvt_norm_i16_f16", {[](Lane& l) { return signed_norm(l, l.a); }});
  table.add("v_cvt_norm_u16_f16", {[](Lane& l) { return unsigned_norm(l, l.a); }});
  table.add("v_cvt_pknorm_i16_f32 v_cvt_pknorm_i16_f16", {pack<signed_norm>, 0, Spread::Halves});
  table.add("v_cvt_pknorm_u16_f32 v_cvt_pknorm_u16_f16", {pack<unsigned_norm>, 0, Spread::Halves});
  table.add("v_cvt_pkrtz_f16_f32", {pack<truncated_half>, MakesTwoHalves | Rounds, Spread::Halves});
  table.add("v_pack_b32_f16", {pack<passed_on>, MakesTwoHalves, Spread::Halves});
  table.add("v_cvt_pk_u8_f32", {insert_byte, 0, Spread::Bitwise, 3, {all_ones, 3, all_ones}});
}

// The face of a cube map that the direction (a, b, c) points at, and the place on it. Ties go to z, then to y.
struct CubeFace {
  i64 id;
  u64 s;
  u64 t;
  u64 major;
};

CubeFace cube_face(const Lane& l) {
  const Env& env = l.in;
  const u64 x = env.input(l.a);
  const u64 y = env.input(l.b);
  const u64 z = env.input(l.c);
  const auto reaches = [&](u64 p, u64 q) {
    return (soft::compare(env, env.magnitude(p), env.magnitude(q)) & (soft::Greater | soft::Equal)) != 0;
  };
  const auto below_zero = [&](u64 p) { return soft::compare(env, p, 0) == soft::Less; };
  const auto minus = [&](u64 p) { return p ^ env.sign; };
  if (reaches(z, x) && reaches(z, y))
    return below_zero(z) ? CubeFace{5, minus(x), minus(y), z} : CubeFace{4, x, minus(y), z};
  if (reaches(y, x)) return below_zero(y) ? CubeFace{3, x, minus(z), y} : CubeFace{2, x, z, y};
  return below_zero(x) ? CubeFace{1, z, minus(y), x} : CubeFace{0, minus(z), minus(y), x};
}

void add_cube_maps(SemanticsTable& table) {
  table.add("v_cubeid_f32", {[](Lane& l) { return soft::from_integer(l.out, cube_face(l).id); }, AlwaysScales});
  table.add("v_cubesc_f32", {[](Lane& l) { return passed_on(l, cube_face(l).s); }, AlwaysScales});
  table.add("v_cubetc_f32", {[](Lane& l) { return passed_on(l, cube_face(l).t); }, AlwaysScales});
  table.add("v_cubema_f32", {[](Lane& l) { return soft::ldexp(l.out, cube_face(l).major, 1); }, AlwaysScales});
}

int division_scale(const Lane& l) { return l.width == 32 ? 64 : 128; }

// a is the denominator b or the numerator c. It is scaled so that the steps of a division stay in range, and the flag
// tells v_div_fmas that the quotient must be scaled back.
u64 scale_for_division(Lane& l) {
  const Env& env = l.in;
  const u64 x = env.input(l.a);
  const u64 denominator = env.input(l.b);
  const u64 numerator = env.input(l.c);
  const int gap = env.exponent_field(numerator) - env.exponent_field(denominator);
  const int wide_gap = l.width == 32 ? 96 : 768;
  l.flag = gap >= wide_gap || gap <= -wide_gap;
  if (env.is_zero(denominator) || env.is_zero(numerator)) return env.default_nan();
  if (env.is_nan(x)) return x;

  const auto scaled = [&](bool wanted, int direction) {
    return soft::ldexp(env, x, wanted ? direction * division_scale(l) : 0);
  };
  if (gap >= wide_gap) return scaled(x == denominator, 1);
  if (env.exponent_field(denominator) >= 2 * env.bias - 1) return scaled(!l.flag || x == denominator, -1);
  if (l.flag) return scaled(x == numerator, 1);
  const int tiny_numerator = l.width == 32 ? 23 : 53;
  return scaled(env.exponent_field(denominator) == 0 || env.exponent_field(numerator) <= tiny_numerator, 1);
}

int scale_back(const Lane& l) {
  return !l.vcc ? 0 : l.in.exponent_field(l.c) > l.in.bias ? division_scale(l) : -division_scale(l);
}

u64 fma_for_division(Lane& l) {
  return soft::fma(l.in.with_denormals(true, true), l.out, l.a, l.b, l.c, scale_back(l));
}
u64 unfused_for_division(Lane& l) { return soft::ldexp(l.out, unfused_fma(l), scale_back(l)); }

// a is the quotient that was worked out for c / b.
u64 fix_up_division(Lane& l) {
  const Env& env = l.in;
  const u64 denominator = env.input(l.b);
  const u64 numerator = env.input(l.c);
  if (env.is_nan(numerator)) return env.pass_nan(numerator);
  if (env.is_nan(denominator)) return env.pass_nan(denominator);
  const u64 sign = (numerator ^ denominator) & env.sign;
  const bool infinite = env.is_zero(denominator) || env.is_infinite(numerator);
  const bool zero = env.is_infinite(denominator) || env.is_zero(numerator);
  if (infinite) return zero ? env.default_nan() : sign | env.infinity;
  const int gap = env.exponent_field(numerator) - env.exponent_field(denominator);
  if (zero || (l.width != 16 && gap < -env.bias - static_cast<int>(env.fraction_bits))) return sign;
  return sign | std::min(env.magnitude(l.a), env.pole());
}

}  // namespace

void add_float_opcodes(SemanticsTable& table) {
  add_arithmetic(table);
  add_multiply_adds(table);
  add_unary(table);
  add_conversions(table);
  add_cube_maps(table);
  table.add("v_div_scale_f32 v_div_scale_f64", {scale_for_division});
  table.add("v_div_fmas_f32 v_div_fmas_f64",
            {.function = fma_for_division, .traits = TakesVcc | Rounds, .fused_otherwise = unfused_for_division});
  table.add("v_div_fixup_f16 v_div_fixup_f32 v_div_fixup_f64", {fix_up_division});
}

}  // namespace lockstep::interp
