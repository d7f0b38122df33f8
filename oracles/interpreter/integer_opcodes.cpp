// Integer and bit operations, scalar and vector. Operands arrive extended to 64 bits and the result is cut to its
// width afterwards, so one function serves every width. SCC traits mean nothing to vector opcodes.
#include <algorithm>
#include <string>

#include "oracles/interpreter/semantics.hpp"

namespace lockstep::interp {
namespace {

using enum Spread;

constexpr u8 a_steers = 1;
constexpr u8 b_steers = 2;
constexpr u8 c_steers = 4;
constexpr u64 all = all_ones;
constexpr u64 low24 = 0xffffff;

i64 as_signed(u64 x) { return static_cast<i64>(x); }
u64 as_bits(i64 x) { return static_cast<u64>(x); }
u64 signed24(u64 x) { return as_bits(sign_extend(x, 24)); }

u64 with_carry(Lane& l, u64 exact) {
  l.flag = exact >> 32 != 0;
  return exact;
}

u64 with_overflow(Lane& l, u64 exact) {
  l.flag = as_signed(exact) != sign_extend(exact, 32);
  return exact;
}

u64 lesser(Lane& l) {
  l.flag = as_signed(l.a) < as_signed(l.b);
  return l.flag ? l.a : l.b;
}

u64 greater(Lane& l) {
  l.flag = as_signed(l.a) > as_signed(l.b);
  return l.flag ? l.a : l.b;
}

u64 least(Lane& l) { return as_bits(std::min({as_signed(l.a), as_signed(l.b), as_signed(l.c)})); }
u64 greatest(Lane& l) { return as_bits(std::max({as_signed(l.a), as_signed(l.b), as_signed(l.c)})); }
u64 median(Lane& l) { return l.a + l.b + l.c - least(l) - greatest(l); }

// The flag is bit 64 of the exact sum, which for the signed opcode is its sign.
u64 wide_multiply_add(Lane& l) {
  const bool is_signed = l.step->semantics->has(Signed);
  const auto widen = [&](u64 x) { return is_signed ? i128{as_signed(x)} : i128{x}; };
  const i128 exact = widen(l.a) * widen(l.b) + widen(l.c);
  l.flag = (exact >> 64 & 1) != 0;
  if (!l.step->clamp) return static_cast<u64>(exact);
  return static_cast<u64>(is_signed ? std::clamp<i128>(exact, INT64_MIN, INT64_MAX) : std::min<i128>(exact, all));
}

u64 average_bytes(Lane& l) {
  u64 result = 0;
  for (unsigned first = 0; first < 32; first += 8) {
    result |= (field(l.a, first, 8) + field(l.b, first, 8) + field(l.c, first, 1)) >> 1 << first;
  }
  return result;
}

void add_for_both_signs(SemanticsTable& table, std::string_view unsigned_names, std::string_view signed_names,
                        Semantics semantics) {
  table.add(unsigned_names, semantics);
  semantics.traits |= Signed;
  table.add(signed_names, semantics);
}

void add_sums(SemanticsTable& table) {
  const Function add = [](Lane& l) { return with_carry(l, l.a + l.b + l.c); };
  const Function subtract = [](Lane& l) { return with_carry(l, l.a - l.b - l.c); };
  add_for_both_signs(table, "s_add_u32 v_add_nc_u32 v_add_co_u32 v_add_co_ci_u32 v_add_nc_u16 v_pk_add_u16",
                     "v_add_nc_i32 v_add_nc_i16 v_pk_add_i16", {add, Saturates | SccFromFlag, Upward});
  add_for_both_signs(table, "s_sub_u32 v_sub_nc_u32 v_sub_co_u32 v_sub_co_ci_u32 v_sub_nc_u16 v_pk_sub_u16",
                     "v_sub_nc_i32 v_sub_nc_i16 v_pk_sub_i16", {subtract, Saturates | SccFromFlag, Upward});
  table.add("v_subrev_nc_u32 v_subrev_co_u32 v_subrev_co_ci_u32",
            {[](Lane& l) { return with_carry(l, l.b - l.a - l.c); }, Saturates, Upward});
  table.add("s_addc_u32", {add, TakesScc | SccFromFlag, Upward});
  table.add("s_subb_u32", {subtract, TakesScc | SccFromFlag, Upward});
  table.add("s_add_i32 s_addk_i32",
            {[](Lane& l) { return with_overflow(l, l.a + l.b); }, Signed | SccFromFlag, Upward});
  table.add("s_sub_i32", {[](Lane& l) { return with_overflow(l, l.a - l.b); }, Signed | SccFromFlag, Upward});
  table.add("v_add3_u32", {add, 0, Upward});
  table.add("v_xad_u32", {[](Lane& l) { return (l.a ^ l.b) + l.c; }, 0, Upward});
  table.add("v_lshl_add_u32", {[](Lane& l) { return (l.a << l.b % 32) + l.c; }, 0, Upward, b_steers, {all, 31, all}});
  table.add("v_add_lshl_u32", {[](Lane& l) { return (l.a + l.b) << l.c % 32; }, 0, Upward, c_steers, {all, all, 31}});
  for (unsigned count = 1; count <= 4; ++count) {
    table.add("s_lshl" + std::to_string(count) + "_add_u32",
              {.function = [](Lane& l) { return with_carry(l, (l.a << l.variant) + l.b); },
               .traits = SccFromFlag,
               .spread = Upward,
               .variant = count});
  }
  // The difference wraps to 32 bits before its sign is looked at.
  table.add("s_abs_i32 s_absdiff_i32",
            {[](Lane& l) { return sign_extend(l.a - l.b, 32) < 0 ? l.b - l.a : l.a - l.b; }, SccIfNonzero});
  table.add("v_lerp_u8", {average_bytes});
}

void add_products(SemanticsTable& table) {
  const Function multiply_add = [](Lane& l) { return l.a * l.b + l.c; };
  constexpr std::array<u64, 3> narrow{low24, low24, all};
  add_for_both_signs(table, "v_mul_lo_u32 v_mul_lo_u16 v_pk_mul_lo_u16", "s_mul_i32 s_mulk_i32 v_mul_lo_i32",
                     {multiply_add, 0, Upward});
  add_for_both_signs(table, "v_mad_u16 v_mad_u32_u16 v_pk_mad_u16", "v_mad_i16 v_mad_i32_i16 v_pk_mad_i16",
                     {multiply_add, Saturates, Upward});
  add_for_both_signs(table, "s_mul_hi_u32 v_mul_hi_u32", "s_mul_hi_i32 v_mul_hi_i32",
                     {[](Lane& l) { return l.a * l.b >> 32; }});
  add_for_both_signs(table, "v_mad_u64_u32", "v_mad_i64_i32", {wide_multiply_add, 0, Upward});
  table.add("v_mul_u32_u24 v_mad_u32_u24",
            {[](Lane& l) { return (l.a & low24) * (l.b & low24) + l.c; }, Saturates, Upward, 0, narrow});
  table.add("v_mul_i32_i24 v_mad_i32_i24",
            {[](Lane& l) { return signed24(l.a) * signed24(l.b) + l.c; }, Signed | Saturates, Upward, 0, narrow});
  table.add("v_mul_hi_u32_u24",
            {[](Lane& l) { return (l.a & low24) * (l.b & low24) >> 32; }, 0, Everywhere, 0, narrow});
  table.add("v_mul_hi_i32_i24",
            {[](Lane& l) { return signed24(l.a) * signed24(l.b) >> 32; }, 0, Everywhere, 0, narrow});
}

void add_extremes(SemanticsTable& table) {
  add_for_both_signs(table, "s_min_u32 v_min_u32 v_min_u16 v_pk_min_u16", "s_min_i32 v_min_i32 v_min_i16 v_pk_min_i16",
                     {lesser, SccFromFlag});
  add_for_both_signs(table, "s_max_u32 v_max_u32 v_max_u16 v_pk_max_u16", "s_max_i32 v_max_i32 v_max_i16 v_pk_max_i16",
                     {greater, SccFromFlag});
  add_for_both_signs(table, "v_min3_u32 v_min3_u16", "v_min3_i32 v_min3_i16", {least});
  add_for_both_signs(table, "v_max3_u32 v_max3_u16", "v_max3_i32 v_max3_i16", {greatest});
  add_for_both_signs(table, "v_med3_u32 v_med3_u16", "v_med3_i32 v_med3_i16", {median});
}

void add_logic(SemanticsTable& table) {
  enum Form : u8 { Scalar = 1, Vector = 2, WriteExec = 4 };
  struct Gate {
    std::string name;
    Function function;
    unsigned forms;  // besides saveexec, which all have
  };
  const std::array<Gate, 10> gates{{
      {"and", [](Lane& l) { return l.a & l.b; }, Scalar | Vector},
      {"or", [](Lane& l) { return l.a | l.b; }, Scalar | Vector},
      {"xor", [](Lane& l) { return l.a ^ l.b; }, Scalar | Vector},
      {"xnor", [](Lane& l) { return ~(l.a ^ l.b); }, Scalar | Vector},
      {"nand", [](Lane& l) { return ~(l.a & l.b); }, Scalar},
      {"nor", [](Lane& l) { return ~(l.a | l.b); }, Scalar},
      {"andn2", [](Lane& l) { return l.a & ~l.b; }, Scalar | WriteExec},
      {"orn2", [](Lane& l) { return l.a | ~l.b; }, Scalar},
      {"andn1", [](Lane& l) { return ~l.a & l.b; }, WriteExec},
      {"orn1", [](Lane& l) { return ~l.a | l.b; }, 0},
  }};
  for (const Gate& gate : gates) {
    const auto add_widths = [&](const char* form, u32 traits) {
      table.add(fmt::format("s_{0}{1}_b32 s_{0}{1}_b64", gate.name, form),
                {gate.function, traits | SccIfNonzero, Bitwise});
    };
    add_widths("_saveexec", SavesExec);
    if ((gate.forms & Scalar) != 0) add_widths("", 0);
    if ((gate.forms & WriteExec) != 0) add_widths("_wrexec", CopiesToExec);
    if ((gate.forms & Vector) != 0) table.add("v_" + gate.name + "_b32", {gate.function, 0, Bitwise});
  }
  table.add("s_not_b32 s_not_b64 v_not_b32", {[](Lane& l) { return ~l.a; }, SccIfNonzero, Bitwise});
  table.add("v_or3_b32", {[](Lane& l) { return l.a | l.b | l.c; }, 0, Bitwise});
  table.add("v_xor3_b32", {[](Lane& l) { return l.a ^ l.b ^ l.c; }, 0, Bitwise});
  table.add("v_and_or_b32", {[](Lane& l) { return (l.a & l.b) | l.c; }, 0, Bitwise});
  table.add("v_bfi_b32", {[](Lane& l) { return (l.a & l.b) | (~l.a & l.c); }, 0, Bitwise});
}

template <bool IsSigned>
u64 pack_saturated(Lane& l) {
  const auto half = [](u64 x) {
    return as_bits(std::clamp<i64>(as_signed(x), IsSigned ? -0x8000 : 0, IsSigned ? 0x7fff : 0xffff)) & 0xffff;
  };
  return half(l.a) | half(l.b) << 16;
}

u64 saturate_to_bytes(Lane& l) {
  const auto byte = [](u64 x) { return as_bits(std::clamp<i64>(sign_extend(x, 16), 0, 0xff)); };
  return byte(l.a) | byte(l.a >> 16) << 8;
}

void add_moves(SemanticsTable& table) {
  const Function second_if_set = [](Lane& l) { return l.c != 0 ? l.b : l.a; };
  const Function first_if_set = [](Lane& l) { return l.c != 0 ? l.a : l.b; };
  table.add("s_mov_b32 s_mov_b64 v_mov_b32", {[](Lane& l) { return l.a; }, 0, Bitwise});
  table.add("s_movk_i32", {[](Lane& l) { return l.b; }, Signed, Bitwise});
  table.add("s_cmovk_i32", {second_if_set, Signed | TakesScc, Bitwise});
  table.add("v_cndmask_b32", {second_if_set, 0, Bitwise});
  table.add("s_cselect_b32 s_cselect_b64", {first_if_set, TakesScc, Bitwise});
  table.add("s_cmov_b32 s_cmov_b64", {first_if_set, TakesScc | Accumulates, Bitwise});
  table.add("s_sext_i32_i8", {[](Lane& l) { return as_bits(sign_extend(l.a, 8)); }, 0, Bitwise});
  table.add("s_sext_i32_i16", {[](Lane& l) { return as_bits(sign_extend(l.a, 16)); }, 0, Bitwise});
  table.add("s_pack_ll_b32_b16", {[](Lane& l) { return (l.a & 0xffff) | l.b << 16; }, 0, Bitwise});
  table.add("s_pack_lh_b32_b16", {[](Lane& l) { return (l.a & 0xffff) | (l.b & 0xffff0000); }, 0, Bitwise});
  table.add("s_pack_hh_b32_b16", {[](Lane& l) { return l.a >> 16 | (l.b & 0xffff0000); }, 0, Bitwise});
  table.add("v_sat_pk_u8_i16", {saturate_to_bytes, ClearsHighHalf});
  table.add("v_cvt_pk_u16_u32", {pack_saturated<false>, 0, Halves});
  table.add("v_cvt_pk_i16_i32", {pack_saturated<true>, Signed, Halves});
}

u64 shift_left(const Lane& l, u64 x, u64 count) { return x << (count & (l.width - 1)); }
u64 shift_right(const Lane& l, u64 x, u64 count) { return x >> (count & (l.width - 1)); }
u64 shift_right_signed(const Lane& l, u64 x, u64 count) {
  return as_bits(sign_extend(x, l.width) >> (count & (l.width - 1)));
}

// A signed field that runs past the top of the source repeats the source's sign.
u64 extract_field(const Lane& l, u64 first, u64 size, bool is_signed) {
  const auto count = static_cast<unsigned>(std::min<u64>(size, 64));
  if (count == 0) return 0;
  if (is_signed) return as_bits(sign_extend(shift_right_signed(l, l.a, first), count));
  return shift_right(l, l.a, first) & low_mask(count);
}

u64 permute_bytes(Lane& l) {
  const u64 bytes = l.a << 32 | l.b;
  u64 result = 0;
  for (unsigned first = 0; first < 32; first += 8) {
    const auto select = static_cast<unsigned>(field(l.c, first, 8));
    u64 byte = select == 12 ? 0 : 0xff;
    if (select < 8) byte = field(bytes, select * 8, 8);
    if (select >= 8 && select < 12) byte = bit(bytes, (select - 8) * 16 + 15) ? 0xff : 0;
    result |= byte << first;
  }
  return result;
}

void add_shifts(SemanticsTable& table) {
  const auto add = [&](const char* names, Function function, u32 traits, u8 controls, std::array<u64, 3> used) {
    table.add(names, {function, traits, Bitwise, controls, used});
  };
  constexpr std::array<u64, 3> count_in_a{63, all, all};
  constexpr std::array<u64, 3> count_in_b{all, 63, all};
  add(
      "s_lshl_b32 s_lshl_b64 v_lshl_or_b32", [](Lane& l) { return shift_left(l, l.a, l.b) | l.c; }, SccIfNonzero,
      b_steers, count_in_b);
  add("s_lshr_b32 s_lshr_b64", [](Lane& l) { return shift_right(l, l.a, l.b); }, SccIfNonzero, b_steers, count_in_b);
  add(
      "s_ashr_i32 s_ashr_i64", [](Lane& l) { return shift_right_signed(l, l.a, l.b); }, SccIfNonzero, b_steers,
      count_in_b);
  add(
      "v_lshlrev_b16 v_lshlrev_b32 v_lshlrev_b64 v_pk_lshlrev_b16", [](Lane& l) { return shift_left(l, l.b, l.a); }, 0,
      a_steers, count_in_a);
  add(
      "v_lshrrev_b16 v_lshrrev_b32 v_lshrrev_b64 v_pk_lshrrev_b16", [](Lane& l) { return shift_right(l, l.b, l.a); }, 0,
      a_steers, count_in_a);
  add(
      "v_ashrrev_i16 v_ashrrev_i32 v_ashrrev_i64 v_pk_ashrrev_i16",
      [](Lane& l) { return shift_right_signed(l, l.b, l.a); }, 0, a_steers, count_in_a);
  add("s_bfe_u32 s_bfe_u64", [](Lane& l) { return extract_field(l, l.b, field(l.b, 16, 7), false); }, SccIfNonzero,
      b_steers, {all, 0x7f003f, 0});
  add("s_bfe_i32 s_bfe_i64", [](Lane& l) { return extract_field(l, l.b, field(l.b, 16, 7), true); }, SccIfNonzero,
      b_steers, {all, 0x7f003f, 0});
  add("v_bfe_u32", [](Lane& l) { return extract_field(l, l.b, l.c % 32, false); }, 0, b_steers | c_steers,
      {all, 31, 31});
  add("v_bfe_i32", [](Lane& l) { return extract_field(l, l.b, l.c % 32, true); }, 0, b_steers | c_steers,
      {all, 31, 31});
  add("s_bfm_b32 s_bfm_b64 v_bfm_b32", [](Lane& l) { return shift_left(l, shift_left(l, 1, l.a) - 1, l.b); }, 0,
      a_steers | b_steers, {63, 63, 0});
  add(
      "s_bitset0_b32 s_bitset0_b64", [](Lane& l) { return l.b & ~shift_left(l, 1, l.a); }, Accumulates, a_steers,
      count_in_a);
  add(
      "s_bitset1_b32 s_bitset1_b64", [](Lane& l) { return l.b | shift_left(l, 1, l.a); }, Accumulates, a_steers,
      count_in_a);
  add("v_alignbit_b32", [](Lane& l) { return (l.a << 32 | l.b) >> l.c % 32; }, 0, c_steers, {all, all, 31});
  add("v_alignbyte_b32", [](Lane& l) { return (l.a << 32 | l.b) >> l.c % 4 * 8; }, 0, c_steers, {all, all, 3});
  add("v_perm_b32", permute_bytes, 0, c_steers, {all, all, all});
}

u64 count_ones(u64 x) { return static_cast<u64>(std::popcount(x)); }
u64 inverted(const Lane& l) { return ~l.a & low_mask(l.source_width); }
u64 first_from_bottom(u64 x) { return x == 0 ? all : static_cast<u64>(std::countr_zero(x)); }
u64 first_from_top(const Lane& l, u64 x) { return x == 0 ? all : l.source_width - static_cast<u64>(std::bit_width(x)); }

// Each run of `from` bits becomes a run of `to` bits, all set if any was.
u64 regroup(const Lane& l, unsigned from, unsigned to) {
  u64 result = 0;
  for (unsigned group = 0; group < l.source_width / from; ++group) {
    if (field(l.a, group * from, from) != 0) result |= low_mask(to) << group * to;
  }
  return result;
}

void add_bit_counts(SemanticsTable& table) {
  table.add("s_brev_b32 s_brev_b64 v_bfrev_b32", {[](Lane& l) { return reverse_bits(l.a, l.width); }, 0, Bitwise});
  table.add("s_bcnt1_i32_b32 s_bcnt1_i32_b64 v_bcnt_u32_b32",
            {[](Lane& l) { return count_ones(l.a) + l.b; }, SccIfNonzero});
  table.add("s_bcnt0_i32_b32 s_bcnt0_i32_b64", {[](Lane& l) { return count_ones(inverted(l)); }, SccIfNonzero});
  table.add("s_ff1_i32_b32 s_ff1_i32_b64 v_ffbl_b32", {[](Lane& l) { return first_from_bottom(l.a); }});
  table.add("s_ff0_i32_b32 s_ff0_i32_b64", {[](Lane& l) { return first_from_bottom(inverted(l)); }});
  table.add("s_flbit_i32_b32 s_flbit_i32_b64 v_ffbh_u32", {[](Lane& l) { return first_from_top(l, l.a); }});
  table.add("s_flbit_i32 s_flbit_i32_i64 v_ffbh_i32",
            {[](Lane& l) { return first_from_top(l, bit(l.a, l.source_width - 1) ? inverted(l) : l.a); }});
  table.add("s_wqm_b32 s_wqm_b64", {[](Lane& l) { return regroup(l, 4, 4); }, SccIfNonzero});
  table.add("s_quadmask_b32 s_quadmask_b64", {[](Lane& l) { return regroup(l, 4, 1); }, SccIfNonzero});
  table.add("s_bitreplicate_b64_b32", {[](Lane& l) { return regroup(l, 1, 2); }, 0, Bitwise});
  table.add("v_mbcnt_lo_u32_b32", {[](Lane& l) { return count_ones(l.a & low_mask(l.index)) + l.b; }});
  table.add("v_mbcnt_hi_u32_b32", {[](Lane& l) { return count_ones(l.a << 32 & low_mask(l.index)) + l.b; }});
}

}  // namespace

void add_integer_opcodes(SemanticsTable& table) {
  add_sums(table);
  add_products(table);
  add_extremes(table);
  add_logic(table);
  add_moves(table);
  add_shifts(table);
  add_bit_counts(table);
}

}  // namespace lockstep::interp
