// Branches, calls, barriers, hints and hardware registers.
#include "oracles/interpreter/dispatch.hpp"
#include "oracles/interpreter/semantics.hpp"

namespace lockstep::interp {
namespace {

namespace operand = rdna::operand;

void do_nothing(Dispatch&, Wave&, const Step&) {}

void end_program(Dispatch&, Wave& wave, const Step&) { wave.state = Wave::State::Ended; }

void wait_at_barrier(Dispatch& dispatch, Wave& wave, const Step&) {
  ++dispatch.progress.control_steps;
  wave.state = Wave::State::AtBarrier;
}

// A target before the code wraps to one far past it.
void jump_by_immediate(Wave& wave, const Step& step) {
  wave.next += static_cast<std::size_t>(sign_extend(step.simm16, 16));
}

// Taken when the operand `Condition` equals the variant.
template <Operand Condition>
void branch(Dispatch& dispatch, Wave& wave, const Step& step) {
  ++dispatch.progress.control_steps;
  if (known(wave.scalar(Condition, OperandType::B32), "the branch condition") == step.semantics->variant) {
    jump_by_immediate(wave, step);
  }
}

void get_program_counter(Dispatch& dispatch, Wave& wave, const Step& step) {
  wave.set_scalar(step.dst, 64, {dispatch.shader.code_address + wave.next * 4});
}

void call(Dispatch& dispatch, Wave& wave, const Step& step) {
  ++dispatch.progress.control_steps;
  get_program_counter(dispatch, wave, step);
  jump_by_immediate(wave, step);
}

// s_swappc_b64 also keeps the return address, possibly in the registers that held the target.
void jump_to_address(Dispatch& dispatch, Wave& wave, const Step& step) {
  ++dispatch.progress.control_steps;
  const u64 target = known(wave.scalar(step.src[0], OperandType::B64, step.literal), "the jump target");
  if (target % 4 != 0) throw Stop{Ending::Malformed, fmt::format("the jump target {:#x} is misaligned", target)};
  if (step.info->result != OperandType::None) get_program_counter(dispatch, wave, step);
  wave.next = (target - dispatch.shader.code_address) / 4;
}

u64 half_of_exec(const Wave& wave, Operand half) { return known(wave.scalar(half, OperandType::B32), "EXEC"); }

// A subvector loop runs its body for the low half of EXEC and then for the high half, skipping an empty one. Its
// register holds the half that is not running.
void begin_subvector_loop(Dispatch& dispatch, Wave& wave, const Step& step) {
  ++dispatch.progress.control_steps;
  const u64 low = half_of_exec(wave, operand::exec_lo);
  const u64 high = half_of_exec(wave, operand::exec_hi);
  if (low == 0 && high == 0) return jump_by_immediate(wave, step);
  wave.set_scalar(step.dst, 32, {low == 0 ? 0 : high});
  if (low != 0) wave.set_scalar(operand::exec_hi, 32, {});
}

void end_subvector_loop(Dispatch& dispatch, Wave& wave, const Step& step) {
  ++dispatch.progress.control_steps;
  const Marked waiting = wave.scalar(step.dst, OperandType::B32);
  if (half_of_exec(wave, operand::exec_hi) != 0) return wave.set_scalar(operand::exec_lo, 32, waiting);
  if (known(is_nonzero(waiting), "the branch condition") == 0) return;
  wave.set_scalar(operand::exec_hi, 32, waiting);
  wave.set_scalar(step.dst, 32, wave.scalar(operand::exec_lo, OperandType::B32));
  wave.set_scalar(operand::exec_lo, 32, {});
  jump_by_immediate(wave, step);
}

constexpr u64 modelled_mode_bits = 0x3ff | 1 << 23;

enum HardwareRegister : u8 { Mode = 1, MemoryBases = 15, FlatScratchLow = 20, FlatScratchHigh = 21 };

struct RegisterField {
  unsigned first = 0;
  unsigned count = 0;

  [[nodiscard]] u64 mask() const { return (low_mask(count) << first) & low_mask(32); }
};

u64 named_register(const Step& step) { return field(step.simm16, 0, 6); }

RegisterField named_field(const Step& step) {
  return {static_cast<unsigned>(field(step.simm16, 6, 5)), static_cast<unsigned>(field(step.simm16, 11, 5)) + 1};
}

void set_mode(Wave& wave, RegisterField where, Marked x) {
  const u64 changed = where.mask();
  const u64 value = known({x.value << where.first & changed, x.open << where.first & changed}, "the float mode");
  const u64 bits = (mode_register(wave.mode) & ~changed) | value;
  if ((bits & ~modelled_mode_bits) != 0) refuse("a MODE bit outside the float mode");
  const auto pair = [&](unsigned first) { return static_cast<u8>(field(bits, first, 2)); };
  wave.mode = {.round32 = pair(0),
               .round16 = pair(2),
               .denorm32 = pair(4),
               .denorm16 = pair(6),
               .ieee = bit(bits, 9),
               .dx10_clamp = bit(bits, 8),
               .fp16_overflow = bit(bits, 23)};
}

Marked hardware_register(const Wave& wave, u64 id) {
  switch (id) {
    // The launch says nothing of the other bits, so they read as open.
    case Mode: return {mode_register(wave.mode), ~modelled_mode_bits & low_mask(32)};
    case MemoryBases: return {shared_aperture >> 32 | private_aperture >> 48};
    case FlatScratchLow: return field(wave.flat_scratch, 0, 32);
    case FlatScratchHigh: return field(wave.flat_scratch, 32, 32);
    default: refuse("this hardware register");
  }
}

void get_register(Dispatch&, Wave& wave, const Step& step) {
  const RegisterField where = named_field(step);
  wave.set_scalar(step.dst, 32, field(hardware_register(wave, named_register(step)), where.first, where.count));
}

void set_named_field(Wave& wave, const Step& step, Marked x) {
  const u64 id = named_register(step);
  const RegisterField where = named_field(step);
  if (id == Mode) return set_mode(wave, where, x);
  if (id != FlatScratchLow && id != FlatScratchHigh) refuse("writing this hardware register");
  const unsigned half = id == FlatScratchHigh ? 32 : 0;
  const auto merge = [&](u64 old, u64 bits) {
    return (old & ~(where.mask() << half)) | (bits << where.first & where.mask()) << half;
  };
  wave.flat_scratch = {merge(wave.flat_scratch.value, x.value), merge(wave.flat_scratch.open, x.open)};
}

void set_register(Dispatch&, Wave& wave, const Step& step) {
  set_named_field(wave, step, wave.scalar(step.dst, OperandType::B32));
}

void set_register_to_literal(Dispatch&, Wave& wave, const Step& step) { set_named_field(wave, step, {step.literal}); }

void set_mode_nibble(Dispatch&, Wave& wave, const Step& step) {
  set_mode(wave, {step.semantics->variant, 4}, {step.simm16});
}

}  // namespace

u64 mode_register(const FloatMode& mode) {
  return u64{mode.round32} | u64{mode.round16} << 2 | u64{mode.denorm32} << 4 | u64{mode.denorm16} << 6 |
         u64{mode.dx10_clamp} << 8 | u64{mode.ieee} << 9 | u64{mode.fp16_overflow} << 23;
}

void add_control_opcodes(SemanticsTable& table) {
  table.add(
      "s_nop v_nop v_pipeflush s_sleep s_setprio s_clause s_inst_prefetch s_version s_incperflevel s_decperflevel "
      "s_waitcnt s_waitcnt_vscnt s_waitcnt_vmcnt s_waitcnt_expcnt s_waitcnt_lgkmcnt s_waitcnt_depctr s_wait_idle "
      "s_icache_inv s_dcache_inv s_gl1_inv buffer_gl0_inv buffer_gl1_inv",
      do_nothing);
  table.add("s_wakeup s_ttracedata s_ttracedata_imm v_clrexcp", do_nothing);
  table.add("s_dcache_wb s_dcache_discard s_dcache_discard_x2 s_atc_probe s_atc_probe_buffer ds_nop", do_nothing);
  table.add("s_endpgm", end_program);
  table.add("s_barrier", wait_at_barrier);
  table.add("s_branch", branch<operand::zero>, 0);
  table.add("s_cbranch_scc0", branch<operand::scc>, 0);
  table.add("s_cbranch_scc1", branch<operand::scc>, 1);
  table.add("s_cbranch_vccnz", branch<operand::vccz>, 0);
  table.add("s_cbranch_vccz", branch<operand::vccz>, 1);
  table.add("s_cbranch_execnz", branch<operand::execz>, 0);
  table.add("s_cbranch_execz", branch<operand::execz>, 1);
  // No debugger is attached, so these are never taken.
  table.add("s_cbranch_cdbgsys s_cbranch_cdbguser s_cbranch_cdbgsys_or_user s_cbranch_cdbgsys_and_user",
            branch<operand::zero>, 1);
  table.add("s_call_b64", call);
  table.add("s_setpc_b64 s_swappc_b64", jump_to_address);
  table.add("s_subvector_loop_begin", begin_subvector_loop);
  table.add("s_subvector_loop_end", end_subvector_loop);
  table.add("s_getpc_b64", get_program_counter);
  table.add("s_getreg_b32", get_register);
  table.add("s_setreg_b32", set_register);
  table.add("s_setreg_imm32_b32", set_register_to_literal);
  table.add("s_round_mode", set_mode_nibble, 0);
  table.add("s_denorm_mode", set_mode_nibble, 4);
}

}  // namespace lockstep::interp
