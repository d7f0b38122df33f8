// The order is a reverse post-order in which a header's merge block, then its continue target, count as its first
// successors. Each then comes after the whole construct, so running the earliest block that has lanes waiting is all
// that reconvergence takes.
#include "oracles/machine/load/flow.hpp"

#include <algorithm>

namespace lockstep::machine {
namespace {

using enum spv::Op;

bool ends_block(spv::Op opcode) {
  return (opcode >= OpBranch && opcode <= OpUnreachable) || opcode == OpTerminateInvocation;
}

}  // namespace

Flow::Flow(const spirv::Module& module, spirv::Handle first_label, std::vector<std::uint32_t>& node_of_label)
    : module_(module), node_of_label_(node_of_label) {
  find_blocks(first_label);
  find_edges();
  dominators_ = cfg::dominators(graph_);
  put_in_order();
  check_structure();
}

std::uint32_t Flow::node_of(Id label) const {
  const std::uint32_t node = node_of_label_[label];
  if (node >= nodes_.size() || module_.at(nodes_[node].label).result != label) {
    reject("%{} is not a block of this function", label);
  }
  return node;
}

void Flow::reject_block(const Node& node, const char* cause) const {
  reject("block %{} {}", module_.at(node.label).result, cause);
}

void Flow::find_blocks(spirv::Handle first_label) {
  bool is_open = false;
  for (spirv::Handle at = first_label;; at = module_.next(at)) {
    const Instruction instruction = module_.at(at);
    const spv::Op opcode = instruction.opcode;
    if (opcode == OpLine || opcode == OpNoLine) continue;
    if (opcode == OpLabel || opcode == OpFunctionEnd) {
      if (is_open) reject_block(nodes_.back(), "has no terminator");
      if (opcode == OpFunctionEnd) break;
      node_of_label_[instruction.result] = static_cast<std::uint32_t>(nodes_.size());
      nodes_.push_back({.label = at});
      is_open = true;
    } else if (!is_open) {
      if (opcode != OpExtInst) reject("{} is outside any block", describe(module_, at));
    } else if (ends_block(opcode)) {
      nodes_.back().terminator = at;
      is_open = false;
    } else if (nodes_.back().merge != spirv::no_instruction) {
      reject_block(nodes_.back(), "has an instruction between its merge and its branch");
    } else if (opcode == OpLoopMerge || opcode == OpSelectionMerge) {
      nodes_.back().merge = at;
    }
  }
  require(!nodes_.empty(), "the function has no body");
}

void Flow::find_edges() {
  graph_.successors.resize(nodes_.size());
  for (std::uint32_t node = 0; node < nodes_.size(); ++node) {
    const Instruction branch = module_.at(nodes_[node].terminator);
    if (branch.opcode != OpBranch && branch.opcode != OpBranchConditional && branch.opcode != OpSwitch) continue;
    if (!branch.understood) reject_block(nodes_[node], "switches on something that is not an integer");
    std::vector<std::uint32_t>& targets = graph_.successors[node];
    targets.reserve(2);
    for (std::size_t i = branch.opcode == OpBranch ? 0 : 1; i < branch.operands.size(); ++i) {
      if (module_.is_id_operand(branch, i)) targets.push_back(node_of(branch.operands[i]));
    }
    std::sort(targets.begin(), targets.end());
    targets.erase(std::unique(targets.begin(), targets.end()), targets.end());
    if (targets.front() == 0) reject_block(nodes_[node], "branches to the function's first block");
  }
}

std::vector<std::uint32_t> Flow::declared_exits(const Node& node) const {
  if (node.merge == spirv::no_instruction) return {};
  const Instruction merge = module_.at(node.merge);
  if (merge.opcode == OpSelectionMerge) return {node_of(merge.operands[0])};
  return {node_of(merge.operands[0]), node_of(merge.operands[1])};
}

void Flow::put_in_order() {
  cfg::Graph structured;
  structured.successors.resize(nodes_.size());
  for (const std::uint32_t node : dominators_->pre_order()) {
    std::vector<std::uint32_t>& targets = structured.successors[node] = declared_exits(nodes_[node]);
    std::erase_if(targets, [&](std::uint32_t exit) { return !dominators_->contains(exit); });
    targets.insert(targets.end(), successors(node).rbegin(), successors(node).rend());
  }
  order_ = structured.reverse_post_order();
  for (std::uint32_t rank = 0; rank < order_.size(); ++rank) nodes_[order_[rank]].rank = rank;
}

void Flow::check_structure() {
  std::vector<bool> is_exit(nodes_.size());  // a branch may go there without a merge of its own
  std::vector<std::uint32_t> loop_end(nodes_.size());
  for (const std::uint32_t index : order_) {
    const Node& node = nodes_[index];
    const std::vector<std::uint32_t> exits = declared_exits(node);
    if (!exits.empty() && dominators_->contains(exits[0]) && (exits[0] == index || !dominates(index, exits[0]))) {
      reject_block(node, "does not strictly dominate its merge block");
    }
    for (const std::uint32_t exit : exits) is_exit[exit] = true;
    const spv::Op opcode = module_.at(node.terminator).opcode;
    std::uint32_t new_targets = 0;
    for (const std::uint32_t target : successors(index)) {
      ++nodes_[target].predecessors;
      new_targets += is_exit[target] ? 0 : 1;
      if (opcode != OpBranch) is_exit[target] = true;
      if (nodes_[target].rank > node.rank) continue;
      if (module_.at(nodes_[target].merge).opcode != OpLoopMerge || !dominates(target, index)) {
        reject_block(node, "branches back to a block that is not the header of its loop");
      }
      if (loop_end[target] != 0) reject_block(nodes_[target], "has more than one back edge");
      loop_end[target] = node.rank + 1;
    }
    if (exits.empty() && (opcode == OpSwitch || new_targets > 1)) reject_block(node, "diverges without a merge");
  }
  std::uint32_t end = 0;
  for (const std::uint32_t index : order_) {
    end = std::max(end, loop_end[index]);
    nodes_[index].repeats = nodes_[index].rank < end;
  }
}

}  // namespace lockstep::machine
