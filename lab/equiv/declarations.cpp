#include "lab/equiv/declarations.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <tuple>

namespace lockstep::equiv {

using spirv::Id;
using spirv::Instruction;
using spv::Op;

bool is_decoration(Op opcode) {
  return (opcode >= Op::OpDecorate && opcode <= Op::OpGroupMemberDecorate) || opcode == Op::OpDecorateId ||
         opcode == Op::OpDecorateString || opcode == Op::OpMemberDecorateString;
}

bool is_spec_constant(Op opcode) { return opcode >= Op::OpSpecConstantTrue && opcode <= Op::OpSpecConstantOp; }

Declarations::Declarations(const spirv::Module& module)
    : module_(module), is_debug_set_(module.id_limit()), hashes_(module.id_limit()) {
  collect_decorations();
  bool in_functions = false;
  for (const Instruction instruction : module) {
    if (instruction.opcode == Op::OpExtInstImport) {
      const std::string set = spirv::literal_string(instruction.operands);
      is_debug_set_[instruction.result] =
          set.starts_with("NonSemantic.") || set == "OpenCL.DebugInfo.100" || set == "DebugInfo";
    }
    if (!instruction.understood && !is_debug(instruction)) understood_ = false;
    in_functions = in_functions || instruction.opcode == Op::OpFunction;
    if (in_functions || instruction.result == 0) continue;
    hashes_[instruction.result] = combine(hash_instruction(module, instruction, [&](Id id) { return hash(id); }),
                                          decorations_hash(instruction.result));
  }
}

bool Declarations::is_debug(const Instruction& instruction) const {
  switch (instruction.opcode) {
    case Op::OpNop:
    case Op::OpSourceContinued:
    case Op::OpSource:
    case Op::OpSourceExtension:
    case Op::OpName:
    case Op::OpMemberName:
    case Op::OpString:
    case Op::OpLine:
    case Op::OpNoLine:
    case Op::OpModuleProcessed: return true;
    case Op::OpExtension: return spirv::literal_string(instruction.operands) == "SPV_KHR_non_semantic_info";
    case Op::OpExtInstImport: return is_debug_set_[instruction.result];
    case Op::OpExtInst: return instruction.operands[0] < is_debug_set_.size() && is_debug_set_[instruction.operands[0]];
    default: return false;
  }
}

void Declarations::collect_decorations() {
  std::vector<Instruction> group_uses;
  for (const Instruction instruction : module_) {
    const Op opcode = instruction.opcode;
    if (!is_decoration(opcode) || opcode == Op::OpDecorationGroup || instruction.operands.size() < 2) continue;
    if (opcode == Op::OpGroupDecorate || opcode == Op::OpGroupMemberDecorate) {
      group_uses.push_back(instruction);
      continue;
    }
    const bool of_member = opcode == Op::OpMemberDecorate || opcode == Op::OpMemberDecorateString;
    const std::size_t first = of_member ? 2 : 1;
    decorations_.push_back({instruction.operands[0], of_member ? instruction.operands[1] : Decoration::whole,
                            static_cast<spv::Decoration>(instruction.operands[first]), instruction, first});
  }
  index_decorations();
  if (group_uses.empty()) return;
  std::vector<Decoration> applied;
  for (const Instruction& use : group_uses) apply_group(use, applied);
  decorations_.insert(decorations_.end(), applied.begin(), applied.end());
  index_decorations();
}

void Declarations::apply_group(const Instruction& instruction, std::vector<Decoration>& applied) const {
  const bool of_members = instruction.opcode == Op::OpGroupMemberDecorate;
  for (std::size_t i = 1; i < instruction.operands.size(); i += of_members ? 2 : 1) {
    for (Decoration decoration : decorations(instruction.operands[0])) {
      decoration.target = instruction.operands[i];
      if (of_members) decoration.member = instruction.operands[i + 1];
      applied.push_back(decoration);
    }
  }
}

void Declarations::index_decorations() {
  const auto key = [&](const Decoration& decoration) {
    return std::tuple(decoration.target, decoration.member, decoration.kind, hash(decoration));
  };
  std::sort(decorations_.begin(), decorations_.end(),
            [&](const Decoration& left, const Decoration& right) { return key(left) < key(right); });
  first_decoration_.assign(module_.id_limit() + std::size_t{1}, 0);
  for (const Decoration& decoration : decorations_) {
    if (decoration.target < module_.id_limit()) ++first_decoration_[decoration.target + 1];
  }
  std::partial_sum(first_decoration_.begin(), first_decoration_.end(), first_decoration_.begin());
}

std::span<const Decoration> Declarations::decorations(Id id) const {
  if (id >= module_.id_limit()) return {};
  return std::span(decorations_).subspan(first_decoration_[id], first_decoration_[id + 1] - first_decoration_[id]);
}

const Decoration* Declarations::find(Id id, spv::Decoration kind) const {
  for (const Decoration& decoration : decorations(id)) {
    if (decoration.kind == kind) return &decoration;
  }
  return nullptr;
}

Hash Declarations::hash(const Decoration& decoration) const {
  const Instruction& instruction = decoration.instruction;
  Hash result = decoration.member;
  for (std::size_t i = decoration.first_operand; i < instruction.operands.size(); ++i) {
    const std::uint32_t word = instruction.operands[i];
    result = combine(result, module_.is_id_operand(instruction, i) ? hash(word) : word);
  }
  return result;
}

Hash Declarations::decorations_hash(Id id) const {
  Hash sum = 0;
  for (const Decoration& decoration : decorations(id)) sum += hash(decoration);
  return sum;
}

}  // namespace lockstep::equiv
