#include "fuzz/programs/opcode_families.hpp"

#include <algorithm>
#include <stdexcept>
#include <string>

#include "recompiler/support/wildcards.hpp"

namespace lockstep::fuzz {
namespace {

std::string_view take_pattern(std::string_view& patterns) {
  const std::string_view first = patterns.substr(0, patterns.find_first_of(" ,"));
  patterns.remove_prefix(std::min(first.size() + 1, patterns.size()));
  return first;
}

std::vector<rdna::Opcode> opcodes(std::string_view patterns) {
  auto found = opcodes_named(patterns);
  if (!found) throw std::logic_error(found.error().message);
  return std::move(*found);
}

}  // namespace

bool is_named(const rdna::OpcodeInfo& row, std::string_view patterns) {
  while (!patterns.empty()) {
    if (fits_pattern(take_pattern(patterns), row.mnemonic)) return true;
  }
  return false;
}

Result<std::vector<rdna::Opcode>> opcodes_named(std::string_view patterns) {
  std::vector<rdna::Opcode> found;
  while (!patterns.empty()) {
    const std::string_view pattern = take_pattern(patterns);
    const std::size_t before = found.size();
    for (const rdna::OpcodeInfo& row : rdna::all_opcodes()) {
      if (fits_pattern(pattern, row.mnemonic)) found.push_back(row.opcode);
    }
    if (found.size() == before && !pattern.empty()) return bad_input("no opcode is called '{}'", pattern);
  }
  return found;
}

bool is_memory_access(const rdna::OpcodeInfo& row) {
  using enum rdna::Format;
  if (row.format == Ds) return !is_named(row, "ds_nop ds_gws_* ds_ordered_count ds_swizzle_b32 ds_*permute_b32");
  if (row.format == Smem) return is_named(row, "s_*load_* s_*store_* s_*atomic_*");
  return row.format >= Mubuf && row.format <= Scratch && !is_named(row, "buffer_gl*");
}

unsigned source_count(const rdna::OpcodeInfo& row) {
  unsigned count = 0;
  while (count < row.sources.size() && row.sources[count] != rdna::OperandType::None) ++count;
  return count;
}

// The rare families are those that make large modules.
std::span<const OpcodeFamily> opcode_families() {
  // clang-format off
  static const OpcodeFamily families[] = {
    {60, opcodes("v_mov_b32 v_*_nc_u32 v_*_nc_i32 v_add3_u32 v_lshl_add_u32 v_add_lshl_u32 v_xad_u32")},
    {40, opcodes("v_and_b32 v_or_b32 v_xor_b32 v_xnor_b32 v_not_b32 v_or3_b32 v_xor3_b32 v_and_or_b32 v_lshl_or_b32 "
                 "v_lshlrev_b32 v_lshrrev_b32 v_ashrrev_i32")},
    {35, opcodes("v_bfe_* v_bfi_b32 v_bfm_b32 v_bfrev_b32 v_align* v_perm_b32 v_ffb* v_bcnt_u32_b32")},
    {30, opcodes("v_mul_lo_*32 v_mul_hi_* v_mul_*32_*24 v_mad_*32_*24")},
    {20, opcodes("v_min*_i32 v_min*_u32 v_max*_i32 v_max*_u32 v_med3_i32 v_med3_u32")},
    {30, opcodes("v_*_co_u32 v_*_co_ci_u32")},
    {20, opcodes("v_*rev_*64 v_mad_u64_u32 v_mad_i64_i32")},
    {12, opcodes("v_*_nc_*16 v_mul_lo_u16 v_l*rev_b16 v_ashrrev_i16 v_m*_u16 v_m*_i16")},
    {8,  opcodes("v_pk_*_u16 v_pk_*_i16 v_pk_*_b16")},
    {5,  opcodes("v_*sad_* v_lerp_u8 v_sat_pk_u8_i16 v_cvt_pk_u16_u32 v_cvt_pk_i16_i32")},
    {8,  opcodes("v_cmp_*_i64 v_cmp_*_u64 v_cmp_*_i16 v_cmp_*_u16")},
    {20, opcodes("v_cmp_*_i32 v_cmp_*_u32")},
    {20, opcodes("v_cmp_*_f32")},
    {5,  opcodes("v_cmp_*_f16 v_cmp_*_f64")},
    {8,  opcodes("v_cmpx_*")},
    {40, opcodes("v_cndmask_b32")},
    {50, opcodes("v_add_f32 v_sub_f32 v_subrev_f32 v_mul_f32")},
    {30, opcodes("v_mad_f32 v_mac_f32 v_madak_f32 v_madmk_f32")},
    {20, opcodes("v_fma_f32 v_fmac_f32 v_fmaak_f32 v_fmamk_f32")},
    {10, opcodes("v_*_legacy_f32")},
    {25, opcodes("v_min*_f32 v_max*_f32 v_med3_f32")},
    {20, opcodes("v_floor_f32 v_ceil_f32 v_trunc_f32 v_rndne_f32 v_fract_f32 v_ldexp_f32 v_frexp_*_f32")},
    {25, opcodes("v_cvt_f32_i32 v_cvt_f32_u32 v_cvt_*i32_f32 v_cvt_u32_f32 v_cvt_f32_ubyte* v_cvt_off_f32_i4")},
    {4,  opcodes("v_cube* v_mullit_f32 v_div_*_f32 v_cvt_pknorm_*_f32 v_cvt_pk_u8_f32")},
    {5,  opcodes("v_rcp*_f32 v_rsq_f32 v_sqrt_f32 v_exp_f32 v_log_f32 v_sin_f32 v_cos_f32")},
    {2,  opcodes("v_rcp_f16 v_rsq_f16 v_sqrt_f16 v_exp_f16 v_log_f16 v_sin_f16 v_cos_f16 v_div_fixup_f16")},
    {6,  opcodes("v_add_f64 v_mul_f64 v_fma_f64 v_min_f64 v_max_f64 v_cvt_f64_* v_cvt_*_f64")},
    {3,  opcodes("v_floor_f64 v_ceil_f64 v_trunc_f64 v_rndne_f64 v_fract_f64 v_ldexp_f64 v_frexp_*_f64 v_div_*_f64 "
                 "v_rcp_f64 v_rsq_f64 v_sqrt_f64 v_trig_preop_f64")},
    {8,  opcodes("v_add_f16 v_sub*_f16 v_mul_f16 v_fma_f16 v_fmac_f16 v_fma*k_f16 v_m*3_f16 v_min_f16 v_max_f16")},
    {10, opcodes("v_floor_f16 v_ceil_f16 v_trunc_f16 v_rndne_f16 v_fract_f16 v_ldexp_f16 v_frexp_*_f16 v_cvt_f16_* "
                 "v_cvt_*_f16 v_cvt_pkrtz_f16_f32 v_pack_b32_f16")},
    {10, opcodes("v_pk_*_f16 v_fma_mix*")},
    {40, opcodes("s_mov_b32 s_movk_i32 s_add* s_sub_* s_subb_u32 s_mul* s_min_* s_max_* s_abs* s_lshl*_add_u32")},
    {35, opcodes("s_and_b32 s_or_b32 s_xor_b32 s_andn2_b32 s_orn2_b32 s_nand_b32 s_nor_b32 s_xnor_b32 s_not_b32 "
                 "s_lshl_b32 s_lshr_b32 s_ashr_i32")},
    {25, opcodes("s_mov_b64 s_and_b64 s_or_b64 s_xor_b64 s_andn2_b64 s_orn2_b64 s_nand_b64 s_nor_b64 s_xnor_b64 "
                 "s_not_b64 s_lshl_b64 s_lshr_b64 s_ashr_i64")},
    {20, opcodes("s_bfe_* s_bfm_* s_brev_* s_bcnt* s_ff* s_flbit_* s_sext_* s_bitset* s_pack_* s_wqm_* s_quadmask_* "
                 "s_bitreplicate_*")},
    {15, opcodes("s_cmp* s_bitcmp*")},
    {25, opcodes("s_cselect_* s_cmov*")},
    {8,  opcodes("s_*_saveexec_* s_*_wrexec_*")},
    {5,  opcodes("s_movrel* v_movrel* v_swap*")},
    {3,  opcodes("s_getpc_b64 s_getreg_b32 s_nop s_sleep s_setprio s_waitcnt* s_*cache_inv s_gl1_inv buffer_gl* v_nop")},
    {15, opcodes("v_read*lane_b32 v_writelane_b32 v_mbcnt_*")},
    {10, opcodes("ds_swizzle_b32 ds_*permute_b32 v_permlane*")},
    {8,  opcodes("s_load_* s_buffer_load_*")},
    {2,  opcodes("s_*store_* s_*atomic_* s_scratch_load_*")},
    {10, opcodes("buffer_load_dword*")},
    {8,  opcodes("buffer_load_*byte* buffer_load_*short* buffer_store_byte* buffer_store_short* buffer_store_dword*")},
    {6,  opcodes("*buffer_load_format_*")},
    {3,  opcodes("*buffer_store_format_*")},
    {6,  opcodes("buffer_atomic_*")},
    {8,  opcodes("global_load_* global_store_*")},
    {4,  opcodes("global_atomic_*")},
    {4,  opcodes("flat_*")},
    {4,  opcodes("scratch_*")},
    {10, opcodes("ds_read* ds_write_b* ds_write2* ds_write_addtid_b32")},
    {5,  opcodes("ds_add_* ds_*sub_* ds_inc_* ds_dec_* ds_min_* ds_max_* ds_and_* ds_*or_* ds_cmpst_* ds_wrxchg* "
                 "ds_wrap_* ds_condxchg* ds_write_src2_* ds_append ds_consume")},
  };
  // clang-format on
  return families;
}

std::span<const rdna::Opcode> vector_conditions() {
  static const auto list = opcodes("v_cmp_l*32 v_cmp_g*32 v_cmp_nl*_f32 v_cmp_ng*_f32");
  return list;
}

std::span<const rdna::Opcode> scalar_conditions() {
  static const auto list = opcodes("s_cmp_l*32 s_cmp_g* s_bitcmp*");
  return list;
}

}  // namespace lockstep::fuzz
