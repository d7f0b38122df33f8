// Compilers evaluate the arguments of a lowering in different orders, so the same program arrives with its pure values
// shuffled. What does not vary is the order of blocks, of memory accesses and of each value's operands. The function
// is copied by a depth-first walk that follows only those.
#include <utility>

#include "recompiler/ir/graph.hpp"
#include "recompiler/ir/op_info.hpp"
#include "recompiler/passes/rewrite.hpp"

namespace lockstep::passes {

using namespace ir;

namespace {

// A scalar load may be merged with an earlier one, but must not sink below a store that overwrites what it read.
bool keeps_its_place(Op op) { return !is_pure(op) || op == Op::LoadScalar; }

class Copier {
 public:
  explicit Copier(const Function& source)
      : source_(source), target_(source.name), copies_(source.value_bound()), parts_(source.blocks().size()) {}

  Function run() && {
    target_.result = source_.result;
    target_.parameters = source_.parameters;
    copy_blocks();
    // In this order a walk meets only those ordered values that are already in place.
    for (const Block* block : reverse_post_order(source_)) {
      for (const Value* value : block->values) {
        if (keeps_its_place(value->op)) copy_with_operands(value);
      }
    }
    for (std::size_t next = 0; next < phis_.size(); ++next) {
      const Value* const phi = phis_[next];
      for (const Value* input : phi->operands()) copies_[phi->id]->add_operand(copy_with_operands(input));
    }
    for (Block* block : target_.blocks()) {
      const Parts& parts = parts_[block->id];
      block->values.insert(block->values.begin(), parts.phis.begin(), parts.phis.end());
      block->values.push_back(parts.terminator);
    }
    return std::move(target_);
  }

 private:
  // What joins a block's other values at the end.
  struct Parts {
    std::vector<Value*> phis;
    Value* terminator = nullptr;
  };

  [[nodiscard]] Block* copy_of(const Block* block) const { return target_.blocks()[block->id]; }

  void copy_blocks() {
    while (target_.blocks().size() < source_.blocks().size()) target_.add_block();
    for (const Block* block : source_.blocks()) {
      copy_of(block)->values.reserve(block->values.size());
      for (const Block* to : block->successors) copy_of(block)->successors.push_back(copy_of(to));
      for (const Block* from : block->predecessors) copy_of(block)->predecessors.push_back(copy_of(from));
    }
  }

  Value* copy_with_operands(const Value* root) {
    if (copies_[root->id] == nullptr) stack_.emplace_back(root, 0);
    while (!stack_.empty()) {
      auto& [value, done] = stack_.back();
      const auto operands = value->op == Op::Phi ? std::span<Value* const>() : value->operands();
      while (done < operands.size() && copies_[operands[done]->id] != nullptr) ++done;
      if (done < operands.size()) {
        stack_.emplace_back(operands[done], 0);
      } else {
        copies_[value->id] = copy(*value);
        stack_.pop_back();
      }
    }
    return copies_[root->id];
  }

  Value* copy(const Value& value) {
    if (value.is_constant()) return target_.constant(value.type, value.immediate);
    Block* const block = copy_of(value.block);
    Value* const made = create_in(target_, block, value.op, value.type);
    made->immediate = value.immediate;
    if (value.op == Op::Phi) {
      parts_[block->id].phis.push_back(made);
      phis_.push_back(&value);
      return made;
    }
    for (const Value* operand : value.operands()) made->add_operand(copies_[operand->id]);
    if (is_terminator(value.op)) {
      parts_[block->id].terminator = made;
    } else {
      block->values.push_back(made);
    }
    return made;
  }

  const Function& source_;
  Function target_;
  std::vector<Value*> copies_;
  std::vector<Parts> parts_;
  std::vector<const Value*> phis_;                           // their operands are copied last
  std::vector<std::pair<const Value*, std::size_t>> stack_;  // a value, and how many of its operands are done
};

}  // namespace

void order_canonically(Function& function, const Context& /*context*/) { function = Copier(function).run(); }

}  // namespace lockstep::passes
