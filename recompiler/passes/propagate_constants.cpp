// Wegman and Zadeck's sparse conditional constant propagation. Every value starts unseen and every edge untaken, and
// facts only ever get weaker, so each value changes at most twice. A phi meets one operand at a time, which keeps a
// block with very many predecessors linear. A value's first fact needs no word to its users, which are all visited
// later.
#include <algorithm>

#include "recompiler/faults.hpp"
#include "recompiler/ir/scan.hpp"
#include "recompiler/passes/fold.hpp"
#include "recompiler/passes/rewrite.hpp"

namespace lockstep::passes {

using namespace ir;

namespace {

struct Fact {
  enum Kind : std::uint8_t { Unseen, Constant, Varying };

  Kind kind = Unseen;
  std::uint64_t bits = 0;

  bool operator==(const Fact&) const = default;
};

constexpr Fact varying{Fact::Varying, 0};

Fact meet(Fact a, Fact b) {
  if (a.kind == Fact::Unseen) return b;
  return b.kind == Fact::Unseen || a == b ? a : varying;
}

// Blocks are in order of address, so a loop's head has a predecessor that does not come before it.
bool is_loop_phi(const Value& value) {
  const auto comes_later = [&](const Block* from) { return from->id >= value.block->id; };
  return value.op == Op::Phi && std::ranges::any_of(value.block->predecessors, comes_later);
}

class Solver {
 public:
  Solver(const Function& function, const Context& context)
      : wave_size_(context.wave_size),
        fault_(context.fault),
        edges_(function),
        facts_(function.value_bound()),
        reached_(function.blocks().size()),
        visited_(function.blocks().size()),
        taken_(2 * function.blocks().size()) {
    reach(function.blocks()[0]);
    while (!new_blocks_.empty() || !changed_.empty()) {
      if (!new_blocks_.empty()) {
        const Block* const block = new_blocks_.back();
        new_blocks_.pop_back();
        // Blocks are mostly reached in their order.
        if (block->id + 4 < function.blocks().size()) prefetch_start(function.blocks()[block->id + 4]->values);
        for (const Value* value : forwards(block->values)) visit(*value);
        visited_[block->id] = true;
      } else {
        const Value* const value = changed_.back();
        changed_.pop_back();
        for (const Use& use : value->uses()) revisit(use);
      }
    }
  }

  [[nodiscard]] Fact fact(const Value* value) const {
    return value->is_constant() ? Fact{Fact::Constant, value->immediate} : facts_[value->id];
  }

  // The ids of the values that were constant at some time.
  [[nodiscard]] std::span<const std::uint32_t> once_constant() const { return once_constant_; }

  [[nodiscard]] bool left_an_edge_untaken(const Block* block) const {
    const auto is_taken = [&](const Block* to) { return taken_[EdgePositions::edge_number(block, to)]; };
    return !std::ranges::all_of(block->successors, is_taken);
  }

 private:
  void reach(const Block* block) {
    if (!reached_[block->id]) new_blocks_.push_back(block);
    reached_[block->id] = true;
  }

  void take_edge(const Block* from, const Block* to) {
    visited_[from->id] = true;  // its terminator comes last, and the edge may lead back to its own phis
    const std::size_t edge = EdgePositions::edge_number(from, to);
    if (taken_[edge]) return;
    taken_[edge] = true;
    for (const Value* phi : to->phis()) weaken(*phi, fact(phi->operand(edges_.of(from, to))));
    reach(to);
  }

  void weaken(const Value& value, Fact evidence) {
    if (fault_ == Fault::LoopPhiKeepsFirstValue && facts_[value.id].kind == Fact::Constant && is_loop_phi(value))
      return;
    const Fact weaker = meet(facts_[value.id], evidence);
    if (weaker == facts_[value.id]) return;
    facts_[value.id] = weaker;
    if (weaker.kind == Fact::Constant) once_constant_.push_back(value.id);
    if (visited_[value.block->id] || fault_ == Fault::AnalysisNeverSettles) changed_.push_back(&value);
  }

  void revisit(const Use& use) {
    const Block* const block = use.user->block;
    if (!reached_[block->id]) return;
    if (use.user->op != Op::Phi) {
      visit(*use.user);
    } else if (taken_[EdgePositions::edge_number(block->predecessors[use.operand], block)]) {
      const Value* const input = use.user->operand(use.operand);
      if (fault_ == Fault::AnalysisNeverSettles && input->op == Op::Phi && fact(input) == varying)
        facts_[use.user->id] = {};
      weaken(*use.user, fact(input));
    }
  }

  void visit(const Value& value) {
    const Block* const block = value.block;
    if (value.op == Op::Jump) {
      take_edge(block, block->successors[0]);
    } else if (value.op == Op::Branch) {
      if (may_be(value.operand(0), true)) take_edge(block, block->successors[0]);
      if (may_be(value.operand(0), false)) take_edge(block, block->successors[1]);
    } else if (value.op == Op::Select) {
      if (may_be(value.operand(0), true)) weaken(value, fact(value.operand(1)));
      if (may_be(value.operand(0), false)) weaken(value, fact(value.operand(2)));
    } else if (value.op != Op::Phi && facts_[value.id] != varying) {
      weaken(value, evaluate(value));
    }
  }

  [[nodiscard]] bool may_be(const Value* condition, bool truth) const {
    return fact(condition) == varying || fact(condition) == Fact{Fact::Constant, truth ? 1U : 0U};
  }

  [[nodiscard]] Fact evaluate(const Value& value) const {
    std::array<std::uint64_t, 2> bits{};
    if (value.operands().size() > bits.size()) return varying;
    for (std::size_t index = 0; index < value.operands().size(); ++index) {
      const Fact operand = fact(value.operand(index));
      if (operand.kind != Fact::Constant) return operand;
      bits[index] = operand.bits;
    }
    const auto folded = fold(value, bits, wave_size_);
    return folded ? Fact{Fact::Constant, *folded} : varying;
  }

  std::uint32_t wave_size_;
  Fault fault_;
  EdgePositions edges_;
  std::vector<Fact> facts_;
  std::vector<bool> reached_;
  std::vector<bool> visited_;
  std::vector<bool> taken_;
  std::vector<const Block*> new_blocks_;
  std::vector<const Value*> changed_;
  std::vector<std::uint32_t> once_constant_;
};

bool fold_branch(Function& function, Block* block) {
  Value* const branch = block->terminator();
  if (branch->op != Op::Branch || !branch->operand(0)->is_constant()) return false;
  block->successors.erase(block->successors.begin() + (branch->operand(0)->immediate != 0 ? 1 : 0));
  retire(*branch);
  block->values.push_back(create_in(function, block, Op::Jump, Type::Void));
  return true;
}

}  // namespace

void propagate_constants(Function& function, const Context& context) {
  const Solver solver(function, context);
  for (const std::uint32_t id : solver.once_constant()) {
    Value* const value = function.value(id);
    const Fact fact = solver.fact(value);
    if (fact.kind == Fact::Constant) replace(*value, function.constant(value->type, fact.bits), context);
  }
  bool lost_an_edge = false;
  for (Block* block : function.blocks()) {
    if (solver.left_an_edge_untaken(block)) lost_an_edge |= fold_branch(function, block);
  }
  if (lost_an_edge) {
    remove_unreachable_blocks(function, context);
  } else {
    sweep(function, context);
  }
}

}  // namespace lockstep::passes
