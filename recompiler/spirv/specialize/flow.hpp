#pragma once

#include "recompiler/spirv/specialize/tables.hpp"

namespace lockstep::spirv::specializer {

// The blocks of one function, and which of them can still run. They are visited in file order, so all edges into a
// block but a loop's back edge are decided before its turn. A function that is not laid out so, or holds something
// that is not understood, keeps every block and edge.
class Flow {
 public:
  static constexpr std::uint32_t none = ~0U;

  struct Block {
    Id label = 0;
    Handle start = no_instruction;  // the OpLabel
    Handle end = no_instruction;    // the next one, or the OpFunctionEnd
    Handle merge = no_instruction;
    Handle branch = no_instruction;
    std::uint32_t latch = none;      // of a loop header: the source of its back edge
    std::uint32_t loop_exit = none;  // inside a continue construct: the merge block of its loop
    Id taken = 0;                    // the one target of a constant branch
    bool heads_loop = false;
    bool named = false;  // by a merge instruction
    bool live = false;
    bool entered_by_choice = false;  // from a branch that keeps several targets
    bool stays = false;              // although it is dead, since the structure needs it
    Id loops_to = 0;                 // for a dead continue target: its header
  };

  Flow(Tables& tables, Handle function);

  [[nodiscard]] const std::vector<Block>& blocks() const { return blocks_; }
  [[nodiscard]] Handle end() const { return end_; }

  // The value that a phi has on every live edge into its block, or 0.
  [[nodiscard]] Id sole_input(const Instruction& phi, const Block& block) const;
  // After a live block is folded: marks where it can go.
  void follow_branch(std::uint32_t node);
  // After all blocks: rewrites constant branches and phis, and removes or empties dead blocks.
  Status prune();

 private:
  void read_blocks(Handle function);
  [[nodiscard]] std::uint32_t node_of(Id label) const;
  template <class Visit>
  void for_each_target(const Block& block, Visit visit) const;
  bool read_merge(std::uint32_t node);
  bool read_edges(std::uint32_t node);
  [[nodiscard]] bool has_back_edge(std::uint32_t node) const;
  [[nodiscard]] Block& merge_operand(const Block& header, std::size_t operand);
  [[nodiscard]] Id constant_target(const Instruction& branch) const;
  [[nodiscard]] bool edge_is_live(Id from, const Block& to) const;
  Status rewrite_branch(Block& block);
  Result<Id> dead_end_for(Id target, const Block& header);
  Status trim_phis(const Block& block);
  Status empty(const Block& block);

  Tables& tables_;
  Module& module_;
  std::vector<Block> blocks_;
  Handle end_ = no_instruction;
  bool prunable_ = true;
};

}  // namespace lockstep::spirv::specializer
