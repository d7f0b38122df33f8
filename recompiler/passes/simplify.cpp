// Blocks are taken in reverse post-order, so a rule sees operands that are already simple. Each rule looks a fixed
// depth down, and gives an existing value or one new value that is smaller than the old. Floats are never touched.
#include <initializer_list>

#include "recompiler/ir/graph.hpp"
#include "recompiler/ir/op_info.hpp"
#include "recompiler/ir/scan.hpp"
#include "recompiler/passes/fold.hpp"
#include "recompiler/passes/rewrite.hpp"

namespace lockstep::passes {

using namespace ir;

namespace {

bool is(const Value* value, std::uint64_t bits) { return value->is_constant() && value->immediate == bits; }
bool is_ones(const Value* value) { return is(value, all_ones(value->type)); }
bool is_not(const Value* value) { return value->op == Op::Not || value->op == Op::LogicalNot; }

bool are_complements(const Value* a, const Value* b) {
  return (is_not(a) && a->operand(0) == b) || (is_not(b) && b->operand(0) == a);
}

// If `value` is `op` of `known` and something, that something.
Value* partner(const Value* value, Op op, const Value* known) {
  if (value->op != op) return nullptr;
  if (value->operand(0) == known) return value->operand(1);
  return value->operand(1) == known ? value->operand(0) : nullptr;
}

// The same laws hold for Bool and for integers, under different names.
struct Logic {
  Op both;
  Op either;
  Op differ;
  Op invert;
};

Logic logic_of(Type type) {
  if (type == Type::Bool) return {Op::LogicalAnd, Op::LogicalOr, Op::LogicalXor, Op::LogicalNot};
  return {Op::And, Op::Or, Op::Xor, Op::Not};
}

Value* only_input(const Value& phi) {
  Value* only = nullptr;
  for (Value* input : phi.operands()) {
    if (input == &phi || input == only) continue;
    if (only != nullptr) return nullptr;
    only = input;
  }
  return only;
}

// Every rule gives null where it does not apply.
class Simplifier {
 public:
  Simplifier(Function& function, const Context& context) : function_(function), context_(context) {}

  void simplify_block(Block* block) {
    block_ = block;
    unvisited_.assign(block->values.begin(), block->values.end());
    block->values.clear();
    for (Value* value : forwards(unvisited_)) {
      Value* const simple = is_retired(*value) ? value : simplest(value);
      if (simple != value) replace(*value, simple, context_);
      block->values.push_back(value);
    }
  }

 private:
  Value* simplest(Value* value) {
    Value* const simpler = apply_rules(*value);
    return simpler != nullptr ? simpler : value;
  }

  Value* make(Op op, Type type, std::initializer_list<Value*> operands) {
    Value* const value = block_->values.emplace_back(create_in(function_, block_, op, type));
    for (Value* operand : operands) value->add_operand(operand);
    return value;
  }

  Value* invert(Value* value) {
    return is_not(value) ? value->operand(0) : make(logic_of(value->type).invert, value->type, {value});
  }

  Value* zero(Type type) { return function_.constant(type, 0); }
  Value* ones(Type type) { return function_.constant(type, all_ones(type)); }

  Value* apply_rules(const Value& value) {
    if (value.op == Op::Phi) return only_input(value);
    if (value.op == Op::Select) return select(value.operand(0), value.operand(1), value.operand(2));
    const std::size_t count = value.operands().size();
    if (count == 0 || count > 2) return nullptr;

    Value* const a = value.operand(0);
    Value* const b = value.operand(count - 1);
    if (a->is_constant() && b->is_constant()) {
      const auto bits = fold(value, {a->immediate, b->immediate}, context_.wave_size);
      if (bits) return function_.constant(value.type, *bits);
    }
    if (count == 1) return unary(value, a);
    if (Value* const simpler = binary(value.op, a, b)) return simpler;
    return is_commutative(value.op) ? binary(value.op, b, a) : nullptr;
  }

  Value* unary(const Value& value, Value* a) {
    switch (value.op) {
      case Op::Identity: return a;
      case Op::Not:
      case Op::LogicalNot: return is_not(a) ? a->operand(0) : nullptr;
      case Op::Bitcast: return a->op == Op::Bitcast && a->operand(0)->type == value.type ? a->operand(0) : nullptr;
      case Op::QuadPart: return a->op == Op::MakeQuad ? a->operand(value.immediate) : nullptr;
      case Op::Low: return a->op == Op::Pack ? a->operand(0) : nullptr;
      case Op::High:
        if (a->op == Op::Ballot && context_.wave_size == 32) return zero(Type::U32);
        return a->op == Op::Pack ? a->operand(1) : nullptr;
      default: return nullptr;
    }
  }

  // A commutative operation is tried both ways round.
  Value* binary(Op op, Value* a, Value* b) {
    switch (op) {
      case Op::And:
      case Op::LogicalAnd: return lattice(op, logic_of(a->type).either, a, b, all_ones(a->type));
      case Op::Or:
      case Op::LogicalOr: return lattice(op, logic_of(a->type).both, a, b, 0);
      case Op::Xor:
      case Op::LogicalXor: return exclusive_or(op, a, b);
      case Op::Sub:
        if (a == b) return zero(a->type);
        return is(b, 0) ? a : nullptr;
      case Op::Add:
      case Op::Shl:
      case Op::LShr:
      case Op::AShr: return is(b, 0) ? a : nullptr;
      case Op::Mul:
        if (is(b, 0)) return b;
        return is(b, 1) ? a : nullptr;
      case Op::UDiv: return is(b, 1) ? a : nullptr;
      case Op::UMin:
      case Op::UMax:
      case Op::SMin:
      case Op::SMax: return a == b ? a : nullptr;
      case Op::Equal:
      case Op::NotEqual: return equality(op == Op::Equal, a, b);
      case Op::ULess: return a == b || is(b, 0) ? zero(Type::Bool) : nullptr;
      case Op::ULessEqual: return a == b || is(a, 0) ? ones(Type::Bool) : nullptr;
      case Op::SLess: return a == b ? zero(Type::Bool) : nullptr;
      case Op::SLessEqual: return a == b ? ones(Type::Bool) : nullptr;
      case Op::Pack:
        return a->op == Op::Low && b->op == Op::High && a->operand(0) == b->operand(0) ? a->operand(0) : nullptr;
      case Op::Shuffle: return a->is_constant() || b->op == Op::LaneId ? a : nullptr;
      default: return nullptr;
    }
  }

  // And with Or as its dual, or the other way round.
  Value* lattice(Op op, Op dual, Value* a, Value* b, std::uint64_t neutral) {
    const std::uint64_t absorbing = neutral ^ all_ones(a->type);
    if (a == b || is(b, neutral) || partner(a, op, b) != nullptr || partner(b, dual, a) != nullptr) return a;
    if (is(b, absorbing) || are_complements(a, b)) return function_.constant(a->type, absorbing);
    // How EXEC comes back after an if and its else: a | (a ^ e) is a | e, which is e where a was cut from e.
    if (Value* const outer = neutral == 0 ? partner(b, logic_of(a->type).differ, a) : nullptr) {
      return partner(a, dual, outer) != nullptr ? outer : make(op, a->type, {a, outer});
    }
    return nullptr;
  }

  Value* exclusive_or(Op op, Value* a, Value* b) {
    if (a == b) return zero(a->type);
    if (is(b, 0)) return a;
    if (is_ones(b)) return invert(a);
    return are_complements(a, b) ? ones(a->type) : partner(a, op, b);
  }

  // Also undoes a condition's trip through an integer.
  Value* equality(bool equal, Value* a, Value* b) {
    if (a == b) return function_.constant(Type::Bool, equal ? 1 : 0);
    if (a->op != Op::Select || !b->is_constant() || !a->operand(1)->is_constant() || !a->operand(2)->is_constant()) {
      return nullptr;
    }
    const bool if_true = (a->operand(1) == b) == equal;
    const bool if_false = (a->operand(2) == b) == equal;
    if (if_true == if_false) return function_.constant(Type::Bool, if_true ? 1 : 0);
    return if_true ? a->operand(0) : invert(a->operand(0));
  }

  Value* select(Value* condition, Value* if_true, Value* if_false) {
    if (condition->is_constant()) return condition->immediate != 0 ? if_true : if_false;
    Value* const yes = arm_under(condition, true, if_true);
    Value* const no = arm_under(condition, false, if_false);
    if (yes == no) return yes;
    // Never And or Or: unlike a Select, they would pass on an undefined arm.
    if (yes->type == Type::Bool && yes->is_constant() && no->is_constant()) {
      return is(yes, 1) ? condition : invert(condition);
    }
    return yes != if_true || no != if_false ? make(Op::Select, yes->type, {condition, yes, no}) : nullptr;
  }

  // What an arm amounts to in the lanes that choose it.
  static Value* arm_under(const Value* condition, bool truth, Value* arm) {
    if (arm->op != Op::Select) return arm;
    if (arm->operand(0) == condition) return arm->operand(truth ? 1 : 2);
    return are_complements(arm->operand(0), condition) ? arm->operand(truth ? 2 : 1) : arm;
  }

  Function& function_;
  const Context& context_;
  Block* block_ = nullptr;
  std::vector<Value*> unvisited_;
};

// A phi at the head of a loop is seen before the values that come round to it.
void remove_trivial_phis(std::span<Value* const> phis, const Context& context) {
  std::vector<Value*> work;
  for (Value* phi : forwards(phis)) {
    if (only_input(*phi) != nullptr) work.push_back(phi);
  }
  for (std::size_t next = 0; next < work.size(); ++next) {
    Value* const phi = work[next];
    Value* const only = is_retired(*phi) ? nullptr : only_input(*phi);
    if (only == nullptr) continue;
    for (const Use& use : phi->uses()) {
      if (use.user->op == Op::Phi) work.push_back(use.user);
    }
    replace(*phi, only, context);
  }
}

}  // namespace

void simplify(Function& function, const Context& context) {
  const std::vector<Block*> order = reverse_post_order(function);
  std::vector<Value*> phis;
  for (const Block* block : heads_of(order)) {
    const std::span<Value* const> own = block->phis();
    phis.insert(phis.end(), own.begin(), own.end());
  }
  remove_trivial_phis(phis, context);
  Simplifier simplifier(function, context);
  for (Block* block : forwards(order)) simplifier.simplify_block(block);
  remove_trivial_phis(phis, context);
  sweep(function, context);
}

}  // namespace lockstep::passes
