#include "fuzz/reduce/module_steps.hpp"

#include "recompiler/spirv/module.hpp"

namespace lockstep::fuzz::shrink {
namespace {

using spirv::Handle;
using spv::Op;

bool is_structure(Op opcode) {
  return spirv::ends_block(opcode) || opcode == Op::OpLabel || opcode == Op::OpSelectionMerge ||
         opcode == Op::OpLoopMerge || opcode == Op::OpFunctionParameter || opcode == Op::OpFunctionEnd ||
         opcode == Op::OpEntryPoint || opcode == Op::OpExecutionMode || opcode == Op::OpMemoryModel;
}

class Dependencies {
 public:
  explicit Dependencies(const spirv::Module& module)
      : needs_(module.instruction_bound()), goes_with_(module.instruction_bound()) {
    std::vector<Handle> structure;
    Handle function = spirv::no_instruction;
    for (const spirv::Instruction instruction : module) {
      const Handle handle = instruction.handle;
      const auto link = [&](spirv::Id id) {
        const Handle definition = module.definition(id).handle;
        if (definition == spirv::no_instruction) return;
        needs_[handle].push_back(definition);
        goes_with_[definition].push_back(handle);
      };
      module.for_each_possible_id_operand(instruction, link);
      link(instruction.type);
      if (function != spirv::no_instruction) goes_with_[function].push_back(handle);
      if (instruction.opcode == Op::OpFunction) function = handle;
      if (is_structure(instruction.opcode)) structure.push_back(handle);
    }
    const std::vector<bool> pinned = closure(needs_, structure);
    for (const spirv::Instruction instruction : module) {
      if (!pinned[instruction.handle]) removable_.push_back(instruction.handle);
    }
  }

  [[nodiscard]] const std::vector<Handle>& removable() const { return removable_; }

  [[nodiscard]] std::vector<bool> lost_with(std::size_t first, std::size_t end) const {
    const auto run = std::span{removable_}.subspan(first, end - first);
    return closure(goes_with_, {run.begin(), run.end()});
  }

 private:
  using Edges = std::vector<std::vector<Handle>>;

  static std::vector<bool> closure(const Edges& edges, std::vector<Handle> pending) {
    std::vector<bool> reached(edges.size());
    while (!pending.empty()) {
      const Handle handle = pending.back();
      pending.pop_back();
      if (reached[handle]) continue;
      reached[handle] = true;
      pending.insert(pending.end(), edges[handle].begin(), edges[handle].end());
    }
    return reached;
  }

  Edges needs_;
  Edges goes_with_;
  std::vector<Handle> removable_;
};

}  // namespace

void shrink_module(const Trials& trials, const Words& module, const std::function<bool(Words)>& offer) {
  auto parsed = spirv::Module::parse(module);
  if (!parsed) return;
  Dependencies dependencies{*parsed};
  const auto remove = [&](std::size_t first, std::size_t end) {
    const std::vector<bool> lost = dependencies.lost_with(first, end);
    spirv::Module next = *parsed;
    for (const spirv::Instruction instruction : *parsed) {
      if (lost[instruction.handle]) next.erase(instruction.handle);
    }
    if (!offer(next.serialize())) return false;
    *parsed = std::move(next);
    dependencies = Dependencies{*parsed};
    return true;
  };
  while (remove_runs(trials, [&] { return dependencies.removable().size(); }, remove)) {
  }
}

std::uint64_t count_module_instructions(const Words& module) {
  const auto parsed = spirv::Module::parse(module);
  std::uint64_t count = 0;
  if (!parsed) return count;
  for (auto at = parsed->begin(); at != parsed->end(); ++at) ++count;
  return count;
}

}  // namespace lockstep::fuzz::shrink
