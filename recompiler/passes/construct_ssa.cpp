// Phis go on the iterated dominance frontier of a variable's writes, where it is live. The frontier is found by
// Sreedhar and Gao's walk, which never stores frontiers (they can be quadratic), so each variable costs at most one
// visit of each block. One walk of the dominator tree then renames all variables together.
#include <queue>
#include <utility>

#include "recompiler/cfg/dominators.hpp"
#include "recompiler/faults.hpp"
#include "recompiler/ir/graph.hpp"
#include "recompiler/passes/rewrite.hpp"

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
  for (const Block* block : function.blocks()) {
    const auto ends_here = [&](const auto& blocks) { return !blocks.empty() && blocks.back() == block->id; };
    for (const Value* value : block->values) {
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
      : graph_(graph),
        predecessors_(graph.predecessors()),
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
      for (const std::uint32_t to : graph_.successors[block]) {
        if (tree_.depth(to) > tree_.depth(root) || !live_.contains(to) || !placed_.insert(to)) continue;
        found.push_back(to);
        roots_.emplace(tree_.depth(to), to);
      }
      for (const std::uint32_t child : tree_.children(block)) {
        if (walked_.insert(child)) stack_.push_back(child);
      }
    }
  }

  const cfg::Graph& graph_;
  std::vector<std::vector<std::uint32_t>> predecessors_;
  const cfg::DominatorTree& tree_;
  BlockSet written_;
  BlockSet live_;  // on entry
  BlockSet walked_;
  BlockSet placed_;
  std::priority_queue<std::pair<std::uint32_t, std::uint32_t>> roots_;  // depth, block
  std::vector<std::uint32_t> stack_;
};

struct NewPhi {
  std::size_t variable = 0;
  Value* value = nullptr;
};

class Renamer {
 public:
  Renamer(Function& function, std::size_t variable_count, const Context& context)
      : function_(function), context_(context), edges_(function), current_(variable_count) {}

  void run(const cfg::DominatorTree& tree, const std::vector<std::vector<NewPhi>>& phis) {
    if (context_.fault == Fault::DeepRecursionOverflow) return rename_subtree(0, tree, phis);
    std::vector<std::size_t> log_sizes;  // on entry to each block from the root to here
    for (const std::uint32_t id : tree.pre_order()) {
      for (; log_sizes.size() > tree.depth(id); log_sizes.pop_back()) undo_to(log_sizes.back());
      log_sizes.push_back(log_.size());
      rename_block(id, phis);
    }
  }

 private:
  void rename_subtree(std::uint32_t id, const cfg::DominatorTree& tree, const std::vector<std::vector<NewPhi>>& phis) {
    const std::size_t log_size = log_.size();
    rename_block(id, phis);
    for (const std::uint32_t child : tree.children(id)) rename_subtree(child, tree, phis);
    undo_to(log_size);
  }

  void rename_block(std::uint32_t id, const std::vector<std::vector<NewPhi>>& phis) {
    Block* const block = function_.blocks()[id];
    for (const NewPhi& phi : phis[id]) write(phi.variable, phi.value);
    for (Value* value : block->values) rename(*value);
    for (const Block* to : block->successors) {
      for (const NewPhi& phi : phis[to->id]) {
        phi.value->set_operand(edges_.of(block, to), read(phi.variable, phi.value->type));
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

  PhiPlacer placer(graph, tree);
  std::vector<std::vector<NewPhi>> phis(graph.size());
  for (std::size_t variable = 0; variable < variables.size(); ++variable) {
    for (const std::uint32_t id : placer.blocks_needing_a_phi(variables[variable])) {
      Block* const block = function.blocks()[id];
      Value* const phi = create_in(function, block, Op::Phi, variables[variable].type);
      while (phi->operands().size() < block->predecessors.size()) phi->add_operand(nullptr);
      phis[id].push_back({variable, phi});
    }
  }
  Renamer(function, variables.size(), context).run(tree, phis);

  for (Block* block : function.blocks()) {
    std::vector<Value*> values;
    for (const NewPhi& phi : phis[block->id]) values.push_back(phi.value);
    block->values.insert(block->values.begin(), values.begin(), values.end());
  }
  sweep(function, context);
}

}  // namespace lockstep::passes
