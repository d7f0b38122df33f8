#include "fuzz/programs/registers.hpp"

#include <algorithm>

#include "fuzz/programs/values.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Opcode;
using rdna::Operand;
using rdna::OperandType;

constexpr Operand mask_registers[] = {rdna::operand::vcc_lo, place::masks, place::masks + 2};

bool is_mask(Operand operand) { return std::ranges::count(mask_registers, operand) > 0; }

}  // namespace

Registers::Registers(Choices& choices, const Plan& plan, CodeWriter& code)
    : choices_(choices), plan_(plan), code_(code) {
  std::ranges::copy(plan.input_types, types_.begin() + place::inputs);
  for (unsigned i = 0; i < place::vector_count; ++i) {
    types_[place::vectors + i] = plan.input_types[i % plan.input_types.size()];
  }
}

unsigned Registers::width_of(OperandType type) const {
  return type == OperandType::Mask ? 1 : rdna::register_count(type, plan_.launch.wave_size);
}

Operand Registers::choose_among(Operand first, unsigned count, OperandType type) {
  const unsigned width = width_of(type);
  return static_cast<Operand>(first + width * choices_.below(count / width));
}

// Unlike a run of SGPRs, one of VGPRs may start anywhere.
Operand Registers::choose_vector(OperandType type) {
  const unsigned width = width_of(type);
  if (width > 1 && choices_.one_in(4)) return nth(place::vectors, choices_.below(place::vector_count - width + 1));
  return choose_among(place::vectors, place::vector_count, type);
}

Operand Registers::choose_scalar(OperandType type) { return choose_among(place::scalars, place::scalar_count, type); }

Operand Registers::choose_mask() { return choices_.pick(mask_registers); }

Operand Registers::best_to_read(std::span<const Operand> candidates, OperandType type) {
  const Operand best = *std::ranges::max_element(candidates, {}, [&](Operand candidate) {
    const OperandType held = types_[candidate + width_of(type) - 1];
    const bool suits = is_float(element_of(type)) ? element_of(held) == element_of(type) : !is_float(element_of(held));
    return (suits ? 2 : 0) + (unread_[candidate] ? 1 : 0);
  });
  note_read(best, type);
  return best;
}

Operand Registers::read_vector(OperandType type) {
  std::array<Operand, 3> candidates{};
  for (Operand& candidate : candidates) {
    candidate = choices_.one_in(2) ? read_input(type) : choose_vector(type);
  }
  return best_to_read(candidates, type);
}

Operand Registers::read_input(OperandType type) {
  return choose_among(place::inputs, static_cast<unsigned>(plan_.input_types.size()), type);
}

Operand Registers::read_scalar(OperandType type) {
  const bool mask_is_wide_enough = 32 * width_of(type) <= plan_.launch.wave_size;
  if (plan_.masks_as_data && mask_is_wide_enough && choices_.one_in(3)) {
    const Operand mask = choices_.one_in(4) ? rdna::operand::exec_lo : read_mask();
    return choose_among(mask, plan_.launch.wave_size / 32, type);
  }
  std::array<Operand, 2> candidates{};
  for (Operand& candidate : candidates) candidate = choose_scalar(type);
  return best_to_read(candidates, type);
}

Operand Registers::read_mask() {
  std::array<Operand, 3> candidates{};
  for (Operand& candidate : candidates) candidate = choose_mask();
  return best_to_read(candidates, OperandType::Mask);
}

void Registers::note_read(Operand first, OperandType type) {
  for (unsigned i = 0; i < width_of(type); ++i) unread_.reset(first + i);
}

void Registers::overwrite(Operand first, OperandType type) {
  const auto end = static_cast<Operand>(first + width_of(type));
  for (Operand operand = first; operand < end; ++operand) {
    if (unread_[operand] || (unchecked_[operand] && choices_.one_in(plan_.checksum_odds))) checksum(operand);
    unread_.set(operand);
    unchecked_.set(operand);
    types_[operand] = type;
  }
}

Operand Registers::new_vector(OperandType type) {
  const Operand first = choose_vector(type);
  overwrite(first, type);
  return first;
}

Operand Registers::new_scalar(OperandType type) {
  const Operand first = choose_scalar(type);
  overwrite(first, type);
  return first;
}

Operand Registers::new_mask() {
  const Operand first = choose_mask();
  overwrite(first, OperandType::Mask);
  return first;
}

void Registers::discard_scc() {
  overwrite_scc();
  unread_.reset(rdna::operand::scc);
  unchecked_.reset(rdna::operand::scc);
}

void Registers::redefine_scc() {
  if (!plan_.allowed.scc_of_masks)
    code_.add(Opcode::s_add_u32, place::scc_copy, {place::scalars + 1, place::scalars + 3});
}

void Registers::retire_scc() {
  if (!plan_.allowed.scc_of_masks && unchecked_[rdna::operand::scc]) checksum(rdna::operand::scc);
}

void Registers::checksum_unread() {
  for (Operand operand = 0; operand < operand_count; ++operand) {
    if (unread_[operand]) checksum(operand);
  }
}

void Registers::checksum_all_but(Operand first_stored, unsigned count) {
  unread_ |= unchecked_;
  for (unsigned i = 0; i < count; ++i) unread_.reset(first_stored + i);
  checksum_unread();
}

void Registers::restore(const State& state) {
  unread_ = state.unread;
  unchecked_ = state.unchecked;
  types_ = state.types;
}

void Registers::checksum(Operand source) {
  unread_.reset(source);
  unchecked_.reset(source);
  if (is_mask(source)) {
    constexpr Operand lane_bit = place::temp + 1;
    code_.add(Opcode::v_cndmask_b32, lane_bit, {Source::integer(0), Source::integer(1), source});
    mix_into(place::scalar_checksum, lane_bit);
  } else if (source == rdna::operand::scc && !plan_.allowed.frame_reads_masks) {
    code_.add(Opcode::s_cselect_b32, place::scc_copy, {Source::integer(1), Source::integer(0)});
    mix_into(place::scalar_checksum, place::scc_copy);
  } else {
    mix_into(source < rdna::operand::first_vgpr ? place::scalar_checksum : place::vector_checksum, source);
  }
}

// One to one in the sum and in the source, so one wrong result always changes the checksum. The rotation and the
// carries keep the same mistake in several results, such as a flipped sign, from cancelling itself.
void Registers::mix_into(Operand sum, Operand source) {
  constexpr std::int64_t turn = 13;
  const Source odd = Source::literal(0x9e3779b9);
  if (plan_.allowed.has_fused_frame()) {
    code_.add(Opcode::v_alignbit_b32, sum, {sum, sum, Source::integer(turn)});
    code_.add(Opcode::v_xad_u32, sum, {sum, source, odd});
    return;
  }
  code_.add(Opcode::v_lshrrev_b32, place::checksum_temp, {Source::integer(turn), sum});
  code_.add(Opcode::v_lshlrev_b32, sum, {Source::integer(32 - turn), sum});
  code_.add(Opcode::v_xor_b32, sum, {place::checksum_temp, sum});
  code_.add(Opcode::v_xor_b32, sum, {source, sum});
  code_.add(Opcode::v_add_nc_u32, sum, {odd, sum});
}

}  // namespace lockstep::fuzz
