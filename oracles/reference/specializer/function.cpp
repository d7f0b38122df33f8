#include "oracles/reference/specializer/function.hpp"

#include <algorithm>

namespace lockstep::reference::specializer {
namespace {

struct Block {
  std::size_t position = 0;
  std::vector<Handle> instructions;  // the label first
  Handle follower = spirv::no_instruction;
  Handle merge_instruction = spirv::no_instruction;
  Handle branch = spirv::no_instruction;
  Id merge = 0;
  Id continue_target = 0;
  std::vector<Id> targets;
};

class FunctionSpecializer {
 public:
  explicit FunctionSpecializer(Values& values) : values_(values), module_(values.module) {}

  Status run(Handle start) {
    read(start);
    if (labels_.empty()) return {};
    prunes_ = prunes_ && is_in_order() && loops_are_whole();
    live_.insert(labels_.front());
    for (const Id label : labels_) {
      if (prunes_ && !live_.contains(label)) continue;
      LOCKSTEP_TRY(fold(label));
      if (prunes_) take_edges(label);
    }
    if (!prunes_) return {};
    for (const Id label : labels_) {
      if (!live_.contains(label)) continue;
      LOCKSTEP_TRY(rewrite_phis(label));
      if (decided_.contains(label)) LOCKSTEP_TRY(rewrite_branch(label));
    }
    return clear_dead_blocks();
  }

 private:
  void read(Handle start) {
    for (Handle at = module_.next(start);; at = module_.next(at)) {
      const Instruction instruction = module_.at(at);
      const Op opcode = instruction.opcode;
      if (!labels_.empty()) blocks_[labels_.back()].follower = at;
      if (opcode == Op::OpFunctionEnd) return;
      if (opcode == Op::OpLabel) {
        blocks_[instruction.result].position = labels_.size();
        labels_.push_back(instruction.result);
      }
      if (labels_.empty()) {
        values_.defined.insert(instruction.result);
      } else {
        add_to_block(blocks_[labels_.back()], instruction);
      }
    }
  }

  void add_to_block(Block& block, const Instruction& instruction) {
    const Op opcode = instruction.opcode;
    block.instructions.push_back(instruction.handle);
    if (!instruction.understood || values_.pinned.contains(instruction.result)) prunes_ = false;
    if (opcode == Op::OpSelectionMerge || opcode == Op::OpLoopMerge) {
      block.merge_instruction = instruction.handle;
      block.merge = instruction.operands[0];
      block.continue_target = opcode == Op::OpLoopMerge ? instruction.operands[1] : 0;
      structural_.insert({block.merge, block.continue_target});
    }
    if (opcode == Op::OpBranch || opcode == Op::OpBranchConditional || opcode == Op::OpSwitch) {
      block.branch = instruction.handle;
      block.targets.clear();
      module_.for_each_id_operand(instruction, [&](Id id) { block.targets.push_back(id); });
      if (opcode != Op::OpBranch) block.targets.erase(block.targets.begin());
    }
  }

  [[nodiscard]] bool comes_after(Id later, Id earlier) const {
    return blocks_.contains(later) && blocks_.at(later).position > blocks_.at(earlier).position;
  }

  // Only an edge to a loop header may lead backward.
  [[nodiscard]] bool is_in_order() const {
    for (const auto& [label, block] : blocks_) {
      if (block.merge != 0 && !comes_after(block.merge, label)) return false;
      const Id continues = block.continue_target;
      if (continues != 0 && continues != label && !comes_after(continues, label)) return false;
      for (const Id target : block.targets) {
        if (!blocks_.contains(target)) return false;
        if (!comes_after(target, label) && blocks_.at(target).continue_target == 0) return false;
      }
    }
    return true;
  }

  // Each loop has one back edge, which is reachable just if its continue target is.
  [[nodiscard]] bool loops_are_whole() const {
    std::set<Id> reachable{labels_.front()};
    std::map<Id, std::set<Id>> back_edges;
    for (const Id label : labels_) {
      for (const Id target : blocks_.at(label).targets) {
        if (!comes_after(target, label)) {
          back_edges[target].insert(label);
        } else if (reachable.contains(label)) {
          reachable.insert(target);
        }
      }
    }
    for (const auto& [label, block] : blocks_) {
      if (block.continue_target == 0) continue;
      if (back_edges[label].size() != 1) return false;
      const Id source = *back_edges[label].begin();
      if (comes_after(block.continue_target, source)) return false;
      if (reachable.contains(source) != reachable.contains(block.continue_target)) return false;
    }
    return true;
  }

  Status fold(Id label) {
    const Block& block = blocks_.at(label);
    values_.casts_in_block.clear();
    for (const Handle handle : std::span(block.instructions).subspan(1)) {
      const Instruction instruction = module_.at(handle);
      if (instruction.opcode != Op::OpPhi) {
        LOCKSTEP_TRY(values_.fold(handle));
      } else if (prunes_ && block.continue_target == 0) {
        std::set<Id> inputs;
        const Words pairs = live_pairs(instruction, label);
        for (std::size_t i = 0; i < pairs.size(); i += 2) inputs.insert(values_.origin(pairs[i]));
        if (inputs.size() == 1) values_.become_copy(instruction, *inputs.begin());
      }
      if (!values_.erased.contains(instruction.result)) values_.defined.insert(instruction.result);
    }
    return {};
  }

  [[nodiscard]] Words live_pairs(const Instruction& phi, Id label) const {
    Words pairs;
    for (std::size_t i = 0; i < phi.operands.size(); i += 2) {
      const Id parent = phi.operands[i + 1];
      if (!live_.contains(parent) || (decided_.contains(parent) && decided_.at(parent) != label)) continue;
      pairs.insert(pairs.end(), {phi.operands[i], parent});
    }
    return pairs;
  }

  void decide(Id label) {
    const Instruction branch = module_.at(blocks_.at(label).branch);
    if (branch.opcode != Op::OpBranchConditional && branch.opcode != Op::OpSwitch) return;
    const auto selector = values_.value(branch.operands[0]);
    if (!selector) return;
    decided_[label] = branch.operands[branch.opcode == Op::OpBranchConditional && *selector == 0 ? 2 : 1];
    if (branch.opcode != Op::OpSwitch) return;
    const std::uint64_t range = std::uint64_t{1} << values_.width_of_type(module_.definition(branch.operands[0]).type);
    for (std::size_t i = 3; i < branch.operands.size(); i += 2) {
      if (branch.operands[i - 1] % range != *selector) continue;
      decided_[label] = branch.operands[i];
      return;
    }
  }

  void take_edges(Id label) {
    const Block& block = blocks_.at(label);
    if (block.continue_target != 0 && !continuing_until_.contains(label)) {
      continuing_until_[block.continue_target] = block.merge;
    }
    const auto until = continuing_until_.find(label);
    if (block.continue_target == 0 && until == continuing_until_.end()) decide(label);
    for (const Id target : decided_.contains(label) ? std::vector{decided_[label]} : block.targets) {
      if (!comes_after(target, label)) continue;
      live_.insert(target);
      if (!decided_.contains(label) && module_.at(block.branch).opcode != Op::OpBranch) chosen_.insert(target);
      if (until != continuing_until_.end() && until->second != target) continuing_until_[target] = until->second;
    }
  }

  Status rewrite_phis(Id label) {
    const Block& block = blocks_.at(label);
    for (const Handle handle : block.instructions) {
      const Instruction phi = module_.at(handle);
      if (phi.opcode != Op::OpPhi || values_.erased.contains(phi.result)) continue;
      Words words = live_pairs(phi, label);
      if (block.continue_target != 0 && !live_.contains(block.continue_target)) {
        words.insert(words.end(), {phi.result, block.continue_target});
      }
      words.insert(words.begin(), {phi.type, phi.result});
      LOCKSTEP_TRY(module_.replace(handle, Op::OpPhi, words));
    }
    return {};
  }

  Status rewrite_branch(Id label) {
    Block& block = blocks_.at(label);
    const Instruction branch = module_.at(block.branch);
    const Id target = decided_.at(label);
    const bool is_switch = branch.opcode == Op::OpSwitch;
    if (block.merge == 0 || (is_switch ? target == block.merge : !chosen_.contains(block.merge))) {
      if (block.merge != 0) module_.erase(block.merge_instruction);
      block.merge = 0;
      return module_.replace(block.branch, Op::OpBranch, Words{target});
    }
    if (is_switch) return module_.replace(block.branch, Op::OpSwitch, Words{branch.operands[0], target});
    Words words(branch.operands.begin(), branch.operands.end());
    Id& other = values_.value(words[0]) == 0U ? words[1] : words[2];
    if (live_.contains(other) || structural_.contains(other)) {
      LOCKSTEP_ASSIGN(other, module_.new_id());
      LOCKSTEP_TRY(module_.insert_before(block.follower, Op::OpLabel, Words{other}));
      LOCKSTEP_TRY(module_.insert_before(block.follower, Op::OpUnreachable, {}));
    }
    kept_empty_.insert(other);
    return module_.replace(block.branch, Op::OpBranchConditional, words);
  }

  Status clear_dead_blocks() {
    std::map<Id, Id> header_of_continue;
    for (const Id label : labels_) {
      if (!live_.contains(label)) continue;
      kept_empty_.insert({blocks_.at(label).merge, blocks_.at(label).continue_target});
      header_of_continue[blocks_.at(label).continue_target] = label;
    }
    for (const Id label : labels_) {
      if (live_.contains(label)) continue;
      const Block& block = blocks_.at(label);
      for (const Handle handle : std::span(block.instructions).subspan(1)) values_.erase(module_.at(handle));
      if (header_of_continue.contains(label)) {
        LOCKSTEP_TRY(module_.insert_before(block.follower, Op::OpBranch, Words{header_of_continue[label]}));
      } else if (kept_empty_.contains(label)) {
        LOCKSTEP_TRY(module_.insert_before(block.follower, Op::OpUnreachable, {}));
      } else {
        values_.erase(module_.at(block.instructions.front()));
      }
    }
    return {};
  }

  Values& values_;
  spirv::Module& module_;
  bool prunes_ = true;
  std::vector<Id> labels_;  // in file order
  std::map<Id, Block> blocks_;
  std::set<Id> structural_;  // merge blocks and continue targets
  std::set<Id> live_;
  std::set<Id> chosen_;  // targets of a branch that stays conditional
  std::set<Id> kept_empty_;
  std::map<Id, Id> decided_;
  std::map<Id, Id> continuing_until_;  // for a block of a continue construct, the merge block of the loop
};

}  // namespace

Status specialize_function(Values& values, Handle start) { return FunctionSpecializer(values).run(start); }

}  // namespace lockstep::reference::specializer
