#include "fuzz/programs/control_flow.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include "fuzz/programs/statements.hpp"

namespace lockstep::fuzz {
namespace {

using rdna::Operand;
using rdna::OperandType;
using rdna::operand::exec_lo;
using rdna::operand::vcc_lo;
using enum rdna::Opcode;

constexpr unsigned deepest_nesting = 3;
constexpr unsigned most_turns = 4;

rdna::Opcode writing_exec(rdna::Opcode compare) {
  return rdna::find_opcode(std::string(rdna::info(compare).mnemonic).insert(std::size("v_cmp") - 1, "x")).value();
}

}  // namespace

// What needs an opcode outside the repertoire is drawn again, and at last gives way to a plain statement.
void ControlFlow::add_block(unsigned length, Nesting nesting) {
  const unsigned deepest = plan_.allowed.nested_flow ? deepest_nesting : 1;
  if (nesting.depth > 0) registers_.redefine_scc();
  while (length-- > 0) {
    const Statement statement = choices_.pick(plan_.statements);
    bool added = false;
    if (statement >= Statement::DivergentIf && nesting.depth < deepest && length > 0) {
      const unsigned inner_length = choices_.between(1, std::min(length, 14U));
      for (unsigned tries = 3; tries > 0 && !added; --tries) {
        added = draft_.attempt([&] { add_construct(statement, inner_length, nesting); });
      }
      if (added) length -= inner_length;
    } else {
      added = draft_.attempt([&] { add_statement(statement, nesting); });
    }
    if (!added) add_any(draft_);
  }
  if (nesting.depth > 0) registers_.retire_scc();
}

void ControlFlow::add_statement(Statement statement, Nesting nesting) {
  if (statement == Statement::LdsExchange && nesting.whole_group) return add_lds_exchange(draft_);
  if (statement == Statement::LaneCount) return add_lane_count(draft_);
  if (statement == Statement::MaskSpill) return add_mask_spill(draft_);
  if (statement == Statement::MaskLogic) return add_mask_logic(draft_);
  add_any(draft_);
}

void ControlFlow::add_construct(Statement statement, unsigned length, Nesting nesting) {
  registers_.retire_scc();
  if (statement == Statement::DivergentIf) add_divergent_if(length, nesting);
  if (statement == Statement::UniformIf) add_uniform_if(length, nesting);
  if (statement == Statement::DivergentLoop) add_divergent_loop(length, nesting);
  if (statement == Statement::UniformLoop) add_uniform_loop(length, nesting);
  if (statement == Statement::IrreducibleLoop) add_irreducible_loop(length, nesting);
  if (statement == Statement::Call) add_call(choices_.pick({s_call_b64, s_swappc_b64}), length, nesting);
  if (statement == Statement::ModeChange) {
    const rdna::Opcode opcode = choices_.pick({s_round_mode, s_denorm_mode, s_setreg_imm32_b32, s_setreg_b32});
    const bool lasts = choices_.one_in(2) && plan_.allowed.varying_modes;
    lasts ? add_lasting_mode_change(opcode, length, nesting) : add_mode_change(opcode, length, nesting);
  }
  registers_.redefine_scc();
}

// Equal work in sibling blocks is what a careless redundancy pass merges.
ControlFlow::Opening ControlFlow::add_opening() {
  const std::size_t first = code_.here();
  registers_.redefine_scc();
  for (std::uint32_t count = choices_.below(3); count > 0; --count) add_any(draft_);
  registers_.retire_scc();
  return {first, code_.here(), registers_.unread()};
}

void ControlFlow::repeat(const Opening& opening) {
  code_.repeat(opening.first, opening.end);
  registers_.join(opening.unread);
}

void ControlFlow::add_exec_logic(rdna::Opcode b32_form, const Sources& sources) {
  if (b32_form != s_mov_b32) registers_.discard_scc();
  code_.add(draft_.for_masks(b32_form), exec_lo, sources);
}

Operand ControlFlow::add_mask_condition() {
  if (choices_.one_in(4)) return registers_.read_mask();
  rdna::Instruction compare = vector_condition(draft_);
  compare.sdst = registers_.new_mask();
  code_.add(compare);
  registers_.note_read(compare.sdst, OperandType::Mask);
  return compare.sdst;
}

void ControlFlow::save_and_narrow_exec(Operand saved) {
  if (choices_.one_in(4) && plan_.allowed.exec_compares) {
    rdna::Instruction compare = vector_condition(draft_);
    compare.opcode = writing_exec(compare.opcode);
    compare.sdst = exec_lo;
    code_.add(draft_.for_masks(s_mov_b32), saved, {exec_lo});
    code_.add(compare);
  } else {
    const Operand mask = add_mask_condition();
    registers_.discard_scc();
    code_.add(draft_.for_masks(s_and_saveexec_b32), saved, {mask});
  }
}

void ControlFlow::add_divergent_if(unsigned length, Nesting nesting) {
  const Operand saved = nesting.saved_exec();
  const unsigned else_length = choices_.one_in(2) ? length / 2 : 0;
  // Compilers branch round an arm that no lane takes, unless it is short.
  const bool skips = !choices_.one_in(4);
  save_and_narrow_exec(saved);
  const Registers::Set before = registers_.unread();

  const std::size_t over_then = skips ? code_.branch_ahead(s_cbranch_execz) : 0;
  const Opening opening = add_opening();
  add_block(length - else_length, nesting.inner());
  if (skips) code_.land(over_then);
  registers_.join(before);

  if (else_length > 0) {
    add_exec_logic(s_andn2_b32, {saved, exec_lo});
    const Registers::Set between = registers_.unread();
    const std::size_t over_else = skips ? code_.branch_ahead(s_cbranch_execz) : 0;
    repeat(opening);
    add_block(else_length, nesting.inner());
    if (skips) code_.land(over_else);
    registers_.join(between);
  }
  add_exec_logic(choices_.pick({s_or_b32, s_mov_b32}), {saved, exec_lo});
}

std::size_t ControlFlow::add_uniform_branch() {
  if (!choices_.one_in(4) || !plan_.allowed.vcc_branches) {
    add_scalar_condition(draft_);
    registers_.retire_scc();
    return code_.branch_ahead(choices_.pick({s_cbranch_scc0, s_cbranch_scc1}));
  }
  const Operand mask = add_mask_condition();
  registers_.overwrite(vcc_lo, OperandType::Mask);
  registers_.discard_scc();
  code_.add(draft_.for_masks(s_and_b32), vcc_lo, {mask, exec_lo});
  return code_.branch_ahead(choices_.pick({s_cbranch_vccz, s_cbranch_vccnz}));
}

void ControlFlow::add_uniform_if(unsigned length, Nesting nesting) {
  const unsigned else_length = choices_.one_in(4) ? 0 : length / 2;
  std::size_t to_end = add_uniform_branch();
  Registers::Set other_path = registers_.unread();
  const Opening opening = add_opening();
  add_block(length - else_length, nesting.inner());
  if (else_length > 0) {
    const std::size_t to_else = std::exchange(to_end, code_.branch_ahead(s_branch));
    code_.land(to_else);
    registers_.join(other_path);
    other_path = registers_.unread();
    repeat(opening);
    add_block(else_length, nesting.inner());
  }
  code_.land(to_end);
  registers_.join(other_path);
}

void ControlFlow::add_divergent_loop(unsigned length, Nesting nesting) {
  const auto turns_left = static_cast<Operand>(place::vector_counters + nesting.depth);
  const unsigned after_break = choices_.one_in(3) && plan_.allowed.loop_breaks ? length / 2 : 0;
  code_.add(v_and_b32, turns_left, {Source::integer(most_turns - 1), registers_.read_vector(OperandType::B32)});
  code_.add(draft_.for_masks(s_mov_b32), nesting.saved_exec(), {exec_lo});

  const std::size_t top = code_.here();
  add_block(length - after_break, nesting.inner());
  std::optional<std::size_t> to_exit;
  Registers::Set at_break;
  if (after_break > 0) {
    add_exec_logic(s_andn2_b32, {exec_lo, add_mask_condition()});
    to_exit = code_.branch_ahead(s_cbranch_execz);
    at_break = registers_.unread();
    add_block(after_break, nesting.inner());
  }
  registers_.checksum_unread();  // the next turn would overwrite them
  code_.add(v_add_nc_u32, turns_left, {Source::integer(-1), turns_left});
  code_.add_compare(v_cmp_le_i32, place::scalar_temp, {Source::integer(0), turns_left});
  add_exec_logic(s_and_b32, {exec_lo, place::scalar_temp});
  code_.branch_back(s_cbranch_execnz, top);

  if (to_exit) code_.land(*to_exit);
  registers_.join(at_break);
  add_exec_logic(s_mov_b32, {nesting.saved_exec()});
}

void ControlFlow::add_uniform_loop(unsigned length, Nesting nesting) {
  const auto turns_left = static_cast<Operand>(place::scalar_counters + nesting.depth);
  const unsigned after_break = choices_.one_in(3) && plan_.allowed.loop_breaks ? length / 2 : 0;
  const bool count_is_fixed = !choices_.one_in(2);
  if (count_is_fixed) {
    code_.add(s_mov_b32, turns_left, {Source::integer(choices_.below(most_turns))});
  } else {
    const Operand value = registers_.read_scalar(OperandType::B32);
    registers_.discard_scc();
    code_.add(s_and_b32, turns_left, {value, Source::integer(most_turns - 1)});
  }

  const std::size_t top = code_.here();
  add_block(length - after_break, nesting.inner(count_is_fixed && after_break == 0));
  std::optional<std::size_t> to_exit;
  Registers::Set at_break;
  if (after_break > 0) {
    to_exit = add_uniform_branch();
    at_break = registers_.unread();
    add_block(after_break, nesting.inner());
  }
  count_down(turns_left, top);

  if (to_exit) code_.land(*to_exit);
  registers_.join(at_break);
}

// A loop with a second entry, in its middle.
void ControlFlow::add_irreducible_loop(unsigned length, Nesting nesting) {
  const Operand turns_left = nth(place::scalar_counters, nesting.depth);
  code_.add(s_mov_b32, turns_left, {Source::integer(choices_.between(1, most_turns - 1))});
  const std::size_t to_middle = add_uniform_branch();
  const Registers::Set at_entry = registers_.unread();
  const std::size_t top = code_.here();
  add_block(length - length / 2, nesting.inner());
  code_.land(to_middle);
  registers_.join(at_entry);
  add_block(length / 2, nesting.inner());
  count_down(turns_left, top);
}

void ControlFlow::count_down(Operand turns_left, std::size_t top) {
  registers_.checksum_unread();
  registers_.discard_scc();
  code_.add(s_sub_u32, turns_left, {turns_left, Source::integer(1)});
  code_.branch_back(s_cbranch_scc0, top);
}

}  // namespace lockstep::fuzz
