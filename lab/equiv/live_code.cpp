#include "lab/equiv/live_code.hpp"

#include <algorithm>

namespace lockstep::equiv {
namespace {

using spirv::Id;
using spirv::Instruction;
using spirv::Module;
using spv::Op;

bool ends_code(Op opcode) { return opcode == Op::OpLabel || opcode == Op::OpFunctionEnd; }

Id case_taken(const Instruction& terminator, std::span<const std::uint32_t> value) {
  for (std::size_t i = 2; i + value.size() < terminator.operands.size(); i += value.size() + 1) {
    if (std::ranges::equal(terminator.operands.subspan(i, value.size()), value)) {
      return terminator.operands[i + value.size()];
    }
  }
  return terminator.operands[1];
}

std::vector<Id> targets_of(const Module& module, const Instruction& terminator) {
  if (terminator.opcode == Op::OpBranchConditional || terminator.opcode == Op::OpSwitch) {
    const Instruction condition = module.definition(terminator.operands[0]);
    if (terminator.opcode == Op::OpSwitch) {
      if (condition.opcode == Op::OpConstant) return {case_taken(terminator, condition.operands)};
    } else if (condition.opcode == Op::OpConstantTrue || condition.opcode == Op::OpConstantFalse) {
      return {terminator.operands[condition.opcode == Op::OpConstantTrue ? 1 : 2]};
    }
  }
  std::vector<Id> targets;
  module.for_each_possible_id_operand(terminator, [&](Id id) { targets.push_back(id); });
  return targets;
}

}  // namespace

bool derives_pointer(Op opcode) {
  return (opcode >= Op::OpAccessChain && opcode <= Op::OpPtrAccessChain) || opcode == Op::OpInBoundsPtrAccessChain ||
         opcode == Op::OpCopyObject;
}

LiveCode::LiveCode(const Module& module) : nodes(module.id_limit(), cfg::no_node) {
  const auto reach = [&](Id label, Id function, bool is_entry) {
    if (nodes[label] == cfg::no_node) {
      nodes[label] = static_cast<std::uint32_t>(blocks.size());
      blocks.push_back({label, function, is_entry});
    }
    return nodes[label];
  };
  const auto reach_function = [&](Id function) {
    Instruction instruction = module.definition(function);
    if (instruction.opcode != Op::OpFunction || nodes[function] != cfg::no_node) return;
    while (!ends_code(instruction.opcode)) instruction = module.at(module.next(instruction.handle));
    if (instruction.opcode == Op::OpLabel) nodes[function] = reach(instruction.result, function, true);
  };
  for (const Instruction instruction : module) {
    if (instruction.opcode == Op::OpEntryPoint) reach_function(instruction.operands[1]);
  }
  // Breadth first: the shortest path to a block passes all of its dominators.
  while (graph.size() < blocks.size()) {
    const std::uint32_t node = graph.size();
    Instruction last = module.definition(blocks[node].label);
    while (!spirv::ends_block(last.opcode)) {
      const Instruction next = module.at(module.next(last.handle));
      if (next.handle == spirv::no_instruction || ends_code(next.opcode)) break;
      if (next.opcode == Op::OpFunctionCall) reach_function(next.operands[0]);
      last = next;
    }
    blocks[node].terminator = last.handle;
    std::vector<std::uint32_t>& successors = graph.successors.emplace_back();
    for (const Id target : targets_of(module, last)) {
      if (module.definition(target).opcode != Op::OpLabel) continue;
      successors.push_back(reach(target, blocks[node].function, false));
    }
  }
}

}  // namespace lockstep::equiv
