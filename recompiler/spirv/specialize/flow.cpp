#include "recompiler/spirv/specialize/flow.hpp"

#include <algorithm>
#include <array>

#include "recompiler/faults.hpp"

namespace lockstep::spirv::specializer {

Flow::Flow(Tables& tables, Handle function) : tables_(tables), module_(tables.module) {
  read_blocks(function);
  if (blocks_.empty()) return;
  blocks_.front().live = true;
  const auto count = static_cast<std::uint32_t>(blocks_.size());
  for (std::uint32_t node = 0; node < count && prunable_; ++node) prunable_ = read_merge(node) && read_edges(node);
  for (std::uint32_t node = 0; node < count && prunable_; ++node) {
    prunable_ = !blocks_[node].heads_loop || has_back_edge(node);
  }
  for (Block& block : blocks_) block.live = !prunable_;
  blocks_.front().live = true;
}

void Flow::read_blocks(Handle function) {
  for (end_ = module_.next(function);; end_ = module_.next(end_)) {
    const Instruction instruction = module_.at(end_);
    const Op opcode = instruction.opcode;
    if (!blocks_.empty()) blocks_.back().end = end_;
    if (opcode == Op::OpFunctionEnd) return;
    if (opcode == Op::OpLabel) {
      tables_.ids[instruction.result].node = static_cast<std::uint32_t>(blocks_.size());
      blocks_.push_back({.label = instruction.result, .start = end_});
    }
    if (blocks_.empty()) {
      tables_.ids[instruction.result].settled = true;  // a parameter
      continue;
    }
    if (!instruction.understood || tables_.ids[instruction.result].pinned) prunable_ = false;
    if (opcode == Op::OpLoopMerge || opcode == Op::OpSelectionMerge) blocks_.back().merge = end_;
    if (opcode >= Op::OpBranch && opcode <= Op::OpSwitch) blocks_.back().branch = end_;
  }
}

std::uint32_t Flow::node_of(Id label) const {
  const std::uint32_t node = tables_.ids[label].node;
  return node < blocks_.size() && blocks_[node].label == label ? node : none;
}

template <class Visit>
void Flow::for_each_target(const Block& block, Visit visit) const {
  const Instruction branch = module_.at(block.branch);
  for (std::size_t i = branch.opcode == Op::OpBranch ? 0 : 1; i < branch.operands.size(); ++i) {
    if (module_.is_id_operand(branch, i)) visit(node_of(branch.operands[i]));
  }
}

bool Flow::read_merge(std::uint32_t node) {
  const Instruction merge = module_.at(blocks_[node].merge);
  if (merge.handle == no_instruction) return true;
  blocks_[node].heads_loop = merge.opcode == Op::OpLoopMerge;
  for (std::uint32_t i = 0; i < (blocks_[node].heads_loop ? 2 : 1); ++i) {
    const std::uint32_t target = node_of(merge.operands[i]);
    if (target == none || target + i <= node) return false;  // a header may be its own continue target
    blocks_[target].named = true;
  }
  return true;
}

// Here `live` means reachable with no branch decided.
bool Flow::read_edges(std::uint32_t node) {
  bool orderly = true;
  for_each_target(blocks_[node], [&](std::uint32_t target) {
    if (target == none) {
      orderly = false;
    } else if (target > node) {
      blocks_[target].live = blocks_[target].live || blocks_[node].live;
    } else {
      Block& header = blocks_[target];
      orderly = orderly && header.heads_loop && (header.latch == none || header.latch == node);
      header.latch = node;
    }
  });
  return orderly;
}

// A dead back edge can be rebuilt only from a continue target that is dead too.
bool Flow::has_back_edge(std::uint32_t node) const {
  const Block& header = blocks_[node];
  const std::uint32_t continues = node_of(module_.at(header.merge).operands[1]);
  return header.latch != none && header.latch >= continues && blocks_[header.latch].live == blocks_[continues].live;
}

Flow::Block& Flow::merge_operand(const Block& header, std::size_t operand) {
  return blocks_[node_of(module_.at(header.merge).operands[operand])];
}

bool Flow::edge_is_live(Id from, const Block& to) const {
  const std::uint32_t node = node_of(from);
  return node != none && blocks_[node].live && (blocks_[node].taken == 0 || blocks_[node].taken == to.label);
}

Id Flow::sole_input(const Instruction& phi, const Block& block) const {
  if (!prunable_ || block.heads_loop) return 0;
  Id sole = 0;
  for (std::size_t i = 0; i < phi.operands.size(); i += 2) {
    if (!edge_is_live(phi.operands[i + 1], block)) continue;
    const Id input = tables_.resolve(phi.operands[i]);
    if (sole != 0 && input != sole && tables_.fault != Fault::SpecializerMergesPhi) return 0;
    sole = input;
  }
  return sole;
}

Id Flow::constant_target(const Instruction& branch) const {
  if (branch.opcode != Op::OpBranchConditional && branch.opcode != Op::OpSwitch) return 0;
  const Facts& selector = tables_.ids[branch.operands[0]];
  if (!selector.constant) return 0;
  if (branch.opcode == Op::OpBranchConditional) return branch.operands[selector.bits != 0 ? 1 : 2];
  for (std::size_t i = 2; i + 1 < branch.operands.size(); i += 2) {
    if (low_bits(branch.operands[i], selector.width) == selector.bits) return branch.operands[i + 1];
  }
  return branch.operands[1];
}

void Flow::follow_branch(std::uint32_t node) {
  if (!prunable_) return;
  Block& block = blocks_[node];
  if (block.heads_loop && block.loop_exit == none) {
    merge_operand(block, 1).loop_exit = node_of(merge_operand(block, 0).label);
  }
  const Instruction branch = module_.at(block.branch);
  // No branch of a continue construct is decided, so a loop that continues keeps its back edge.
  if (!block.heads_loop && block.loop_exit == none) block.taken = constant_target(branch);
  for_each_target(block, [&](std::uint32_t target) {
    Block& next = blocks_[target];
    if (target <= node || (block.taken != 0 && block.taken != next.label)) return;
    next.live = true;
    if (block.taken == 0 && branch.opcode != Op::OpBranch) next.entered_by_choice = true;
    if (block.loop_exit != none && block.loop_exit != target) next.loop_exit = block.loop_exit;
  });
}

Status Flow::prune() {
  if (!prunable_) return {};
  // Whatever keeps a dead block comes before it.
  for (Block& block : blocks_) {
    if (!block.live) {
      LOCKSTEP_TRY(empty(block));
      continue;
    }
    LOCKSTEP_TRY(trim_phis(block));
    if (block.taken != 0) LOCKSTEP_TRY(rewrite_branch(block));
    if (block.merge != no_instruction) merge_operand(block, 0).stays = true;
    if (block.heads_loop) merge_operand(block, 1).loops_to = block.label;
  }
  return {};
}

// A selection must stay while something in it can leave early: any block of a switch, or a conditional branch to the
// merge block of an if.
Status Flow::rewrite_branch(Block& block) {
  const Instruction branch = module_.at(block.branch);
  if (block.merge != no_instruction) {
    const Block& merge = merge_operand(block, 0);
    if (branch.opcode == Op::OpSwitch && block.taken != merge.label) {
      return module_.replace(block.branch, Op::OpSwitch, std::array{branch.operands[0], block.taken});
    }
    if (branch.opcode == Op::OpBranchConditional && merge.entered_by_choice) {
      Words words(branch.operands.begin(), branch.operands.end());
      Id& untaken = words[tables_.ids[words[0]].bits != 0 ? 2 : 1];
      LOCKSTEP_ASSIGN(untaken, dead_end_for(untaken, block));
      return module_.replace(block.branch, Op::OpBranchConditional, words);
    }
    module_.erase(block.merge);
    block.merge = no_instruction;
  }
  return module_.replace(block.branch, Op::OpBranch, std::array{block.taken});
}

// An empty block to stand for the side of an if that is never taken.
Result<Id> Flow::dead_end_for(Id target, const Block& header) {
  Block& block = blocks_[node_of(target)];
  if (!block.live && !block.named) {
    block.stays = true;
    return target;
  }
  LOCKSTEP_ASSIGN(const Id label, module_.new_id());
  LOCKSTEP_TRY(module_.insert_before(header.end, Op::OpLabel, std::array{label}));
  LOCKSTEP_TRY(module_.insert_before(header.end, Op::OpUnreachable, {}));
  tables_.ids.resize(module_.id_limit());
  return label;
}

Status Flow::trim_phis(const Block& block) {
  Words words;
  for (Handle at = module_.next(block.start); at != block.end; at = module_.next(at)) {
    const Instruction phi = module_.at(at);
    if (phi.opcode != Op::OpPhi) continue;
    words = {phi.type, phi.result};
    for (std::size_t i = 0; i < phi.operands.size(); i += 2) {
      if (edge_is_live(phi.operands[i + 1], block)) words.insert(words.end(), {phi.operands[i], phi.operands[i + 1]});
    }
    // The edge from a dead continue target stays but is never taken, so any value will do.
    if (block.heads_loop && !merge_operand(block, 1).live) {
      words.insert(words.end(), {phi.result, merge_operand(block, 1).label});
    }
    if (!std::ranges::equal(std::span(words).subspan(2), phi.operands)) {
      LOCKSTEP_TRY(module_.replace(at, Op::OpPhi, words));
    }
  }
  return {};
}

Status Flow::empty(const Block& block) {
  const bool stays = block.stays || block.loops_to != 0;
  for (Handle at = stays ? module_.next(block.start) : block.start; at != block.end; at = module_.next(at)) {
    tables_.remove(module_.at(at));
  }
  if (block.loops_to != 0) {
    LOCKSTEP_TRY(module_.insert_before(block.end, Op::OpBranch, std::array{block.loops_to}));
  } else if (stays) {
    LOCKSTEP_TRY(module_.insert_before(block.end, Op::OpUnreachable, {}));
  }
  return {};
}

}  // namespace lockstep::spirv::specializer
