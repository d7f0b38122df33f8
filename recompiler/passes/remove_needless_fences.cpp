// A fence answers for the accesses between it and the next fence. It is kept if one of those conflicts with an access
// that may have happened since the last kept fence or barrier. Both sets are found by data flow and only grow, so each
// block is visited a few times at most.
#include <deque>

#include "recompiler/ir/graph.hpp"
#include "recompiler/ir/op_info.hpp"
#include "recompiler/passes/rewrite.hpp"

namespace lockstep::passes {

using namespace ir;

namespace {

// A set of these bits, and two places higher, the same for writes.
using Accesses = std::uint32_t;
constexpr Accesses touches_global = 1;
constexpr Accesses touches_shared = 2;

Accesses accesses_of(Op op) {
  if (space_of(op) == Space::None) return 0;
  const Accesses touches = space_of(op) == Space::Global ? touches_global : touches_shared;
  return info(op).purity == Purity::Effect ? touches | (touches << 2) : touches;
}

bool conflict(Accesses a, Accesses b) { return (((a >> 2) & b) | ((b >> 2) & a)) != 0; }

// Carries sets along the given edges until they are stable. `across` gives the set on the far side of a block.
template <class Transfer>
void flow(std::deque<Block*> work, std::vector<Block*> Block::* edges, Transfer across) {
  std::vector<Accesses> arriving(work.size());
  std::vector<bool> queued(work.size(), true);
  for (; !work.empty(); work.pop_front()) {
    const Block* const block = work.front();
    queued[block->id] = false;
    const Accesses leaving = across(*block, arriving[block->id]);
    for (Block* next : block->*edges) {
      if ((leaving & ~arriving[next->id]) == 0) continue;
      arriving[next->id] |= leaving;
      if (!queued[next->id]) work.push_back(next);
      queued[next->id] = true;
    }
  }
}

}  // namespace

void remove_needless_fences(Function& function, const Context& context) {
  const std::vector<Block*> order = reverse_post_order(function);

  std::vector<Accesses> guarded(function.value_bound());
  flow({order.rbegin(), order.rend()}, &Block::predecessors, [&](const Block& block, Accesses ahead) {
    for (auto next = block.values.rbegin(); next != block.values.rend(); ++next) {
      const Value* const value = *next;
      guarded[value->id] = ahead;
      ahead = value->op == Op::WaveFence || value->op == Op::Barrier ? 0 : ahead | accesses_of(value->op);
    }
    return ahead;
  });

  std::vector<bool> kept(function.value_bound());
  flow({order.begin(), order.end()}, &Block::successors, [&](const Block& block, Accesses pending) {
    for (const Value* value : block.values) {
      if (value->op == Op::WaveFence && conflict(pending, guarded[value->id])) kept[value->id] = true;
      pending = kept[value->id] || value->op == Op::Barrier ? 0 : pending | accesses_of(value->op);
    }
    return pending;
  });

  for (const Block* block : order) {
    for (Value* value : block->values) {
      if (value->op == Op::WaveFence && !kept[value->id]) retire(*value);
    }
  }
  sweep(function, context);
}

}  // namespace lockstep::passes
