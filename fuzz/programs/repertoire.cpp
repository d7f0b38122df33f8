#include "fuzz/programs/repertoire.hpp"

#include <algorithm>
#include <array>

#include "fuzz/programs/code_writer.hpp"
#include "recompiler/rdna/codec.hpp"

namespace lockstep::fuzz {

using enum rdna::Opcode;

bool is_plain(rdna::Opcode opcode) {
  constexpr rdna::Opcode plain[] = {v_mov_b32,     v_add_nc_u32, v_xor_b32, v_lshlrev_b32, v_lshrrev_b32,
                                    v_cndmask_b32, v_cmp_lt_u32, s_mov_b32, s_mov_b64,     s_add_u32,
                                    s_cselect_b32, s_waitcnt,    s_endpgm};
  return std::ranges::count(plain, opcode) > 0;
}

bool Repertoire::may_occur(rdna::Opcode opcode) const {
  return has(opcode) || supporting.contains(opcode) || is_plain(opcode);
}

bool Repertoire::has_forms_of(const rdna::Instruction& instruction) const {
  const auto found = refused_forms.find(instruction.opcode);
  return found == refused_forms.end() || (found->second & forms_of(instruction)).none();
}

bool Repertoire::has_fused_frame() const {
  const auto is_usable = [this](rdna::Opcode opcode) { return may_occur(opcode); };
  return fused_frame && std::ranges::all_of(std::array{v_alignbit_b32, v_xad_u32, v_mad_u32_u24, v_mul_u32_u24,
                                                       v_cmp_gt_i32, v_cmp_lt_i32},
                                            is_usable);
}

bool Repertoire::has_lds() const { return lds && has(ds_write_b32) && has(ds_read_b32); }

bool Repertoire::has_scratch() const { return scratch && has(scratch_store_dword) && has(scratch_load_dword); }

FloatMode Repertoire::nearest(FloatMode mode) const {
  const FloatMode usual;
  if (!float_modes) return usual;
  if (!denormal_modes) {
    mode.denorm32 = usual.denorm32;
    mode.denorm16 = usual.denorm16;
  }
  if (!rounding_modes) mode.round32 = mode.round16 = usual.round32;
  if (!ieee_mode) mode.ieee = usual.ieee;
  if (!no_dx10_clamp) mode.dx10_clamp = usual.dx10_clamp;
  if (!fp16_overflow) mode.fp16_overflow = usual.fp16_overflow;
  return mode;
}

bool Repertoire::admits(const Shader& shader) const {
  const Launch& launch = shader.launch;
  const auto fits = [&](const rdna::Instruction& each) { return may_occur(each.opcode) && has_forms_of(each); };
  return launch.wave_size == wave_size.value_or(launch.wave_size) && launch.mode == nearest(launch.mode) &&
         launch.threads_per_group() <= std::max(most_threads, launch.wave_size) &&
         (scratch || launch.scratch_bytes == 0) && std::ranges::all_of(rdna::instructions_in(shader.code), fits);
}

}  // namespace lockstep::fuzz
