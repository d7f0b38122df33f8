#include "oracles/reference/specializer.hpp"

#include "oracles/reference/specializer/function.hpp"

namespace lockstep::reference {
namespace specializer {
namespace {

bool is_decoration(Op opcode) {
  return opcode == Op::OpDecorate || opcode == Op::OpDecorateId || opcode == Op::OpDecorateString;
}

// Gives the kinds of decoration that the module has.
std::set<spv::Decoration> read_annotations(Values& values) {
  std::set<spv::Decoration> kinds;
  for (const Instruction instruction : values.module) {
    const Op opcode = instruction.opcode;
    const auto& x = instruction.operands;
    if (opcode == Op::OpFunction && values.first_function == spirv::no_instruction) {
      values.first_function = instruction.handle;
    }
    if (!instruction.understood) {
      values.module.for_each_possible_id_operand(instruction, [&](Id id) { values.pinned.insert(id); });
    }
    if (values.first_function != spirv::no_instruction) continue;
    if (opcode == Op::OpGroupDecorate) {
      values.decorated.insert(x.begin() + 1, x.end());
      continue;
    }
    if (is_decoration(opcode) || opcode == Op::OpMemberDecorate) {
      const auto kind = static_cast<spv::Decoration>(opcode == Op::OpMemberDecorate ? x[2] : x[1]);
      kinds.insert(kind);
      if (kind != spv::Decoration::SpecId) values.decorated.insert(x[0]);
    }
    for (std::size_t i = is_decoration(opcode) || opcode == Op::OpName ? 1 : 0; i < x.size(); ++i) {
      if (values.module.is_id_operand(instruction, i)) values.pinned.insert(x[i]);
    }
  }
  return kinds;
}

bool is_pure(const Instruction& instruction, bool loads_are_pure) {
  static const std::map<Op, Op> first_by_last = {{Op::OpInBoundsAccessChain, Op::OpAccessChain},
                                                 {Op::OpTranspose, Op::OpVectorExtractDynamic},
                                                 {Op::OpBitcast, Op::OpConvertFToU},
                                                 {Op::OpBitCount, Op::OpSNegate},
                                                 {Op::OpPhi, Op::OpPhi}};
  if (!instruction.understood) return false;
  if (instruction.opcode == Op::OpLoad) return loads_are_pure && instruction.operands.size() == 1;
  const auto range = first_by_last.lower_bound(instruction.opcode);
  return range != first_by_last.end() && range->second <= instruction.opcode;
}

void erase_unused(Values& values, bool loads_are_pure) {
  spirv::Module& module = values.module;
  std::set<Id> unused = values.made_by_folding;
  std::vector<Handle> to_visit;
  for (Handle at = values.first_function; at != spirv::no_instruction; at = module.next(at)) {
    const Instruction instruction = module.at(at);
    values.propagate_into(instruction);
    if (is_pure(instruction, loads_are_pure) && !values.is_fixed(instruction.result)) {
      unused.insert(instruction.result);
    } else {
      to_visit.push_back(at);
    }
  }
  for (std::size_t i = 0; i < to_visit.size(); ++i) {
    module.for_each_id_operand(module.at(to_visit[i]), [&](Id id) {
      if (unused.erase(id) != 0) to_visit.push_back(module.definition(id).handle);
    });
  }
  for (const Id id : unused) values.erase(module.definition(id));
}

Status erase_stale_annotations(Values& values) {
  for (const Instruction instruction : values.module) {
    if (instruction.handle == values.first_function) break;
    if (is_decoration(instruction.opcode) || instruction.opcode == Op::OpName) {
      if (values.erased.contains(instruction.operands[0])) values.module.erase(instruction.handle);
    } else if (instruction.opcode == Op::OpGroupDecorate) {
      Words kept;
      for (const Id id : instruction.operands) {
        if (!values.erased.contains(id)) kept.push_back(id);
      }
      if (kept.size() == instruction.operands.size()) continue;
      if (kept.size() < 2) {
        values.module.erase(instruction.handle);
      } else {
        LOCKSTEP_TRY(values.module.replace(instruction.handle, Op::OpGroupDecorate, kept));
      }
    }
  }
  return {};
}

}  // namespace
}  // namespace specializer

Status specialize(spirv::Module& module, const spirv::Specialization& specialization, Fault /*fault*/) {
  specializer::Values values{.module = module, .reuse_casts = specialization.reuse_casts};
  const std::set<spv::Decoration> decorations = specializer::read_annotations(values);
  LOCKSTEP_TRY(values.substitute(specialization.values));
  for (const spirv::Instruction instruction : module) {
    if (instruction.opcode != spv::Op::OpFunction) continue;
    LOCKSTEP_TRY(specializer::specialize_function(values, instruction.handle));
  }
  specializer::erase_unused(values, !decorations.contains(spv::Decoration::Volatile));
  return specializer::erase_stale_annotations(values);
}

}  // namespace lockstep::reference
