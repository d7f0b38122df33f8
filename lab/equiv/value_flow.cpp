#include "lab/equiv/value_flow.hpp"

#include <utility>

#include "recompiler/cfg/dominators.hpp"

namespace lockstep::equiv {
namespace {

using spirv::Handle;
using spirv::Id;
using spirv::Instruction;
using spv::Op;

// Keeps the search for control dependences linear. A branch that is missed only goes without mutants.
constexpr std::uint32_t max_controllers = 8;

bool writes_through_pointer(Op opcode) {
  return opcode == Op::OpStore || opcode == Op::OpCopyMemory ||
         (opcode >= Op::OpAtomicStore && opcode <= Op::OpAtomicXor) || opcode == Op::OpAtomicFAddEXT;
}

bool is_output(Op opcode) {
  return opcode == Op::OpKill || opcode == Op::OpTerminateInvocation || opcode == Op::OpDemoteToHelperInvocation ||
         opcode == Op::OpImageWrite || opcode == Op::OpEmitVertex || opcode == Op::OpEmitMeshTasksEXT;
}

std::vector<bool> reached_in(const cfg::Graph& graph) {
  std::vector<bool> reached(graph.size());
  for (const Handle handle : graph.reverse_post_order()) reached[handle] = true;
  return reached;
}

// A graph over instructions, from each to those that it needs. no_instruction stands for the outside world.
class Slicer {
 public:
  Slicer(const spirv::Module& module, const LiveCode& code) : module_(module), code_(code), roots_(module.id_limit()) {
    needs_.successors.resize(module.instruction_bound());
    for (const LiveCode::Block& block : code_.blocks) {
      for_each_instruction(module_, block, [&](const Instruction& instruction) { add(instruction, block); });
    }
  }

  [[nodiscard]] std::vector<bool> fed_by(const std::vector<Handle>& sources) const {
    cfg::Graph feeds{needs_.predecessors()};
    feeds.successors[spirv::no_instruction] = sources;
    return reached_in(feeds);
  }

  std::vector<Handle> reaching_outputs() && {
    add_control_dependences();
    const std::vector<bool> reached = reached_in(needs_);
    std::vector<Handle> slice;
    for (const LiveCode::Block& block : code_.blocks) {
      for_each_instruction(module_, block, [&](const Instruction& instruction) {
        if (reached[instruction.handle]) slice.push_back(instruction.handle);
      });
    }
    return slice;
  }

 private:
  [[nodiscard]] Handle handle_of(Id id) const { return module_.definition(id).handle; }
  [[nodiscard]] Id root_of(Id pointer) const { return roots_[pointer] != 0 ? roots_[pointer] : pointer; }
  void need(Handle user, Handle needed) { needs_.successors[user].push_back(needed); }

  // Who depends on a write through the pointer: its variable or parameter, or the outside world.
  [[nodiscard]] Handle owner_of(Id pointer) const {
    const Instruction type = module_.definition(module_.definition(pointer).type);
    if (type.opcode != Op::OpTypePointer) return handle_of(pointer);
    const auto storage = static_cast<spv::StorageClass>(type.operands[0]);
    const bool is_inner = storage == spv::StorageClass::Function || storage == spv::StorageClass::Private ||
                          storage == spv::StorageClass::Workgroup;
    return is_inner ? handle_of(root_of(pointer)) : spirv::no_instruction;
  }

  void add(const Instruction& instruction, const LiveCode::Block& block) {
    const Op opcode = instruction.opcode;
    const Handle self = instruction.handle;
    need(self, handle_of(block.label));
    if (opcode == Op::OpFunctionCall) {
      add_call(instruction, block.label);
      return;
    }
    module_.for_each_id_operand(instruction, [&](Id id) {
      if (module_.definition(id).opcode != Op::OpLabel) {
        need(self, handle_of(id));
      } else if (opcode == Op::OpPhi && code_.node(id) != cfg::no_node) {
        phi_branches_.emplace_back(self, code_.blocks[code_.node(id)].terminator);
      }
    });
    if (derives_pointer(opcode)) roots_[instruction.result] = root_of(instruction.operands[0]);
    if (writes_through_pointer(opcode)) need(owner_of(instruction.operands[0]), self);
    if (is_output(opcode)) need(spirv::no_instruction, self);
    if (opcode == Op::OpReturnValue) need(handle_of(block.function), self);
  }

  void add_call(const Instruction& call, Id caller) {
    const std::uint32_t entry = code_.node(call.operands[0]);
    if (entry == cfg::no_node) return;
    need(call.handle, handle_of(call.operands[0]));
    need(handle_of(code_.blocks[entry].label), handle_of(caller));
    Handle parameter = handle_of(call.operands[0]);
    for (const Id argument : call.operands.subspan(1)) {
      do {
        parameter = module_.next(parameter);
      } while (module_.at(parameter).opcode == Op::OpLine || module_.at(parameter).opcode == Op::OpNoLine);
      need(parameter, handle_of(argument));
      const bool is_pointer = module_.definition(module_.definition(argument).type).opcode == Op::OpTypePointer;
      if (is_pointer) need(owner_of(argument), parameter);
    }
  }

  void add_control_dependences() {
    for (const auto& [phi, branch] : phi_branches_) need(phi, branch);
    const cfg::DominatorTree tree = cfg::post_dominators(code_.graph);
    std::vector<std::uint32_t> controllers(code_.blocks.size());
    for (std::uint32_t branch = 0; branch < code_.blocks.size(); ++branch) {
      for (std::uint32_t node : code_.graph.successors[branch]) {
        for (; node < controllers.size() && node != tree.idom(branch); node = tree.idom(node)) {
          if (++controllers[node] > max_controllers) break;
          need(handle_of(code_.blocks[node].label), code_.blocks[branch].terminator);
        }
      }
    }
  }

  const spirv::Module& module_;
  const LiveCode& code_;
  std::vector<Id> roots_;  // by derived pointer
  std::vector<std::pair<Handle, Handle>> phi_branches_;
  cfg::Graph needs_;
};

}  // namespace

std::vector<Handle> instructions_reaching_outputs(const spirv::Module& module, const LiveCode& code) {
  return code.blocks.empty() ? std::vector<Handle>{} : Slicer(module, code).reaching_outputs();
}

std::vector<bool> instructions_fed_by(const spirv::Module& module, const LiveCode& code,
                                      const std::vector<Handle>& sources) {
  return Slicer(module, code).fed_by(sources);
}

}  // namespace lockstep::equiv
