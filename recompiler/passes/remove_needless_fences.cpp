// A fence answers for the accesses between it and the next fence. It is kept if one of those conflicts with an access
// that may have happened since the last kept fence or barrier. Both sets are found by data flow and only grow, so each
// block is visited a few times at most.
#include <deque>

#include "recompiler/ir/graph.hpp"
#include "recompiler/ir/op_info.hpp"
#include "recompiler/ir/scan.hpp"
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

bool ends_a_span(Op op) { return op == Op::WaveFence || op == Op::Barrier; }

// A fence, a barrier or an access.
struct Event {
  Value* value = nullptr;
  Accesses guarded = 0;  // those that may follow before the next fence
  bool kept = false;
};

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
  // The values that matter here are few, so the flow runs over these alone.
  std::vector<Event> events;
  std::vector<std::size_t> starts{0};  // of each block's events
  for (const Block* block : forwards(function.blocks())) {
    for (Value* value : forwards(block->values)) {
      if (ends_a_span(value->op) || accesses_of(value->op) != 0) events.push_back({value});
    }
    starts.push_back(events.size());
  }
  const auto events_in = [&](const Block& block) {
    return std::span(events).subspan(starts[block.id], starts[block.id + 1] - starts[block.id]);
  };
  const std::vector<Block*> order = reverse_post_order(function);

  flow({order.rbegin(), order.rend()}, &Block::predecessors, [&](const Block& block, Accesses ahead) {
    const std::span<Event> own = events_in(block);
    for (auto event = own.rbegin(); event != own.rend(); ++event) {
      event->guarded = ahead;
      ahead = ends_a_span(event->value->op) ? 0 : ahead | accesses_of(event->value->op);
    }
    return ahead;
  });

  flow({order.begin(), order.end()}, &Block::successors, [&](const Block& block, Accesses pending) {
    for (Event& event : events_in(block)) {
      const Op op = event.value->op;
      if (op == Op::WaveFence && conflict(pending, event.guarded)) event.kept = true;
      pending = event.kept || op == Op::Barrier ? 0 : pending | accesses_of(op);
    }
    return pending;
  });

  for (const Event& event : events) {
    if (event.value->op == Op::WaveFence && !event.kept) retire(*event.value);
  }
  sweep(function, context);
}

}  // namespace lockstep::passes
