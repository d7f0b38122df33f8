#include "recompiler/translate/translate.hpp"

#include <algorithm>
#include <map>

#include "recompiler/cfg/code_graph.hpp"
#include "recompiler/faults.hpp"
#include "recompiler/translate/families.hpp"
#include "recompiler/translate/memory/lower_memory.hpp"
#include "recompiler/translate/mode_flow.hpp"

namespace lockstep::translate {
namespace {

namespace operand = rdna::operand;
using ir::Op;
using rdna::Format;
using rdna::Opcode;

void set_launch_sgprs(Wave& wave, const Launch& launch) {
  ir::Builder& builder = wave.builder();
  Operand next = 0;
  for (std::size_t index = 0; index < launch.user_sgprs.size(); ++index) {
    wave.write(next++, builder.emit(Op::UserData, {}, index));
  }
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (launch.group_id[axis]) wave.write(next++, builder.emit(Op::GroupId, {}, axis));
  }
  if (launch.group_size_word) {
    const Expr index = builder.emit(Op::WaveId);
    wave.write(next++, (to_u32(eq(index, 0)) << 31) | (index << 6) | launch.waves_per_group());
  }
  if (launch.scratch_bytes != 0) wave.write(next, wave_scratch_offset(wave, launch));
}

void set_launch_lanes(Wave& wave, const Launch& launch) {
  ir::Builder& builder = wave.builder();
  const Expr thread = builder.emit(Op::WaveId) * wave.size() + wave.lane();
  const bool all_full = launch.threads_per_group() % wave.size() == 0;
  const Expr all_lanes = wave.size() == 64 ? builder.u64(~0ULL) : builder.u32(~0U);
  wave.write(operand::exec_lo, all_full ? all_lanes : wave.ballot(ult(thread, launch.threads_per_group())));

  Expr rest = thread;
  std::uint32_t remaining = launch.threads_per_group();
  for (unsigned axis = 0; axis < launch.thread_id_components; ++axis) {
    const std::uint32_t extent = launch.threads[axis];
    remaining /= extent;
    const Expr above = remaining == 1 ? builder.u32(0) : binary(Op::UDiv, rest, extent);
    wave.write(operand::vgpr(axis), remaining == 1 ? rest : rest - above * extent);
    rest = above;
  }
}

// Instructions that change only when things happen. The host has no counterpart, and needs none.
bool is_hint(Opcode opcode) {
  switch (opcode) {
    case Opcode::s_nop:
    case Opcode::s_sleep:
    case Opcode::s_wakeup:
    case Opcode::s_setprio:
    case Opcode::s_clause:
    case Opcode::s_version:
    case Opcode::s_inst_prefetch:
    case Opcode::s_incperflevel:
    case Opcode::s_decperflevel:
    case Opcode::s_waitcnt:
    case Opcode::s_waitcnt_depctr:
    case Opcode::s_waitcnt_vscnt:
    case Opcode::s_waitcnt_vmcnt:
    case Opcode::s_waitcnt_expcnt:
    case Opcode::s_waitcnt_lgkmcnt:
    case Opcode::s_wait_idle:
    case Opcode::s_icache_inv:
    case Opcode::buffer_gl0_inv:
    case Opcode::buffer_gl1_inv:
    case Opcode::s_ttracedata:
    case Opcode::s_ttracedata_imm:
    case Opcode::v_clrexcp:
    case Opcode::v_nop:
    case Opcode::v_pipeflush:
    case Opcode::ds_nop: return true;
    default: return false;
  }
}

// A subvector loop runs its body for each half of a wave64 that has an active lane, low half first, while an SGPR holds
// the other half of EXEC. Each function gives the condition of its branch.
Expr begin_subvector_loop(Wave& wave, Operand saved) {
  if (wave.size() != 64) wave.refuse("a wave32 has no halves");
  const Halves exec = split(wave.read_pair(operand::exec_lo));
  const Expr skips = eq(exec.low | exec.high, 0);
  const Expr has_low_pass = ne(exec.low, 0);
  wave.write(saved, select(skips, wave.read(saved), select(has_low_pass, exec.high, 0)));
  wave.write(operand::exec_hi, select(has_low_pass, 0, exec.high));
  return skips;
}

Expr end_subvector_loop(Wave& wave, Operand saved) {
  if (wave.size() != 64) wave.refuse("a wave32 has no halves");
  const Halves exec = split(wave.read_pair(operand::exec_lo));
  const Expr other = wave.read(saved);
  const Expr was_high_pass = ne(exec.high, 0);
  const Expr repeats = eq(exec.high, 0) & ne(other, 0);
  wave.write(saved, select(repeats, exec.low, other));
  wave.write(operand::exec_lo, select(was_high_pass, other, select(repeats, 0, exec.low)));
  wave.write(operand::exec_hi, select(repeats, other, exec.high));
  return repeats;
}

// In a register, or as the way that a branch goes.
bool has_result(const rdna::Instruction& instruction) {
  const rdna::OpcodeInfo& row = rdna::info(instruction.opcode);
  if ((row.effects & (rdna::WritesScc | rdna::WritesMask | rdna::Branches)) != 0) return true;
  const bool returns_only_with_glc = row.mnemonic.find("_atomic_") != std::string_view::npos;
  return row.result != rdna::OperandType::None && (!returns_only_with_glc || instruction.memory.glc);
}

class Translator {
 public:
  Translator(ir::Program& program, const Shader& shader, const CompileOptions& options)
      : shader_(shader),
        options_(options),
        builder_(program, program.main, program.main.add_block()),
        wave_(builder_, shader.launch.wave_size, options.fault) {}

  Status run(const cfg::CodeGraph& graph) {
    for (std::size_t index = 0; index < graph.blocks.size(); ++index)
      blocks_.push_back(builder_.function().add_block());
    scalar_cache_changes_ = changes_scalar_cache(graph);
    set_launch_sgprs(wave_, shader_.launch);
    set_launch_lanes(wave_, shader_.launch);
    wave_.set_mode(builder_.u32(ModeState(shader_.launch.mode).bits()));
    wave_.end_block();
    builder_.jump(blocks_[0]);

    const std::vector<ModeState> modes = trace_modes(graph, shader_.launch.mode);
    for (std::size_t index = 0; index < graph.blocks.size(); ++index) {
      builder_.move_to(blocks_[index]);
      if (graph.blocks[index].instructions.empty()) {
        lower_return(graph, index);
      } else {
        LOCKSTEP_TRY(lower_block(graph, index, modes[index]));
      }
    }
    return {};
  }

 private:
  // A shared routine never runs twice at once, so one variable can hold the edge by which it returns.
  std::uint64_t return_variable(std::size_t block) {
    return return_variables_.emplace(block, Wave::operand_count + return_variables_.size()).first->second;
  }

  void lower_return(const cfg::CodeGraph& graph, std::size_t index) {
    const auto& callers = graph.blocks[index].successors;
    for (std::size_t position = 0; position + 1 < callers.size(); ++position) {
      const Expr named = builder_.emit(Op::GetVariable, ir::Type::U32, {}, return_variable(index));
      ir::Block* const others = builder_.function().add_block();
      builder_.branch(eq(named, position), blocks_[callers[position]], others);
      builder_.move_to(others);
    }
    builder_.jump(blocks_[callers.back()]);
  }

  Status lower_block(const cfg::CodeGraph& graph, std::size_t index, ModeState mode) {
    const cfg::CodeBlock& block = graph.blocks[index];
    for (const auto& placed : block.instructions) {
      const bool corrupts = options_.corrupt == placed.index;
      if (corrupts && !has_result(placed.instruction)) continue;
      wave_.corrupt_writes(corrupts);
      if (!lower_control(placed, mode)) lower_data(placed.instruction, mode);
      wave_.corrupt_writes(false);
      if (corrupts && rdna::info(placed.instruction.opcode).mnemonic.starts_with("s_cbranch")) taken_ = !taken_;
      if (const auto& reason = wave_.refusal()) {
        return unsupported("{} at offset {:#x}{}{}", rdna::info(placed.instruction.opcode).mnemonic, placed.index * 4,
                           reason->empty() ? "" : ": ", *reason);
      }
      mode.step(placed.instruction);
    }
    wave_.end_block();
    if (const auto& edge = block.return_edge; edge && graph.blocks[edge->block].successors.size() > 1) {
      builder_.emit(Op::SetVariable, {builder_.u32(edge->position)}, return_variable(edge->block));
    }
    const auto& successors = block.successors;
    if (successors.empty()) {
      builder_.ret();
    } else if (successors.size() == 1) {
      builder_.jump(blocks_[successors[0]]);
    } else {
      builder_.branch(taken_, blocks_[successors[0]], blocks_[successors[1]]);
    }
    return {};
  }

  Expr has_any_lane(Operand first) {
    const Expr mask = wave_.mask(first);
    return is_nonzero(wave_.has(Fault::MaskBranchNotWaveWide) ? part_of_own_subgroup(mask) : mask);
  }

  Expr part_of_own_subgroup(Expr mask) {
    const unsigned width = std::clamp(options_.target.subgroup_size, 8U, wave_.size());
    return field(mask >> (wave_.lane() & ~(width - 1)), 0, width);
  }

  // False if the instruction is not about control, the program counter or the mode.
  bool lower_control(const cfg::PlacedInstruction& placed, const ModeState& mode) {
    const rdna::Instruction& instruction = placed.instruction;
    switch (instruction.opcode) {
      case Opcode::s_endpgm:
      case Opcode::s_endpgm_saved:
      case Opcode::s_endpgm_ordered_ps_done:
      case Opcode::s_setpc_b64:
      case Opcode::s_branch: break;
      case Opcode::s_cbranch_scc0: taken_ = !wave_.scc(); break;
      case Opcode::s_cbranch_scc1: taken_ = wave_.scc(); break;
      case Opcode::s_cbranch_vccz: taken_ = !has_any_lane(operand::vcc_lo); break;
      case Opcode::s_cbranch_vccnz: taken_ = has_any_lane(operand::vcc_lo); break;
      case Opcode::s_cbranch_execz: taken_ = !has_any_lane(operand::exec_lo); break;
      case Opcode::s_cbranch_execnz: taken_ = has_any_lane(operand::exec_lo); break;
      case Opcode::s_barrier: builder_.emit(Op::Barrier); break;
      case Opcode::s_call_b64:
      case Opcode::s_swappc_b64:
      case Opcode::s_getpc_b64:
        wave_.write(instruction.dst, builder_.u64(shader_.code_address + (placed.index + instruction.words) * 4));
        break;
      case Opcode::s_subvector_loop_begin: taken_ = begin_subvector_loop(wave_, instruction.dst); break;
      case Opcode::s_subvector_loop_end: taken_ = end_subvector_loop(wave_, instruction.dst); break;
      // No debugger is attached.
      case Opcode::s_cbranch_cdbgsys:
      case Opcode::s_cbranch_cdbguser:
      case Opcode::s_cbranch_cdbgsys_or_user:
      case Opcode::s_cbranch_cdbgsys_and_user: taken_ = builder_.boolean(false); break;
      default:
        return is_hint(instruction.opcode) || lower_memory_register(wave_, instruction) ||
               lower_mode_access(wave_, instruction, mode);
    }
    return true;
  }

  void lower_data(const rdna::Instruction& instruction, const ModeState& mode) {
    if (lower_cross_lane(wave_, instruction)) return;
    switch (rdna::info(instruction.opcode).format) {
      case Format::Sop1:
      case Format::Sop2:
      case Format::Sopk:
      case Format::Sopc: return lower_scalar_alu(wave_, instruction);
      case Format::Smem: return lower_scalar_memory(wave_, instruction, memory_context(mode));
      case Format::Vop1:
      case Format::Vop2:
      case Format::Vopc:
      case Format::Vop3:
      case Format::Vop3p: return lower_vector_alu(wave_, instruction, mode, options_);
      case Format::Ds:
      case Format::Mubuf:
      case Format::Mtbuf:
      case Format::Flat:
      case Format::Scratch:
      case Format::Global: return lower_vector_memory(wave_, instruction, memory_context(mode));
      case Format::Mimg: return lower_image(wave_, instruction, options_);
      default: return wave_.refuse();
    }
  }

  [[nodiscard]] MemoryContext memory_context(const ModeState& mode) const {
    return {shader_.launch, options_, mode, scalar_cache_changes_};
  }

  const Shader& shader_;
  const CompileOptions& options_;
  ir::Builder builder_;
  Wave wave_;
  bool scalar_cache_changes_ = false;
  std::vector<ir::Block*> blocks_;                         // one for each block of the code graph
  std::map<std::size_t, std::uint64_t> return_variables_;  // by block
  Expr taken_;                                             // the condition of the branch that ends the current block
};

}  // namespace

Result<ir::Program> translate(const Shader& shader, const CompileOptions& options) {
  LOCKSTEP_ASSIGN(const auto graph, cfg::build_code_graph(shader, options.fault));
  ir::Program program;
  LOCKSTEP_TRY(Translator(program, shader, options).run(graph));
  return program;
}

}  // namespace lockstep::translate
