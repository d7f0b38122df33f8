#include "recompiler/spirv/annotations.hpp"

#include <set>
#include <utility>

namespace lockstep::spirv {
namespace {

using spv::Op;

void drop_group_targets(Module& module, const Instruction& group_use, const std::vector<std::uint32_t>& ranks) {
  Words operands(group_use.operands.begin(), group_use.operands.end());
  std::set<std::pair<std::uint32_t, std::size_t>> doomed;  // rank and position
  for (std::size_t i = 1; i < operands.size(); ++i) {
    if (ranks[operands[i]] != 0) doomed.emplace(ranks[operands[i]], i);
  }
  if (doomed.empty()) return;
  while (!doomed.empty()) {
    const std::size_t gap = doomed.extract(doomed.begin()).value().second;
    const Id last = operands.back();
    if (doomed.erase({ranks[last], operands.size() - 1}) != 0) doomed.emplace(ranks[last], gap);
    operands[gap] = last;
    operands.pop_back();
  }
  if (operands.size() == 1) {
    module.erase(group_use.handle);
  } else {
    // A shorter list of the same ids cannot be refused.
    static_cast<void>(module.replace(group_use.handle, Op::OpGroupDecorate, operands));
  }
}

}  // namespace

bool annotates_first_operand(Op opcode) {
  return opcode == Op::OpName || opcode == Op::OpDecorate || opcode == Op::OpDecorateId ||
         opcode == Op::OpDecorateString;
}

void erase_annotations(Module& module, std::span<const Id> deleted) {
  std::vector<std::uint32_t> ranks(module.id_limit());  // 0 for an id that stays
  std::uint32_t rank = 0;
  for (const Id id : deleted) ranks[id] = ++rank;
  for (const Instruction instruction : module) {
    if (annotates_first_operand(instruction.opcode) && ranks[instruction.operands[0]] != 0) {
      module.erase(instruction.handle);
    } else if (instruction.opcode == Op::OpGroupDecorate) {
      drop_group_targets(module, instruction, ranks);
    }
  }
}

}  // namespace lockstep::spirv
