// Blocks are paired by a guess, and the guess is then checked. A block is left unmarked only if its partner has the
// same events, and each edge into or out of it has its like at the partner, with the same values for the phis. By
// induction, two executions that stay in unmarked blocks go through the same pairs and do the same, however the
// blocks were paired. Running a changed block shows little unless its results are used, so the marks then spread along
// the flow of data, through variables, phis and calls, and from a condition to each way that it can go.

#include "lab/equiv/differing_code.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

#include <fmt/format.h>

#include "lab/equiv/block_pairing.hpp"
#include "lab/equiv/unobservable.hpp"
#include "lab/equiv/value_flow.hpp"

namespace lockstep::equiv {
namespace {

using cfg::no_node;
using spirv::Id;
using spirv::Instruction;
using spv::Op;

// Partners share a name, and no other blocks do.
std::vector<Hash> names_of(const BlockPairing& pairing, std::size_t side) {
  std::vector<Hash> names;
  for (std::uint32_t node = 0; node < pairing[side].size(); ++node) {
    const std::uint32_t partner = pairing[side][node];
    const std::uint64_t in_a = side == 0 ? node : partner;
    names.push_back(mix(in_a << 32 | (side == 0 ? partner : node)) + 1);
  }
  return names;
}

// An initializer takes effect even if no code mentions the variable.
Hash initial_outputs(const Side& side) {
  Hash sum = 0;
  for (const Instruction instruction : side.module) {
    if (instruction.opcode == Op::OpVariable && instruction.operands.size() > 1 &&
        static_cast<spv::StorageClass>(instruction.operands[0]) == spv::StorageClass::Output) {
      sum += side.declarations.hash(instruction.result);
    }
  }
  return sum;
}

struct Marks {
  Marks(const Side& of, const BlockPairing& pairing, std::size_t index)
      : side(of),
        partners(pairing[index]),
        hashes(hash_blocks(of, names_of(pairing, index))),
        marked(partners.size()),
        entered_otherwise(partners.size()) {}

  const Side& side;
  const std::vector<std::uint32_t>& partners;
  BlockHashes hashes;
  std::vector<bool> marked;
  std::vector<bool> entered_otherwise;
};

void mark_blocks_and_edges(Marks& own, const Marks& other) {
  for (std::uint32_t node = 0; node < own.marked.size(); ++node) {
    const std::uint32_t partner = own.partners[node];
    if (partner == no_node || own.hashes.events[node] != other.hashes.events[partner]) own.marked[node] = true;
    const std::vector<Hash>& edges = own.hashes.edges[node];
    const bool branch_alike = partner != no_node && other.hashes.edges[partner].size() == edges.size();
    if (!branch_alike) own.marked[node] = true;
    for (std::size_t i = 0; i < edges.size(); ++i) {
      if (branch_alike && edges[i] == other.hashes.edges[partner][i]) continue;
      own.marked[node] = true;
      const std::uint32_t target = own.side.code.graph.successors[node][i];
      own.marked[target] = own.entered_otherwise[target] = true;
    }
  }
}

std::vector<spirv::Handle> events_of(const Marks& marks, std::uint32_t node) {
  std::vector<spirv::Handle> events;
  if (node == no_node) return events;
  for_each_instruction(marks.side.module, marks.side.code.blocks[node], [&](const Instruction& instruction) {
    if (marks.hashes.event_at[instruction.handle] != 0) events.push_back(instruction.handle);
  });
  return events;
}

// The events between the start and the end that a block shares with its partner, and the phis of changed edges.
std::vector<spirv::Handle> changed_instructions(const Marks& own, const Marks& other) {
  const spirv::Module& module = own.side.module;
  const auto same = [&](spirv::Handle ours, spirv::Handle theirs) {
    return own.hashes.event_at[ours] == other.hashes.event_at[theirs];
  };
  std::vector<spirv::Handle> changed;
  for (std::uint32_t node = 0; node < own.marked.size(); ++node) {
    if (!own.marked[node]) continue;
    std::vector<spirv::Handle> ours = events_of(own, node);
    std::vector<spirv::Handle> theirs = events_of(other, own.partners[node]);
    for (; !ours.empty() && !theirs.empty() && same(ours.back(), theirs.back()); theirs.pop_back()) ours.pop_back();
    const auto first = std::mismatch(ours.begin(), ours.end(), theirs.begin(), theirs.end(), same).first;
    changed.insert(changed.end(), first, ours.end());
    for_each_instruction(module, own.side.code.blocks[node], [&](const Instruction& instruction) {
      if (instruction.opcode == Op::OpPhi && own.entered_otherwise[node]) changed.push_back(instruction.handle);
    });
  }
  return changed;
}

void add_parameters_of_calls(const spirv::Module& module, std::vector<spirv::Handle>& changed) {
  std::set<Id> callees;
  for (const spirv::Handle handle : changed) {
    if (module.at(handle).opcode == Op::OpFunctionCall) callees.insert(module.at(handle).operands[0]);
  }
  for (const Id callee : callees) {
    Instruction at = module.definition(callee);
    for (; at.handle != spirv::no_instruction && at.opcode != Op::OpLabel; at = module.at(module.next(at.handle))) {
      if (at.opcode == Op::OpFunctionParameter) changed.push_back(at.handle);
    }
  }
}

void mark_users(Marks& own, const Marks& other) {
  const spirv::Module& module = own.side.module;
  const LiveCode& code = own.side.code;
  std::vector<spirv::Handle> changed = changed_instructions(own, other);
  if (changed.empty()) return;
  add_parameters_of_calls(module, changed);
  const std::vector<bool> is_fed = instructions_fed_by(module, code, changed);
  const auto holds_changed_data = [&](Id id) {
    const spirv::Handle handle = module.definition(id).handle;
    return handle != spirv::no_instruction && is_fed[handle];
  };
  for (std::uint32_t node = 0; node < own.marked.size(); ++node) {
    for_each_instruction(module, code.blocks[node], [&](const Instruction& instruction) {
      if (!is_fed[instruction.handle] || instruction.opcode == Op::OpVariable) return;
      // To point into a changed variable, or to overwrite it, is not to use it.
      const bool only_addresses = instruction.opcode == Op::OpStore || derives_pointer(instruction.opcode);
      if (only_addresses && std::ranges::none_of(instruction.operands.subspan(1), holds_changed_data)) return;
      own.marked[node] = true;
    });
    const std::vector<std::uint32_t>& targets = code.graph.successors[node];
    if (targets.size() < 2 || !holds_changed_data(module.at(code.blocks[node].terminator).operands[0])) continue;
    for (const std::uint32_t target : targets) own.marked[target] = true;
  }
}

// The terminator's hash holds the literals of a switch, but running one case says nothing of another.
void mark_changed_cases(Marks& own, const Marks& other) {
  for (std::uint32_t node = 0; node < own.marked.size(); ++node) {
    if (own.partners[node] == no_node) continue;
    const Instruction ours = own.side.module.at(own.side.code.blocks[node].terminator);
    const Instruction theirs = other.side.module.at(other.side.code.blocks[own.partners[node]].terminator);
    if (ours.opcode != Op::OpSwitch) continue;
    bool changed = false;
    for (std::size_t i = 2; i < ours.operands.size(); ++i) {
      if (!own.side.module.is_id_operand(ours, i)) {
        changed = changed || i >= theirs.operands.size() || ours.operands[i] != theirs.operands[i];
        continue;
      }
      const std::uint32_t target = own.side.code.node(ours.operands[i]);
      if (changed && target != no_node) own.marked[target] = true;
      changed = false;
    }
  }
}

void mark_entry_points(Marks& own) {
  for (const Instruction instruction : own.side.module) {
    if (instruction.opcode != Op::OpEntryPoint) continue;
    if (const std::uint32_t node = own.side.code.node(instruction.operands[1]); node != no_node)
      own.marked[node] = true;
  }
}

// The values that both modules compute, but under other decorations, such as NoContraction or RelaxedPrecision.
void mark_decorated_otherwise(std::array<Marks, 2>& sides, std::set<std::string>& lines) {
  const auto for_each_value = [&](auto visit) {
    for (std::size_t index = 0; index < sides.size(); ++index) {
      const Side& side = sides[index].side;
      for (std::uint32_t node = 0; node < side.code.blocks.size(); ++node) {
        for_each_instruction(side.module, side.code.blocks[node], [&](const Instruction& instruction) {
          const Hash value = sides[index].hashes.values[instruction.result];
          if (value != 0)
            visit(index, node, instruction, value, side.declarations.decorations_hash(instruction.result));
        });
      }
    }
  };
  std::unordered_map<Hash, std::array<std::set<Hash>, 2>> decorations;
  for_each_value([&](std::size_t, std::uint32_t, const Instruction&, Hash value, Hash decorated) {
    if (decorated != 0) decorations.try_emplace(value);
  });
  if (decorations.empty()) return;
  for_each_value([&](std::size_t index, std::uint32_t, const Instruction&, Hash value, Hash decorated) {
    if (const auto found = decorations.find(value); found != decorations.end()) found->second[index].insert(decorated);
  });
  for_each_value([&](std::size_t index, std::uint32_t node, const Instruction& instruction, Hash value, Hash) {
    const auto found = decorations.find(value);
    if (found == decorations.end() || found->second[1 - index].empty() || found->second[0] == found->second[1]) return;
    sides[index].marked[node] = true;
    lines.insert(fmt::format("the decorations of an {} differ", spirv::opcode_name(instruction.opcode)));
  });
}

// No valid execution gets to an OpUnreachable.
std::vector<Id> labels_of(const Side& side, const std::vector<bool>& marked) {
  std::vector<Id> labels;
  for (std::uint32_t node = 0; node < marked.size(); ++node) {
    const LiveCode::Block& block = side.code.blocks[node];
    const bool is_only_unreachable = side.module.at(block.terminator).opcode == Op::OpUnreachable &&
                                     side.module.at(side.module.previous(block.terminator)).opcode == Op::OpLabel;
    if (marked[node] && !is_only_unreachable) labels.push_back(block.label);
  }
  std::sort(labels.begin(), labels.end());
  return labels;
}

std::vector<Id> all_labels(const Side& side) {
  return labels_of(side, std::vector<bool>(side.code.blocks.size(), true));
}

}  // namespace

DifferingCode find_differing_code(const spirv::Module& a, const spirv::Module& b) {
  const Side side_a(a);
  const Side side_b(b);
  if (!side_a.declarations.understood() || !side_b.declarations.understood()) {
    return {all_labels(side_a), all_labels(side_b), {"an instruction, enumerant or extended set is unknown"}};
  }
  const BlockPairing pairing = pair_blocks(side_a, side_b);
  std::array sides{Marks(side_a, pairing, 0), Marks(side_b, pairing, 1)};
  const bool start_alike = initial_outputs(side_a) == initial_outputs(side_b);
  for (std::size_t index = 0; index < sides.size(); ++index) {
    mark_blocks_and_edges(sides[index], sides[1 - index]);
    mark_users(sides[index], sides[1 - index]);
    mark_changed_cases(sides[index], sides[1 - index]);
    if (!start_alike) mark_entry_points(sides[index]);
  }
  std::set<std::string> decorated;
  mark_decorated_otherwise(sides, decorated);
  std::vector<std::string> lines = find_unobservable_differences(side_a, side_b);
  lines.insert(lines.end(), decorated.begin(), decorated.end());
  return {labels_of(side_a, sides[0].marked), labels_of(side_b, sides[1].marked), std::move(lines)};
}

}  // namespace lockstep::equiv
