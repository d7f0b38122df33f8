// The control flow that does not nest as ifs and loops do: calls, mode changes, ends, and single branches.
#include <utility>
#include <vector>

#include "fuzz/programs/control_flow.hpp"
#include "fuzz/programs/frame.hpp"
#include "fuzz/programs/opcode_families.hpp"
#include "fuzz/programs/statements.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Operand;
using rdna::OperandType;
using enum rdna::Opcode;

std::uint32_t mode_bits(const FloatMode& mode) {
  return mode.round32 | mode.round16 << 2 | mode.denorm32 << 4 | mode.denorm16 << 6 | (mode.dx10_clamp ? 1U << 8 : 0) |
         (mode.ieee ? 1U << 9 : 0);
}

}  // namespace

void ControlFlow::add_program() {
  const unsigned tail = plan_.two_ends ? plan_.length / 4 : 0;
  if (plan_.far_branch) draft_.attempt([&] { add_far_branch(); });
  add_block(plan_.length - tail, {});
  std::size_t to_second = 0;
  if (plan_.two_ends && draft_.attempt([&] { to_second = add_uniform_branch(); })) {
    const Registers::Set at_branch = registers_.unread();
    add_end();
    code_.land(to_second);
    registers_.join(at_branch);
    add_block(tail, Nesting{.whole_group = false});
  }
  add_end();
}

void ControlFlow::add_end() {
  registers_.checksum_all_but(place::vector_checksum, plan_.output_words);
  checksum_slots(draft_);
  add_stores(draft_, place::vector_checksum, 0, plan_.output_words);
  code_.add(s_endpgm);
}

void ControlFlow::add_sample(const rdna::OpcodeInfo& row) {
  if (is_named(row, "s_call_b64 s_swappc_b64 s_setpc_b64")) return add_call(row.opcode, 1, {});
  if (is_named(row, "s_round_mode s_denorm_mode s_setreg_*")) return add_mode_change(row.opcode, 0, {});
  if (is_named(row, "s_subvector_*")) return add_subvector_loop();
  if (has(row, rdna::Branches)) return add_skip(row.opcode);
  if (row.opcode == s_barrier) return add_lds_exchange(draft_);
  add_opcode(draft_, row);
}

// What is skipped is scalar, so that it shows even when no lane is active.
void ControlFlow::add_skip(rdna::Opcode branch) {
  const Operand result = registers_.new_scalar();
  const std::size_t over = code_.branch_ahead(branch);
  if (plan_.allowed.has(s_brev_b32)) {
    code_.add(s_brev_b32, result, {result});
  } else {
    code_.add(s_mov_b32, result, {Source::literal(choices_.word() | 0x100)});
  }
  code_.land(over);
}

// The offset does not fit 16 bits once it is counted in bytes. Nothing runs the padding.
void ControlFlow::add_far_branch() {
  constexpr std::uint32_t far = 0x2000;
  const std::size_t over = code_.branch_ahead(s_branch);
  const std::size_t padding = code_.here();
  code_.add(s_endpgm);
  for (std::uint32_t left = far + choices_.below(64); left > 0; --left) code_.repeat(padding, padding + 1);
  code_.land(over);
}

void ControlFlow::add_subvector_loop() {
  const Operand result = registers_.new_vector();
  const std::size_t begin = code_.branch_ahead(s_subvector_loop_begin, place::scalar_temp);
  code_.add(v_add_nc_u32, result, {place::inputs, result});
  const auto back = static_cast<std::uint32_t>(begin - code_.here());
  code_.add_immediate(s_subvector_loop_end, back, place::scalar_temp);
  code_.land(begin);
}

// The function follows its callers, which jump over it.
void ControlFlow::add_call(rdna::Opcode opcode, unsigned length, Nesting nesting) {
  const Operand link = nth(place::return_addresses, std::size_t{2} * nesting.depth);
  std::vector<std::size_t> calls(choices_.between(1, 3));
  for (std::size_t& call : calls) {
    if (opcode == s_call_b64) {
      call = code_.branch_ahead(s_call_b64, link);
      continue;
    }
    registers_.discard_scc();
    const Operand target = choices_.one_in(2) ? link : place::scalar_temp;
    call = code_.address_ahead(target);
    code_.add(s_swappc_b64, link, {target});
  }
  const std::size_t over = code_.branch_ahead(s_branch);
  for (const std::size_t call : calls) opcode == s_call_b64 ? code_.land(call) : code_.land_address(call);
  add_function(length, nesting);
  code_.land(over);
}

void ControlFlow::add_function(unsigned length, Nesting nesting) {
  Operand link = nth(place::return_addresses, std::size_t{2} * nesting.depth);
  const auto lane = [&](unsigned word) { return Source::integer(2 * nesting.depth + word); };
  if (choices_.one_in(2)) registers_.checksum(link);
  const bool stacks = plan_.has_stack() && !choices_.one_in(4) && plan_.allowed.stacked_links;
  const bool spills = stacks || choices_.one_in(3);
  if (spills) {
    for (const unsigned word : {0, 1}) code_.add(v_writelane_b32, place::spills, {nth(link, word), lane(word)});
    code_.add(s_mov_b64, link, {Source::integer(0)});
  }
  if (stacks) move_spills(scratch_store_dword, nesting);
  if (length > 0 && choices_.one_in(8) && plan_.allowed.long_routines && !std::exchange(has_long_routine_, true)) {
    for (std::uint32_t left = choices_.between(1000, 2500); left > 0; --left) code_.add(s_nop);
  }
  add_block(length, nesting.inner(true));
  registers_.checksum_unread();  // the next call would overwrite them
  if (stacks) move_spills(scratch_load_dword, nesting);
  if (spills) {
    for (const unsigned word : {0, 1}) code_.add(v_readlane_b32, nth(link, word), {place::spills, lane(word)});
  } else if (choices_.one_in(3)) {
    code_.add(s_mov_b64, place::scalar_temp, {link});
    link = place::scalar_temp;
  }
  code_.add(s_setpc_b64, 0, {link});
}

// Every lane moves, as compilers do it. A store leaves the register cleared.
void ControlFlow::move_spills(rdna::Opcode transfer, Nesting nesting) {
  code_.add(draft_.for_masks(s_mov_b32), nesting.saved_exec(), {rdna::operand::exec_lo});
  add_exec_logic(s_mov_b32, {number(-1)});
  code_.add(s_mov_b32, place::scalar_offset, {number(work::slot_bytes)});
  code_.add_memory(transfer, place::spills,
                   {.data = place::spills, .base = place::scalar_offset, .offset = 4 * nesting.depth});
  code_.wait_for_memory();
  if (transfer == scratch_store_dword) code_.add(v_mov_b32, place::spills, {number(0)});
  add_exec_logic(s_mov_b32, {nesting.saved_exec()});
}

void ControlFlow::add_mode_write(rdna::Opcode opcode, std::uint32_t field) {
  const std::uint32_t bits = choices_.below(1024);
  if (opcode == s_setreg_b32) {
    code_.add(s_mov_b32, place::scalar_temp, {Source::integer(bits)});
    code_.add_immediate(opcode, field, place::scalar_temp);
  } else {
    code_.add_immediate(opcode, opcode == s_setreg_imm32_b32 ? field : bits % 16, 0, bits);
  }
}

void ControlFlow::add_float_work() {
  add_opcode(draft_, rdna::info(v_mul_f32));
  add_opcode(draft_, rdna::info(choices_.pick({v_add_f32, v_mul_f16})));
}

// Nothing undoes this one, so paths and turns of a loop disagree on the mode.
void ControlFlow::add_lasting_mode_change(rdna::Opcode opcode, unsigned length, Nesting nesting) {
  const std::uint32_t field = narrow_mode_field(choices_);
  if (opcode == s_setreg_b32) {
    add_mode_from_data(draft_);
  } else if (choices_.one_in(2)) {
    const std::size_t over = add_uniform_branch();
    add_mode_write(opcode, field);
    code_.land(over);
  } else {
    add_mode_write(opcode, field);
  }
  add_float_work();
  if (choices_.one_in(3) && plan_.allowed.has(s_getreg_b32)) add_opcode(draft_, rdna::info(s_getreg_b32));
  add_block(length, nesting.inner(true));
}

// The launch's mode comes back afterwards, so this by itself leaves no doubt about any instruction's mode.
void ControlFlow::add_mode_change(rdna::Opcode opcode, unsigned length, Nesting nesting) {
  if (nesting.mode_changed) return add_block(length, nesting);
  const std::uint32_t offset = choices_.one_in(2) ? choices_.below(8) : 0;
  add_mode_write(opcode, mode_field(offset, choices_.between(2, 10 - offset)));
  add_float_work();
  Nesting inner = nesting.inner(true);
  inner.mode_changed = true;
  add_block(length, inner);
  if (opcode == s_setreg_imm32_b32) {
    code_.add_immediate(s_round_mode, mode_bits(plan_.launch.mode) & 15);
    code_.add(s_mov_b32, place::scalar_temp, {Source::integer(mode_bits(plan_.launch.mode) >> 4)});
    code_.add_immediate(s_setreg_b32, mode_field(4, 6), place::scalar_temp);
  } else {
    code_.add_immediate(s_setreg_imm32_b32, mode_field(0, 10), 0, mode_bits(plan_.launch.mode));
  }
}

}  // namespace lockstep::fuzz
