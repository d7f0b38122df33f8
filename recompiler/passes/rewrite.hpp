#pragma once

#include <cstdint>
#include <vector>

#include "recompiler/passes/passes.hpp"

// Passes never unlink a value on the spot, which would cost a search of each operand's use list. They retire it, and
// sweep once at the end.
namespace lockstep::passes {

inline void retire(ir::Value& value) {
  if (value.block != nullptr) value.block->has_retired = true;
  value.block = nullptr;
}
inline bool is_retired(const ir::Value& value) { return value.block == nullptr; }

// Gives the value's uses to the replacement, and retires it.
void replace(ir::Value& value, ir::Value* replacement, const Context& context);

// Takes retired values out of their blocks and out of their operands' use lists. Only blocks that have some are read.
void sweep(ir::Function& function, const Context& context);

// A value that belongs to the block, but that the caller has yet to put in its list.
ir::Value* create_in(ir::Function& function, ir::Block* block, ir::Op op, ir::Type type);

// Drops the blocks that successor lists no longer lead to, and the predecessors and phi operands of edges that are
// gone. Ends with a sweep.
void remove_unreachable_blocks(ir::Function& function, const Context& context);

// Where each edge stands among its target's predecessors, and so among the operands of its phis.
class EdgePositions {
 public:
  explicit EdgePositions(const ir::Function& function);

  [[nodiscard]] std::uint32_t of(const ir::Block* from, const ir::Block* to) const {
    return positions_[edge_number(from, to)];
  }

  // Dense, and below twice the number of blocks.
  static std::size_t edge_number(const ir::Block* from, const ir::Block* to) {
    return 2 * std::size_t{from->id} + (from->successors[0] == to ? 0 : 1);
  }

 private:
  std::vector<std::uint32_t> positions_;
};

}  // namespace lockstep::passes
