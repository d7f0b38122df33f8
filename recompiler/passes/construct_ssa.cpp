// Phis go on the iterated dominance frontier of a variable's writes, where it is live. The frontier is found by
// Sreedhar and Gao's walk, which never stores frontiers (they can be quadratic), so each variable costs at most one
// visit of each block. One walk of the dominator tree then renames all variables together.
#include <queue>
#include <utility>

#include "recompiler/cfg/dominators.hpp"
#include "recompiler/faults.hpp"
#include "recompiler/ir/graph.hpp"
#include "recompiler/ir/scan.hpp"
#include "recompiler/passes/rewrite.hpp"
#include "recompiler/support/list_table.hpp"

namespace lockstep::passes {

using namespace ir;

namespace {

struct Variable {
  Type type = Type::Void;
  std::vector<std::uint32_t> written_in;
  std::vector<std::uint32_t> read_first_in;  // blocks that read it before they write it
};

std::vector<Variable> find_variables(const Function& function) {
  std::vector<Variable> variables;
  for (const Block* block : forwards(function.blocks())) {
    const auto ends_here = [&](const auto& blocks) { return !blocks.empty() && blocks.back() == block->id; };
    for (const Value* value : forwards(block->values)) {
      if (value->op != Op::GetVariable && value->op != Op::SetVariable) continue;
      if (value->immediate >= variables.size()) variables.resize(value->immediate + 1);
      Variable& variable = variables[value->immediate];
      if (ends_here(variable.written_in)) continue;
      if (value->op == Op::SetVariable) {
        variable.written_in.push_back(block->id);
      } else if (!ends_here(variable.read_first_in)) {
        variable.type = value->type;
        variable.read_first_in.push_back(block->id);
      }
    }
  }
  return variables;
}

// A set of blocks that is emptied in constant time.
class BlockSet {
 public:
  explicit BlockSet(std::size_t size) : stamps_(size) {}

  void clear() { ++stamp_; }
  bool insert(std::uint32_t block) { return std::exchange(stamps_[block], stamp_) != stamp_; }
  [[nodiscard]] bool contains(std::uint32_t block) const { return stamps_[block] == stamp_; }

 private:
  std::vector<std::uint32_t> stamps_;
  std::uint32_t stamp_ = 1;
};

class PhiPlacer {
 public:
  PhiPlacer(const cfg::Graph& graph, const cfg::DominatorTree& tree)
      : successors_(graph.size(),
                    [&](auto add) {
                      for (std::uint32_t node = 0; node < graph.size(); ++node) {
                        for (const std::uint32_t to : graph.successors[node]) add(node, to);
                      }
                    }),
        predecessors_(cfg::predecessor_table(graph)),
        tree_(tree),
        written_(graph.size()),
        live_(graph.size()),
        walked_(graph.size()),
        placed_(graph.size()) {}

  std::vector<std::uint32_t> blocks_needing_a_phi(const Variable& variable) {
    if (variable.read_first_in.empty() || variable.written_in.empty()) return {};
    for (BlockSet* set : {&written_, &live_, &walked_, &placed_}) set->clear();
    for (const std::uint32_t block : variable.written_in) {
      written_.insert(block);
      roots_.emplace(tree_.depth(block), block);
    }
    find_live_blocks(variable);

    std::vector<std::uint32_t> found;
    while (!roots_.empty()) {
      const std::uint32_t root = roots_.top().second;
      roots_.pop();
      add_frontier(root, found);
    }
    return found;
  }

 private:
  void find_live_blocks(const Variable& variable) {
    stack_ = variable.read_first_in;
    for (const std::uint32_t block : stack_) live_.insert(block);
    while (!stack_.empty()) {
      const std::uint32_t block = stack_.back();
      stack_.pop_back();
      for (const std::uint32_t from : predecessors_[block]) {
        if (!written_.contains(from) && live_.insert(from)) stack_.push_back(from);
      }
    }
  }

  // Roots come deepest first, so a subtree that was walked for an earlier one has nothing more to give.
  void add_frontier(std::uint32_t root, std::vector<std::uint32_t>& found) {
    if (walked_.insert(root)) stack_.push_back(root);
    while (!stack_.empty()) {
      const std::uint32_t block = stack_.back();
      stack_.pop_back();
      for (const std::uint32_t to : successors_[block]) {
        if (tree_.depth(to) > tree_.depth(root) || !live_.contains(to) || !placed_.insert(to)) continue;
        found.push_back(to);
        roots_.emplace(tree_.depth(to), to);
      }
      for (const std::uint32_t child : tree_.children(block)) {
        if (walked_.insert(child)) stack_.push_back(child);
      }
    }
  }

  ListTable<std::uint32_t> successors_;
  ListTable<std::uint32_t> predecessors_;
  const cfg::DominatorTree& tree_;
  BlockSet written_;
  BlockSet live_;  // on entry
  BlockSet walked_;
  BlockSet placed_;
  std::priority_queue<std::pair<std::uint32_t, std::uint32_t>> roots_;  // depth, block
  std::vector<std::uint32_t> stack_;
};

// By block id, the variable of each of the block's phis.
using PhiVariables = ListTable<std::uint32_t>;

PhiVariables place_phis(const cfg::Graph& graph, const cfg::DominatorTree& tree, std::span<const Variable> variables) {
  PhiPlacer placer(graph, tree);
  std::vector<std::vector<std::uint32_t>> blocks;  // by variable
  blocks.reserve(variables.size());
  for (const Variable& variable : variables) blocks.push_back(placer.blocks_needing_a_phi(variable));
  return {graph.size(), [&](auto add) {
            for (std::uint32_t variable = 0; variable < blocks.size(); ++variable) {
              for (const std::uint32_t block : blocks[variable]) add(block, variable);
            }
          }};
}

class Renamer {
 public:
  Renamer(Function& function, const PhiVariables& phis, std::size_t variable_count, const Context& context)
      : function_(function), phis_(phis), context_(context), edges_(function), current_(variable_count) {}

  void run(const cfg::DominatorTree& tree) {
    if (context_.fault == Fault::DeepRecursionOverflow) return rename_subtree(0, tree);
    std::vector<std::size_t> log_sizes;  // on entry to each block from the root to here
    std::vector<const Block*> order;
    order.reserve(tree.pre_order().size());
    for (const std::uint32_t id : tree.pre_order()) order.push_back(function_.blocks()[id]);
    for (const Block* block : forwards(order)) {
      const std::uint32_t id = block->id;
      for (; log_sizes.size() > tree.depth(id); log_sizes.pop_back()) undo_to(log_sizes.back());
      log_sizes.push_back(log_.size());
      rename_block(id);
    }
  }

 private:
  void rename_subtree(std::uint32_t id, const cfg::DominatorTree& tree) {
    const std::size_t log_size = log_.size();
    rename_block(id);
    for (const std::uint32_t child : tree.children(id)) rename_subtree(child, tree);
    undo_to(log_size);
  }

  void rename_block(std::uint32_t id) {
    Block* const block = function_.blocks()[id];
    for (std::size_t index = 0; index < phis_[id].size(); ++index) write(phis_[id][index], block->values[index]);
    for (Value* value : forwards(block->values)) rename(*value);
    for (const Block* to : block->successors) {
      for (std::size_t index = 0; index < phis_[to->id].size(); ++index) {
        Value* const phi = to->values[index];
        phi->set_operand(edges_.of(block, to), read(phis_[to->id][index], phi->type));
      }
    }
  }

  void rename(Value& value) {
    if (value.op == Op::GetVariable) {
      replace(value, read(value.immediate, value.type), context_);
    } else if (value.op == Op::SetVariable) {
      write(value.immediate, value.operand(0));
      retire(value);
    }
  }

  Value* read(std::size_t variable, Type type) {
    return current_[variable] != nullptr ? current_[variable] : function_.constant(type, 0);
  }

  void write(std::size_t variable, Value* value) {
    log_.emplace_back(variable, std::exchange(current_[variable], value));
  }

  void undo_to(std::size_t size) {
    for (; log_.size() > size; log_.pop_back()) current_[log_.back().first] = log_.back().second;
  }

  Function& function_;
  const PhiVariables& phis_;
  const Context& context_;
  EdgePositions edges_;
  std::vector<Value*> current_;
  std::vector<std::pair<std::size_t, Value*>> log_;  // a variable and its earlier value
};

}  // namespace

void construct_ssa(Function& function, const Context& context) {
  remove_unreachable_blocks(function, context);
  const std::vector<Variable> variables = find_variables(function);
  if (variables.empty()) return;
  const cfg::Graph graph = graph_of(function);
  const cfg::DominatorTree tree = context.algorithms.dominators(graph, context.fault);

  const PhiVariables phis = place_phis(graph, tree, variables);
  for (Block* block : function.blocks()) {
    const std::span<const std::uint32_t> merged = phis[block->id];
    block->values.insert(block->values.begin(), merged.size(), nullptr);
    for (std::size_t index = 0; index < merged.size(); ++index) {
      Value* const phi = block->values[index] = create_in(function, block, Op::Phi, variables[merged[index]].type);
      while (phi->operands().size() < block->predecessors.size()) phi->add_operand(nullptr);
    }
  }
  Renamer(function, phis, variables.size(), context).run(tree);
  sweep(function, context);
}

}  // namespace lockstep::passes
