#include "oracles/reference/redundancy.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "oracles/reference/value_numbers.hpp"

namespace lockstep::reference {
namespace {

using spirv::Handle;
using spirv::Id;
using spirv::Instruction;
using spirv::Module;
using spv::Op;

struct Block {
  std::vector<Handle> instructions;
  std::vector<Id> targets;  // the ids that its branch names; those that are labels are its successors
  std::vector<Id> children;
};

struct Function {
  Id entry = 0;
  std::map<Id, Block> blocks;  // by label
};

std::vector<Function> read_functions(const Module& module) {
  std::vector<Function> functions;
  bool in_function = false;
  Block* block = nullptr;
  for (const Instruction instruction : module) {
    const Op opcode = instruction.opcode;
    if (opcode == Op::OpFunction || opcode == Op::OpFunctionEnd) {
      in_function = opcode == Op::OpFunction;
      block = nullptr;
    } else if (opcode == Op::OpLabel && in_function) {
      if (block == nullptr) functions.push_back({.entry = instruction.result});
      block = &functions.back().blocks[instruction.result];
    } else if (block != nullptr) {
      block->instructions.push_back(instruction.handle);
      if (opcode != Op::OpBranch && opcode != Op::OpBranchConditional && opcode != Op::OpSwitch) continue;
      block->targets.clear();
      module.for_each_possible_id_operand(instruction, [&](Id id) { block->targets.push_back(id); });
    }
  }
  return functions;
}

std::vector<Id> reachable_in_post_order(const Function& function) {
  std::vector<Id> order;
  std::set<Id> seen{function.entry};
  std::vector<std::pair<Id, std::size_t>> path{{function.entry, 0}};
  while (!path.empty()) {
    auto& [label, taken] = path.back();
    const std::vector<Id>& targets = function.blocks.at(label).targets;
    if (taken == targets.size()) {
      order.push_back(label);
      path.pop_back();
    } else if (const Id target = targets[taken++]; function.blocks.contains(target) && seen.insert(target).second) {
      path.emplace_back(target, 0);
    }
  }
  return order;
}

// Cooper, Harvey and Kennedy's iteration: a block's parent is the nearest common ancestor of its predecessors.
void build_dominator_tree(Function& function) {
  const std::vector<Id> order = reachable_in_post_order(function);
  std::map<Id, std::size_t> rank;
  for (std::size_t i = 0; i < order.size(); ++i) rank[order[i]] = i;

  const std::size_t entry = order.size() - 1;
  const std::size_t none = order.size();
  std::vector<std::size_t> parent(order.size(), none);
  parent[entry] = entry;
  const auto common_ancestor = [&](std::size_t a, std::size_t b) {
    while (a != b) a < b ? a = parent[a] : b = parent[b];
    return a;
  };
  for (bool changed = true; changed;) {
    changed = false;
    for (std::size_t from = order.size(); from-- > 0;) {
      for (const Id target : function.blocks.at(order[from]).targets) {
        if (!rank.contains(target)) continue;
        std::size_t& known = parent[rank.at(target)];
        const std::size_t better = known == none ? from : common_ancestor(known, from);
        changed = changed || better != known;
        known = better;
      }
    }
  }
  for (std::size_t i = 0; i < entry; ++i) function.blocks.at(order[parent[i]]).children.push_back(order[i]);
}

struct Repeats {
  std::map<Id, Id> originals;  // for each result that a dominating instruction already computes, that one's result
  std::vector<Id> in_order_found;
};

void find_repeats(const Module& module, const Function& function, const std::map<Id, std::uint32_t>& numbers,
                  Repeats& repeats) {
  struct Visit {
    const Block* block;
    std::map<std::uint32_t, Id> id_by_number;
    std::size_t children_visited = 0;
  };
  std::vector<Visit> path;
  const auto enter = [&](Id label, std::map<std::uint32_t, Id> id_by_number) {
    const Block& block = function.blocks.at(label);
    for (const Handle handle : block.instructions) {
      const Id result = module.at(handle).result;
      if (!numbers.contains(result)) continue;
      const Id first = id_by_number.emplace(numbers.at(result), result).first->second;
      if (first == result) continue;
      repeats.originals[result] = first;
      repeats.in_order_found.push_back(result);
    }
    path.push_back({&block, std::move(id_by_number)});
  };
  enter(function.entry, {});
  while (!path.empty()) {
    Visit& visit = path.back();
    if (visit.children_visited == visit.block->children.size()) {
      path.pop_back();
    } else {
      enter(visit.block->children[visit.children_visited++], visit.id_by_number);
    }
  }
}

// The last target takes the place of each that leaves.
void leave_decoration_group(Module& module, const Instruction& instruction, const Repeats& repeats) {
  Words kept(instruction.operands.begin(), instruction.operands.end());
  for (const Id id : repeats.in_order_found) {
    if (!repeats.originals.contains(id)) continue;
    for (auto at = std::ranges::find(kept.begin() + 1, kept.end(), id); at != kept.end();
         at = std::ranges::find(kept.begin() + 1, kept.end(), id)) {
      *at = kept.back();
      kept.pop_back();
    }
  }
  if (kept.size() == instruction.operands.size()) return;
  if (kept.size() > 1) static_cast<void>(module.insert_before(instruction.handle, Op::OpGroupDecorate, kept));
  module.erase(instruction.handle);
}

void delete_repeats(Module& module, const Repeats& repeats) {
  const std::map<Id, Id>& originals = repeats.originals;
  const std::set<Op> annotations{Op::OpName, Op::OpDecorate, Op::OpDecorateId, Op::OpDecorateString};
  for (const Instruction instruction : module) {
    const Id subject = annotations.contains(instruction.opcode) ? instruction.operands[0] : instruction.result;
    if (originals.contains(subject)) {
      module.erase(instruction.handle);
    } else if (instruction.opcode == Op::OpGroupDecorate) {
      leave_decoration_group(module, instruction, repeats);
    } else {
      module.rewrite_id_operands(instruction, [&](Id id) { return originals.contains(id) ? originals.at(id) : id; });
    }
  }
  module.shrink_id_bound();
}

}  // namespace

void eliminate_redundancy(Module& module, Fault /*fault*/) {
  const std::map<Id, std::uint32_t> numbers = number_values(module);
  Repeats repeats;
  for (Function& function : read_functions(module)) {
    build_dominator_tree(function);
    find_repeats(module, function, numbers, repeats);
  }
  // A use that we cannot see for certain cannot be redirected.
  for (const Instruction instruction : module) {
    if (!instruction.understood)
      module.for_each_possible_id_operand(instruction, [&](Id id) { repeats.originals.erase(id); });
  }
  if (!repeats.originals.empty()) delete_repeats(module, repeats);
}

}  // namespace lockstep::reference
