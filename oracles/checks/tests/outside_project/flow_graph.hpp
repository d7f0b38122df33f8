#pragma once

#include <memory>
#include <utility>
#include <vector>

#include <lockstep/dominators.hpp>

// A class as another project might have it: blocks that point to one another, with an analysis of their own.
namespace outside {

enum class Flaw { None, OneSweep, KeepsMarksAfterFailure };

struct Block {
  std::vector<Block*> targets;
  std::vector<Block*> sources;
  Block* dominator = nullptr;
  std::size_t finished = 0;
  bool visited = false;
};

// Cooper, Harvey and Kennedy's iteration over immediate dominators.
template <Flaw Planted>
class FlowGraph {
 public:
  std::vector<std::unique_ptr<Block>> blocks;

  void find_dominators() {
    for (const auto& block : blocks) {
      block->dominator = nullptr;
      if (Planted != Flaw::KeepsMarksAfterFailure) block->visited = false;
    }
    std::vector<Block*> order;
    visit(blocks[0].get(), order);
    blocks[0]->dominator = blocks[0].get();
    while (sweep(order) && Planted != Flaw::OneSweep) {
    }
  }

 private:
  static void visit(Block* block, std::vector<Block*>& order) {
    if (std::exchange(block->visited, true)) return;
    for (Block* const target : block->targets) visit(target, order);
    block->finished = order.size();
    order.push_back(block);
  }

  static Block* meet(Block* one, Block* other) {
    while (one != other) {
      if (one->finished > other->finished) std::swap(one, other);
      one = one->dominator;
    }
    return one;
  }

  bool sweep(const std::vector<Block*>& post_order) {
    bool changed = false;
    for (auto block = post_order.rbegin(); block != post_order.rend(); ++block) {
      if (*block == blocks[0].get()) continue;
      Block* common = nullptr;
      for (Block* const source : (*block)->sources) {
        if (source->dominator != nullptr) common = common == nullptr ? source : meet(common, source);
      }
      changed = std::exchange((*block)->dominator, common) != common || changed;
    }
    return changed;
  }
};

template <Flaw Planted>
struct Traits {
  using Graph = FlowGraph<Planted>;
  static constexpr auto stranded = lockstep::checks::Stranded::EmptySet;

  static Graph build(const lockstep::checks::Successors& successors) {
    Graph graph;
    while (graph.blocks.size() < successors.size()) graph.blocks.push_back(std::make_unique<Block>());
    for (std::size_t node = 0; node < successors.size(); ++node) {
      for (const std::uint32_t target : successors[node]) {
        graph.blocks[node]->targets.push_back(graph.blocks[target].get());
        graph.blocks[target]->sources.push_back(graph.blocks[node].get());
      }
    }
    return graph;
  }
  static void analyse(Graph& graph) { graph.find_dominators(); }
  static bool dominates(const Graph& graph, std::uint32_t above, std::uint32_t below) {
    for (const Block* block = graph.blocks[below].get(); block->dominator != nullptr; block = block->dominator) {
      if (block == graph.blocks[above].get()) return true;
      if (block == block->dominator) break;
    }
    return false;
  }
};

}  // namespace outside
