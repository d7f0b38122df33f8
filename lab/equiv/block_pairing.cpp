// Pairs grow outward from the entry points and unchanged functions: first through blocks that look alike, then also
// from blocks whose looks are unique on both sides, which gets past inlined code, and last through blocks that only
// branch alike.

#include "lab/equiv/block_pairing.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace lockstep::equiv {
namespace {

using cfg::no_node;
using spv::Op;
using Nodes = std::vector<std::uint32_t>;

struct Outline {
  explicit Outline(const Side& side)
      : graph(side.code.graph),
        looks(hash_blocks(side).events),
        function_looks(graph.size()),
        predecessors(graph.predecessors()) {
    for (const spirv::Instruction instruction : side.module) {
      if (instruction.opcode == Op::OpEntryPoint) entries.push_back(side.code.node(instruction.operands[1]));
    }
    for (const LiveCode::Block& block : side.code.blocks) {
      function_looks[side.code.node(block.function)] += mix(looks[side.code.node(block.label)]);
      Nodes& called = callees.emplace_back();
      Nodes& merged = merges.emplace_back();
      for_each_instruction(side.module, block, [&](const spirv::Instruction& instruction) {
        if (instruction.opcode == Op::OpFunctionCall) called.push_back(side.code.node(instruction.operands[0]));
        if (instruction.opcode != Op::OpSelectionMerge && instruction.opcode != Op::OpLoopMerge) return;
        side.module.for_each_id_operand(instruction, [&](spirv::Id label) { merged.push_back(side.code.node(label)); });
      });
    }
  }

  const cfg::Graph& graph;
  std::vector<Hash> looks;
  std::vector<Hash> function_looks;  // at a function's first block; 0 elsewhere
  std::vector<Nodes> predecessors;
  std::vector<Nodes> callees;
  std::vector<Nodes> merges;
  Nodes entries;
};

class Pairer {
 public:
  Pairer(const Side& a, const Side& b)
      : a_(a), b_(b), partners_{Nodes(a_.graph.size(), no_node), Nodes(b_.graph.size(), no_node)} {}

  BlockPairing run() && {
    for (std::size_t i = 0; i < std::min(a_.entries.size(), b_.entries.size()); ++i) {
      pair(a_.entries[i], b_.entries[i]);
    }
    pair_unique(a_.function_looks, b_.function_looks);
    grow(0, Likeness::Looks);
    const std::size_t grown = pairs_.size();
    pair_unique(a_.looks, b_.looks);
    grow(grown, Likeness::Looks);
    grow(0, Likeness::Branches);
    return std::move(partners_);
  }

 private:
  enum class Likeness : std::uint8_t { Looks, Branches };

  [[nodiscard]] bool are_free(std::uint32_t a, std::uint32_t b) const {
    return a != no_node && b != no_node && partners_[0][a] == no_node && partners_[1][b] == no_node;
  }

  void pair(std::uint32_t a, std::uint32_t b) {
    if (!are_free(a, b)) return;
    partners_[0][a] = b;
    partners_[1][b] = a;
    pairs_.emplace_back(a, b);
  }

  void pair_each(const Nodes& of_a, const Nodes& of_b, Likeness likeness) {
    if (of_a.size() != of_b.size()) return;
    for (std::size_t i = 0; i < of_a.size(); ++i) {
      const std::uint32_t a = of_a[i];
      const std::uint32_t b = of_b[i];
      if (!are_free(a, b)) continue;
      if (likeness == Likeness::Looks ? a_.looks[a] == b_.looks[b]
                                      : a_.graph.successors[a].size() == b_.graph.successors[b].size()) {
        pair(a, b);
      }
    }
  }

  void grow(std::size_t next, Likeness likeness) {
    while (next < pairs_.size()) {
      const auto [a, b] = pairs_[next++];
      if (a_.predecessors[a].size() == 1) pair_each(a_.predecessors[a], b_.predecessors[b], likeness);
      // The branch of a block that looks otherwise may be an inlined one, so it is followed last.
      if (likeness == Likeness::Looks && a_.looks[a] != b_.looks[b]) continue;
      pair_each(a_.graph.successors[a], b_.graph.successors[b], likeness);
      pair_each(a_.merges[a], b_.merges[b], likeness);
      pair_each(a_.callees[a], b_.callees[b], likeness);
    }
  }

  void pair_unique(const std::vector<Hash>& of_a, const std::vector<Hash>& of_b) {
    struct Holders {
      std::uint32_t in_a = 0;
      std::uint32_t in_b = 0;
      std::uint32_t last_in_b = no_node;
    };
    std::unordered_map<Hash, Holders> holders;
    for (const Hash looks : of_a) ++holders[looks].in_a;
    for (std::uint32_t b = 0; b < b_.graph.size(); ++b) {
      Holders& found = holders[of_b[b]];
      ++found.in_b;
      found.last_in_b = b;
    }
    for (std::uint32_t a = 0; a < a_.graph.size(); ++a) {
      const Holders& found = holders[of_a[a]];
      if (of_a[a] != 0 && found.in_a == 1 && found.in_b == 1) pair(a, found.last_in_b);
    }
  }

  Outline a_;
  Outline b_;
  BlockPairing partners_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> pairs_;
};

}  // namespace

BlockPairing pair_blocks(const Side& a, const Side& b) { return Pairer(a, b).run(); }

}  // namespace lockstep::equiv
