// Compilers evaluate the arguments of a lowering in different orders, so the same program arrives with its pure values
// shuffled. What does not vary is the order of blocks, of memory accesses and of each value's operands. A depth-first
// walk that follows only those gives the order. The function is then copied block by block, so that every later pass
// reads memory from one end to the other.
#include <algorithm>
#include <utility>

#include "recompiler/ir/graph.hpp"
#include "recompiler/ir/op_info.hpp"
#include "recompiler/ir/scan.hpp"
#include "recompiler/passes/rewrite.hpp"
#include "recompiler/support/list_table.hpp"

namespace lockstep::passes {

using namespace ir;

namespace {

// A scalar load may be merged with an earlier one, but must not sink below a store that overwrites what it read.
bool keeps_its_place(Op op) { return !is_pure(op) || op == Op::LoadScalar; }

// The walk jumps about, so it runs on a digest of the function that is small enough for the cache.
class Walk {
 public:
  Walk(const Function& function, std::span<Block* const> order) : nodes_(function.value_bound()) {
    std::vector<std::uint32_t> roots;
    operands_.reserve(2 * nodes_.size());
    for (const Block* block : forwards(order)) {
      for (const Value* value : forwards(block->values)) {
        add_node(*value, block->id);
        if (keeps_its_place(value->op)) roots.push_back(value->id);
      }
    }
    met_.reserve(nodes_.size());
    stack_.reserve(nodes_.size());
    // In this order a walk meets only those ordered values that are already in place.
    for (const std::uint32_t root : roots) walk_from(root);
    for (std::size_t next = 0; next < phis_.size(); ++next) {
      // The queue says where the walk will be.
      if (next + 16 < phis_.size()) __builtin_prefetch(&nodes_[phis_[next + 16]]);
      if (next + 8 < phis_.size()) __builtin_prefetch(operands_.data() + nodes_[phis_[next + 8]].next_operand);
      if (next + 4 < phis_.size()) prefetch_operands(nodes_[phis_[next + 4]]);
      const Node phi = nodes_[phis_[next]];
      for (std::uint32_t at = phi.next_operand; at != phi.operands_end; ++at) walk_from(operands_[at]);
    }
  }

  // By block id: the ids of its phis, its other values and its terminator, each in the order of the walk.
  [[nodiscard]] ListTable<std::uint32_t> lists(std::size_t blocks) const {
    return {blocks, [&](auto add) {
              for (const auto* ids : {&phis_, &met_, &terminators_}) {
                for (const std::uint32_t id : *ids) add(nodes_[id].block, id);
              }
            }};
  }

 private:
  // Constants are in no block, and so are Done from the start.
  enum class State : std::uint8_t { Done, Phi, Terminator, Other };
  struct Node {
    std::uint32_t next_operand = 0;
    std::uint32_t operands_end = 0;
    std::uint32_t block = 0;
    State state = State::Done;
  };

  void add_node(const Value& value, std::uint32_t block) {
    const auto first = static_cast<std::uint32_t>(operands_.size());
    for (const Value* operand : value.operands()) operands_.push_back(operand->id);
    const State other = is_terminator(value.op) ? State::Terminator : State::Other;
    nodes_[value.id] = {first, static_cast<std::uint32_t>(operands_.size()), block,
                        value.op == Op::Phi ? State::Phi : other};
  }

  void prefetch_operands(const Node& node) const {
    for (std::uint32_t at = node.next_operand; at != node.operands_end; ++at)
      __builtin_prefetch(&nodes_[operands_[at]]);
  }

  void walk_from(std::uint32_t root) {
    meet(root);
    while (!stack_.empty()) {
      Node& node = nodes_[stack_.back()];
      if (node.next_operand != node.operands_end) {
        meet(operands_[node.next_operand++]);
      } else {
        met_.push_back(stack_.back());
        stack_.pop_back();
      }
    }
  }

  void meet(std::uint32_t id) {
    const State state = std::exchange(nodes_[id].state, State::Done);
    if (state == State::Phi) phis_.push_back(id);
    if (state == State::Other) stack_.push_back(id);
    if (state != State::Terminator) return;
    terminators_.push_back(id);
    // Its one operand, if any, is a condition or a result.
    if (nodes_[id].next_operand != nodes_[id].operands_end) meet(operands_[nodes_[id].next_operand]);
  }

  std::vector<Node> nodes_;  // by value id
  std::vector<std::uint32_t> operands_;
  std::vector<std::uint32_t> stack_;
  std::vector<std::uint32_t> phis_;  // their operands are walked last
  std::vector<std::uint32_t> met_;
  std::vector<std::uint32_t> terminators_;
};

class Copier {
 public:
  explicit Copier(const Function& source) : source_(source), target_(source.name) {}

  Function run() && {
    target_.result = source_.result;
    target_.parameters = source_.parameters;
    const std::vector<Block*> order = reverse_post_order(source_);
    const ListTable<std::uint32_t> lists = Walk(source_, order).lists(source_.blocks().size());
    while (target_.blocks().size() < source_.blocks().size()) target_.add_block();
    copies_.resize(source_.value_bound());
    for (const Block* block : forwards(order)) copy_block(*block, lists[block->id]);
    for (const Value* value : unfinished_) add_operands(*value);
    return std::move(target_);
  }

 private:
  [[nodiscard]] Block* copy_of(const Block* block) const { return target_.blocks()[block->id]; }

  [[nodiscard]] std::vector<Block*> copy_of(const std::vector<Block*>& edges) const {
    std::vector<Block*> copies(edges.size());
    std::ranges::transform(edges, copies.begin(), [&](const Block* block) { return copy_of(block); });
    return copies;
  }

  void copy_block(const Block& block, std::span<const std::uint32_t> ids) {
    Block* const made = copy_of(&block);
    made->successors = copy_of(block.successors);
    made->predecessors = copy_of(block.predecessors);
    made->values.reserve(ids.size());
    listed_.clear();
    for (const std::uint32_t id : ids) listed_.push_back(source_.value(id));
    for (const Value* value : forwards(listed_)) copy(*value, made);
  }

  void copy(const Value& value, Block* block) {
    Value* const made = block->values.emplace_back(create_in(target_, block, value.op, value.type));
    copies_[value.id] = made;
    made->immediate = value.immediate;
    made->expect_uses(value.uses().size());
    if (!add_operands(value)) unfinished_.push_back(&value);
  }

  // Gives the value's copy the operands that it lacks, up to the first that has no copy yet.
  bool add_operands(const Value& value) {
    Value* const made = copies_[value.id];
    for (const Value* operand : value.operands().subspan(made->operands().size())) {
      Value*& copy = copies_[operand->id];
      if (copy == nullptr) {
        if (!operand->is_constant()) return false;
        copy = target_.constant(operand->type, operand->immediate);
      }
      made->add_operand(copy);
    }
    return true;
  }

  const Function& source_;
  Function target_;
  std::vector<Value*> copies_;
  std::vector<const Value*> listed_;
  std::vector<const Value*> unfinished_;  // phis that take a value from a later block
};

}  // namespace

void order_canonically(Function& function, const Context& /*context*/) { function = Copier(function).run(); }

}  // namespace lockstep::passes
