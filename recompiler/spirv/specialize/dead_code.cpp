#include "recompiler/spirv/specialize/dead_code.hpp"

namespace lockstep::spirv::specializer {
namespace {

bool only_computes(const Tables& tables, const Instruction& instruction) {
  const auto within = [&](Op first, Op last) { return instruction.opcode >= first && instruction.opcode <= last; };
  if (instruction.opcode == Op::OpLoad) return instruction.operands.size() == 1 && !tables.has_volatile;
  return within(Op::OpSNegate, Op::OpBitCount) || within(Op::OpConvertFToU, Op::OpBitcast) ||
         within(Op::OpVectorExtractDynamic, Op::OpTranspose) || within(Op::OpAccessChain, Op::OpInBoundsAccessChain) ||
         instruction.opcode == Op::OpPhi;
}

// Marks from the effects outward, so that a cycle of unused phis goes too. A backward scan meets most results after
// their users; the work list is for those that it has passed. Returns the candidates for removal.
std::vector<Id> mark_needed(Tables& tables) {
  Module& module = tables.module;
  std::vector<Id> candidates;
  std::vector<Id> pending;
  const auto need = [&](Id id) {
    Facts& facts = tables.ids[id];
    if (facts.passed && !facts.needed) pending.push_back(id);
    facts.needed = true;
  };
  if (tables.first_function == no_instruction) return candidates;
  const Handle end = module.previous(tables.first_function);
  for (Handle at = module.previous(no_instruction); at != end; at = module.previous(at)) {
    const Instruction instruction = module.at(at);
    tables.redirect_operands(instruction);
    Facts& facts = tables.ids[instruction.result];
    if (!facts.needed && instruction.understood && only_computes(tables, instruction) &&
        tables.may_change(instruction.result)) {
      facts.passed = true;
      candidates.push_back(instruction.result);
    } else {
      module.for_each_id_operand(instruction, need);
    }
  }
  while (!pending.empty()) {
    const Id id = pending.back();
    pending.pop_back();
    module.for_each_id_operand(module.definition(id), need);
  }
  return candidates;
}

Status drop_removed_targets(Tables& tables, const Instruction& group_use) {
  Words operands(group_use.operands.begin(), group_use.operands.end());
  if (std::erase_if(operands, [&](Id id) { return tables.ids[id].removed; }) == 0) return {};
  if (operands.size() > 1) return tables.module.replace(group_use.handle, Op::OpGroupDecorate, operands);
  tables.module.erase(group_use.handle);
  return {};
}

}  // namespace

Status remove_dead_code(Tables& tables) {
  Module& module = tables.module;
  for (const Id id : mark_needed(tables)) {
    if (!tables.ids[id].needed) tables.remove(module.definition(id));
  }
  // Backward, so that a folded constant goes before its name is met.
  for (Handle at = module.previous(tables.first_function); at != no_instruction; at = module.previous(at)) {
    const Instruction instruction = module.at(at);
    const Facts& facts = tables.ids[instruction.result];
    if (facts.folded && !facts.needed) {
      tables.remove(instruction);
    } else if (describes_one_id(instruction.opcode) && tables.ids[instruction.operands[0]].removed) {
      module.erase(at);
    } else if (instruction.opcode == Op::OpGroupDecorate) {
      LOCKSTEP_TRY(drop_removed_targets(tables, instruction));
    }
  }
  return {};
}

}  // namespace lockstep::spirv::specializer
