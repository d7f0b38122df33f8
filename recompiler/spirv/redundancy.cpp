// Deletes each instruction whose value a dominating instruction already holds. One table, indexed by value number,
// says which id holds each value at the current point of a walk down the dominator tree. Entries are logged as they
// are made and cleared on leaving the subtree that made them, so a block sees its dominators and never a sibling.

#include <algorithm>

#include "recompiler/cfg/dominators.hpp"
#include "recompiler/faults.hpp"
#include "recompiler/options.hpp"
#include "recompiler/spirv/annotations.hpp"
#include "recompiler/spirv/module.hpp"
#include "recompiler/spirv/value_numbering.hpp"

namespace lockstep::spirv {
namespace {

using spv::Op;

class RedundancyEliminator {
 public:
  RedundancyEliminator(Module& module, Fault fault)
      : module_(module),
        fault_(fault),
        numbers_(number_values(module)),
        holders_(module.id_limit()),
        replacements_(module.id_limit()),
        nodes_(module.id_limit(), cfg::no_node),
        pinned_(module.id_limit()) {}

  void run() {
    if (!module_.understood()) pin_what_cannot_be_redirected();
    for (const Instruction instruction : module_) {
      if (instruction.opcode == Op::OpFunction) eliminate_in_function(instruction.handle);
    }
    if (deleted_.empty()) return;
    erase_annotations(module_, deleted_);
    redirect_uses();
    module_.shrink_id_bound();
  }

 private:
  struct Block {
    Handle label;
    Handle terminator;
  };

  void pin_what_cannot_be_redirected() {
    for (const Instruction instruction : module_) {
      if (!instruction.understood)
        module_.for_each_possible_id_operand(instruction, [&](Id id) { pinned_[id] = true; });
    }
  }

  [[nodiscard]] std::vector<Block> blocks_of(Handle function) const {
    std::vector<Block> blocks;
    for (Handle handle = function;; handle = module_.next(handle)) {
      const Op opcode = module_.at(handle).opcode;
      if (opcode == Op::OpFunctionEnd) return blocks;
      if (opcode == Op::OpLabel) blocks.push_back({handle, handle});
      if (!blocks.empty() && opcode >= Op::OpBranch && opcode <= Op::OpSwitch) blocks.back().terminator = handle;
    }
  }

  cfg::Graph graph_of(const std::vector<Block>& blocks) {
    for (std::uint32_t node = 0; node < blocks.size(); ++node) nodes_[module_.at(blocks[node].label).result] = node;
    cfg::Graph graph;
    graph.successors.reserve(blocks.size());
    for (const Block& block : blocks) {
      std::vector<std::uint32_t>& successors = graph.successors.emplace_back();
      successors.reserve(2);
      module_.for_each_possible_id_operand(module_.at(block.terminator), [&](Id id) {
        if (nodes_[id] != cfg::no_node) successors.push_back(nodes_[id]);
      });
    }
    for (const Block& block : blocks) nodes_[module_.at(block.label).result] = cfg::no_node;
    return graph;
  }

  void eliminate_in_function(Handle function) {
    const std::vector<Block> blocks = blocks_of(function);
    if (blocks.empty()) return;
    if (blocks.size() == 1) {
      eliminate_in_block(blocks[0].label);
      undo_to(0);
      return;
    }
    const cfg::DominatorTree tree = cfg::dominators(graph_of(blocks));
    std::vector<std::size_t> log_sizes;  // on entry to each block of the path from the root
    // Children are taken last first, as SPIRV-Tools takes them. It shows in the order of a decoration group's targets.
    for (std::vector<std::uint32_t> waiting{tree.root()}; !waiting.empty();) {
      const std::uint32_t node = waiting.back();
      waiting.pop_back();
      waiting.insert(waiting.end(), tree.children(node).begin(), tree.children(node).end());
      while (log_sizes.size() > tree.depth(node)) {
        if (fault_ != Fault::RedundancyNoRollback) undo_to(log_sizes.back());
        log_sizes.pop_back();
      }
      log_sizes.push_back(log_.size());
      eliminate_in_block(blocks[node].label);
    }
    undo_to(0);
  }

  void undo_to(std::size_t log_size) {
    for (; log_.size() > log_size; log_.pop_back()) holders_[log_.back()] = 0;
  }

  void eliminate_in_block(Handle label) {
    for (Handle handle = module_.next(label);; handle = module_.next(handle)) {
      const Instruction instruction = module_.at(handle);
      if (instruction.opcode == Op::OpLabel || instruction.opcode == Op::OpFunctionEnd) return;
      const Id number = numbers_[instruction.result];
      if (number == 0) continue;
      if (holders_[number] == 0) {
        holders_[number] = instruction.result;
        log_.push_back(number);
      } else if (!pinned_[instruction.result]) {
        replacements_[instruction.result] = holders_[number];
        module_.erase(handle);
        deleted_.push_back(instruction.result);
      }
    }
  }

  void redirect_uses() {
    for (const Instruction instruction : module_) {
      module_.rewrite_id_operands(instruction, [&](Id id) { return replacements_[id] != 0 ? replacements_[id] : id; });
    }
  }

  Module& module_;
  Fault fault_;
  std::vector<Id> numbers_;
  std::vector<Id> holders_;  // by value number
  std::vector<Id> log_;
  std::vector<Id> replacements_;
  std::vector<std::uint32_t> nodes_;  // by label, for the function at hand
  std::vector<bool> pinned_;
  std::vector<Id> deleted_;
};

}  // namespace

void eliminate_redundancy(Module& module, Fault fault) { RedundancyEliminator(module, fault).run(); }

}  // namespace lockstep::spirv
