#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "oracles/machine/load/types.hpp"
#include "recompiler/cfg/dominators.hpp"

namespace lockstep::machine {

// The blocks of one function, as nodes in the order of the text, checked and put in the order in which they run.
class Flow {
 public:
  struct Node {
    spirv::Handle label = spirv::no_instruction;
    spirv::Handle merge = spirv::no_instruction;
    spirv::Handle terminator = spirv::no_instruction;
    std::uint32_t rank = cfg::no_node;  // in order(); none if the block cannot be reached
    std::uint32_t predecessors = 0;     // distinct ones that can be reached
    bool repeats = false;               // it lies between the two ends of a back edge
  };

  // `node_of_label` is a table by id, which the functions of a module share.
  Flow(const spirv::Module& module, spirv::Handle first_label, std::vector<std::uint32_t>& node_of_label);

  const Node& operator[](std::uint32_t node) const { return nodes_[node]; }
  [[nodiscard]] std::uint32_t node_of(Id label) const;
  [[nodiscard]] const std::vector<std::uint32_t>& order() const { return order_; }
  // Distinct and ascending.
  [[nodiscard]] const std::vector<std::uint32_t>& successors(std::uint32_t node) const {
    return graph_.successors[node];
  }
  [[nodiscard]] bool dominates(std::uint32_t above, std::uint32_t below) const {
    return above == 0 || above == below || dominators_->dominates(above, below);
  }

 private:
  void find_blocks(spirv::Handle first_label);
  void find_edges();
  void put_in_order();
  void check_structure();
  [[nodiscard]] std::vector<std::uint32_t> declared_exits(const Node& node) const;
  [[noreturn]] void reject_block(const Node& node, const char* cause) const;

  const spirv::Module& module_;
  std::vector<std::uint32_t>& node_of_label_;
  std::vector<Node> nodes_;
  cfg::Graph graph_;
  std::optional<cfg::DominatorTree> dominators_;
  std::vector<std::uint32_t> order_;
};

}  // namespace lockstep::machine
