#include "fuzz/programs/slot_offsets.hpp"

#include <bit>

namespace lockstep::fuzz {
namespace {

using rdna::Operand;
using enum rdna::Opcode;
using work::slot_shift;

void set_shifted_sum(Draft& draft, Operand target, Source index, int shift, std::int64_t addend) {
  if (draft.plan.allowed.has(v_lshl_add_u32)) {
    draft.code.add(v_lshl_add_u32, target, {index, number(shift), number(addend)});
    return;
  }
  draft.code.add(v_lshlrev_b32, target, {number(shift), index});
  draft.code.add(v_add_nc_u32, target, {number(addend), target});
}

// The one that multiplies an odd number to 1, modulo 2^32. Each step doubles the bits that are right.
std::uint32_t inverse_of(std::uint32_t odd) {
  std::uint32_t inverse = odd;
  while (inverse * odd != 1) inverse *= 2 - inverse * odd;
  return inverse;
}

// Starts from a wrong offset, which `mend` puts right.
void take_detour(Draft& draft, rdna::Opcode mend, Operand target, Source index, std::int64_t bytes) {
  const std::int64_t noise = draft.choices.between(1, work::slot_bytes - 1);
  const auto start_from = [&](std::int64_t wrong) { set_shifted_sum(draft, target, index, slot_shift, wrong); };
  Source other = number(noise);
  switch (mend) {
    case v_add_nc_u32: start_from(bytes - noise); break;
    case v_subrev_nc_u32: start_from(bytes + noise); break;
    case v_xor_b32: start_from(bytes ^ noise); break;
    case v_or_b32:
      start_from(bytes & ~noise);
      other = number(bytes & noise);
      break;
    case v_and_b32:
      start_from(bytes | noise);
      other = number(bytes | ~noise);
      break;
    case v_ashrrev_i32: {
      const int shift = std::bit_width(static_cast<std::uint32_t>(noise));
      set_shifted_sum(draft, target, index, slot_shift + shift, bytes * (1 << shift) + noise);
      other = number(shift);
      break;
    }
    case v_mul_lo_u32:
      start_from(bytes);
      draft.code.add(v_mul_lo_u32, target, {number(inverse_of(static_cast<std::uint32_t>(noise | 1))), target});
      other = number(noise | 1);
      break;
    default:  // a minimum or a maximum, with a rival that loses
      start_from(bytes);
      other = place::temp + 1;
      draft.code.add(v_add_nc_u32, other.field, {number(mend == v_min_i32 ? noise : -noise), target});
      if (draft.choices.one_in(2)) return draft.code.add(mend, target, {target, other});
  }
  draft.code.add(mend, target, {other, target});
}

}  // namespace

void set_slot_offset(Draft& draft, Operand target, Source index, std::int64_t bytes) {
  const bool is_plain = !draft.choices.one_in(3);
  const rdna::Opcode mend = draft.choices.pick({v_add_nc_u32, v_subrev_nc_u32, v_xor_b32, v_or_b32, v_and_b32,
                                                v_ashrrev_i32, v_mul_lo_u32, v_min_i32, v_max_i32});
  if (is_plain || !draft.plan.allowed.address_detours || !draft.plan.allowed.has(mend)) {
    return set_shifted_sum(draft, target, index, slot_shift, bytes);
  }
  take_detour(draft, mend, target, index, bytes);
}

}  // namespace lockstep::fuzz
