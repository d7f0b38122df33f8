// Folding, pruning and propagation reach their fixed point in one sweep in file order. An instruction's operands are
// defined before it, so they are already folded; a block's forward edges come from earlier blocks, so they are already
// decided; and nothing is concluded from a back edge, which is never cut and whose phis never fold.

#include "recompiler/spirv/specialize.hpp"

#include "recompiler/faults.hpp"
#include "recompiler/spirv/specialize/constants.hpp"
#include "recompiler/spirv/specialize/dead_code.hpp"
#include "recompiler/spirv/specialize/flow.hpp"
#include "recompiler/spirv/specialize/fold.hpp"

namespace lockstep::spirv {
namespace specializer {
namespace {

void note_decoration(Tables& tables, Id target, std::uint32_t word) {
  const auto decoration = static_cast<spv::Decoration>(word);
  if (decoration == spv::Decoration::Volatile) tables.has_volatile = true;
  if (decoration != spv::Decoration::SpecId) tables.ids[target].decorated = true;
}

void note_mentions(Tables& tables, const Instruction& global) {
  const std::span<const std::uint32_t> operands = global.operands;
  if (global.opcode == Op::OpGroupDecorate) {
    if (tables.fault == Fault::CastReuseIgnoresGroups) return;
    for (const Id target : operands.subspan(1)) tables.ids[target].decorated = true;
    return;
  }
  const bool describes = describes_one_id(global.opcode);
  if (describes && global.opcode != Op::OpName) note_decoration(tables, operands[0], operands[1]);
  if (global.opcode == Op::OpMemberDecorate) note_decoration(tables, operands[0], operands[2]);
  for (std::size_t i = describes ? 1 : 0; i < operands.size(); ++i) {
    if (tables.module.is_id_operand(global, i)) tables.ids[operands[i]].pinned = true;
  }
}

void find_what_must_stay(Tables& tables) {
  for (const Instruction instruction : tables.module) {
    if (instruction.opcode == Op::OpFunction) {
      tables.first_function = instruction.handle;
      break;
    }
    note_mentions(tables, instruction);
  }
  if (tables.module.understood()) return;
  for (const Instruction instruction : tables.module) {
    if (instruction.understood) continue;
    tables.module.for_each_possible_id_operand(instruction, [&](Id id) { tables.ids[id].pinned = true; });
  }
}

Status fold_block(Tables& tables, Folder& folder, const Flow& flow, const Flow::Block& block) {
  Module& module = tables.module;
  folder.begin_block(block.label);
  for (Handle at = module.next(block.start); at != block.end; at = module.next(at)) {
    const Instruction instruction = module.at(at);
    if (instruction.opcode == Op::OpPhi) {
      folder.replace_by(instruction, flow.sole_input(instruction, block));
    } else {
      LOCKSTEP_TRY(folder.fold(instruction));
    }
    Facts& facts = tables.ids[instruction.result];
    facts.settled = !facts.removed;
  }
  if (block.branch != no_instruction) tables.redirect_operands(module.at(block.branch));
  return {};
}

Status sweep(Tables& tables, bool reuse_casts) {
  Folder folder(tables, reuse_casts);
  for (Handle at = tables.first_function; at != no_instruction; at = tables.module.next(at)) {
    if (tables.module.at(at).opcode != Op::OpFunction) continue;
    Flow flow(tables, at);
    for (std::uint32_t node = 0; node < flow.blocks().size(); ++node) {
      if (!flow.blocks()[node].live) continue;
      LOCKSTEP_TRY(fold_block(tables, folder, flow, flow.blocks()[node]));
      flow.follow_branch(node);
    }
    LOCKSTEP_TRY(flow.prune());
    at = flow.end();
  }
  return {};
}

}  // namespace
}  // namespace specializer

Status specialize(Module& module, const Specialization& specialization, Fault fault) {
  specializer::Tables tables(module, fault);
  specializer::find_what_must_stay(tables);
  LOCKSTEP_TRY(specializer::substitute(tables, specialization.values));
  LOCKSTEP_TRY(specializer::sweep(tables, specialization.reuse_casts));
  return specializer::remove_dead_code(tables);
}

}  // namespace lockstep::spirv
