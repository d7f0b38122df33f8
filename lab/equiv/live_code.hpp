#pragma once

#include <cstdint>
#include <vector>

#include "recompiler/cfg/graph.hpp"
#include "recompiler/spirv/module.hpp"

namespace lockstep::equiv {

// The blocks that an entry point can reach, of all functions in one graph. A branch on a constant goes one way only.
// Each block comes after those that dominate it.
struct LiveCode {
  struct Block {
    spirv::Id label = 0;
    spirv::Id function = 0;
    bool is_entry = false;  // of its function
    spirv::Handle terminator = spirv::no_instruction;
  };

  explicit LiveCode(const spirv::Module& module);

  // For a label, or for a function, which stands for its first block. cfg::no_node if it cannot run.
  [[nodiscard]] std::uint32_t node(spirv::Id id) const { return id < nodes.size() ? nodes[id] : cfg::no_node; }

  std::vector<Block> blocks;
  cfg::Graph graph;  // successors are in the terminator's order, and calls are no edges
  std::vector<std::uint32_t> nodes;
};

// Calls visit(Instruction) for all that follows the label, the terminator included.
template <class Visit>
void for_each_instruction(const spirv::Module& module, const LiveCode::Block& block, Visit visit) {
  for (spirv::Handle handle = module.definition(block.label).handle; handle != block.terminator;) {
    handle = module.next(handle);
    visit(module.at(handle));
  }
}

// Whether its result points into the object that its first operand points into, if it is a pointer.
bool derives_pointer(spv::Op opcode);

}  // namespace lockstep::equiv
