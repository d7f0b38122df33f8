#include "oracles/checks/dead_items_left.hpp"

#include <map>
#include <set>

namespace lockstep {
namespace {

using spirv::Id;
using spirv::Instruction;
using spv::Op;

constexpr Id module_level = 0;

struct Mentions {
  std::map<Id, std::set<Id>> by_function;
  std::map<Id, Id> function_defining;
  bool has_entry_point = false;
};

// How many of its first operands the instruction only describes.
std::size_t described_operands(const Instruction& instruction, const std::set<Id>& mentioned) {
  if (instruction.opcode == Op::OpName) return 1;
  if (instruction.opcode == Op::OpGroupDecorate) {
    return mentioned.contains(instruction.operands[0]) ? 0 : instruction.operands.size();
  }
  if ((instruction.opcode != Op::OpDecorate && instruction.opcode != Op::OpDecorateId) || !instruction.understood)
    return 0;
  const auto decoration = static_cast<spv::Decoration>(instruction.operands[1]);
  return decoration == spv::Decoration::BuiltIn || decoration == spv::Decoration::LinkageAttributes ? 0 : 1;
}

Mentions mentions_in(const spirv::Module& module) {
  Mentions mentions;
  Id function = module_level;
  for (const Instruction instruction : module) {
    if (instruction.opcode == Op::OpEntryPoint) mentions.has_entry_point = true;
    if (instruction.opcode == Op::OpFunction) function = instruction.result;
    if (instruction.result != 0) mentions.function_defining[instruction.result] = function;
    if (spirv::find_opcode(instruction.opcode) == nullptr) mentions.by_function[module_level].insert(function);
    std::set<Id>& mentioned = mentions.by_function[function];
    for (std::size_t i = described_operands(instruction, mentioned); i < instruction.operands.size(); ++i) {
      if (!instruction.understood || module.is_id_operand(instruction, i)) mentioned.insert(instruction.operands[i]);
    }
    if (instruction.opcode == Op::OpFunctionEnd) function = module_level;
  }
  return mentions;
}

}  // namespace

Verdict check_no_dead_helper(const spirv::Module& module) {
  Mentions mentions = mentions_in(module);
  if (!mentions.has_entry_point) return Verdict::agree();
  std::set<Id> reached{module_level};
  for (std::vector<Id> waiting{module_level}; !waiting.empty();) {
    const Id function = waiting.back();
    waiting.pop_back();
    for (const Id id : mentions.by_function[function]) {
      const Id owner = mentions.function_defining[id];
      if (reached.insert(owner).second) waiting.push_back(owner);
    }
  }
  for (const auto& [function, mentioned] : mentions.by_function) {
    if (reached.contains(function)) continue;
    return Verdict::mismatch("dead-helper-left", fmt::format("nothing reaches function %{}", function));
  }
  return Verdict::agree();
}

// Constants form no cycles, so if any is dead, one is not mentioned at all.
Verdict check_no_dead_constant(const spirv::Module& module) {
  const std::set<Op> removable{Op::OpConstant, Op::OpConstantTrue, Op::OpConstantFalse, Op::OpConstantNull,
                               Op::OpConstantComposite};
  std::set<Id> mentioned;
  Mentions mentions = mentions_in(module);
  for (auto& [function, ids] : mentions.by_function) mentioned.merge(ids);
  for (const Instruction instruction : module) {
    if (!removable.contains(instruction.opcode) || mentioned.contains(instruction.result)) continue;
    return Verdict::mismatch("dead-constant-left", fmt::format("nothing uses constant %{}", instruction.result));
  }
  return Verdict::agree();
}

}  // namespace lockstep
