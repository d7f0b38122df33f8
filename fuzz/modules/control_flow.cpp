#include "fuzz/modules/control_flow.hpp"

#include <utility>

#include "fuzz/modules/computations.hpp"

namespace lockstep::fuzz::modules {
namespace {

constexpr std::uint32_t most_turns = 3;
constexpr std::uint32_t cost_limit = 300;  // for one call or loop; it also bounds what inlining makes of a module

// A block that several edges lead to, with a phi of each type.
struct Join {
  Id label = 0;
  std::vector<Type> types;
  std::vector<Words> inputs;  // for each phi, pairs of a value and a block
};

struct LoopExits {
  Join* latch = nullptr;
  Join* merge = nullptr;
};

class Flow {
 public:
  Flow(Body& body, std::uint32_t length)
      : body_(body), globals_(body.globals), choices_(body.choices), plan_(body.globals.plan), left_(length) {}

  std::uint32_t write_all() {
    while (left_ > 0) statement();
    return cost_;
  }

 private:
  Id new_id() { return globals_.builder.new_id(); }

  Join new_join() {
    Join join{new_id()};
    for (std::uint32_t left = choices_.below(3); left > 0; --left) join.types.push_back(globals_.any_type());
    join.inputs.resize(join.types.size());
    return join;
  }

  void add_edge(Join& join) {
    for (std::size_t phi = 0; phi < join.types.size(); ++phi) {
      const Id value = body_.pick(join.types[phi], choices_.one_in(4));
      join.inputs[phi].insert(join.inputs[phi].end(), {value, body_.block()});
    }
  }

  void jump(Join& join) {
    add_edge(join);
    body_.effect(Op::OpBranch, {join.label});
  }

  void arrive(const Join& join) {
    body_.begin_block(join.label);
    for (std::size_t phi = 0; phi < join.types.size(); ++phi) body_.once(Op::OpPhi, join.types[phi], join.inputs[phi]);
  }

  Id condition() {
    return choices_.one_in(plan_.specialization ? 2 : 8) ? body_.pick(Type::Bool, true)
                                                         : body_.pick_varying(Type::Bool);
  }

  void select(Id test, Id taken, Id otherwise, Id merge) {
    body_.effect(Op::OpSelectionMerge, {merge, 0});
    body_.effect(Op::OpBranchConditional, {test, taken, otherwise});
  }

  // Starts a block and fills it. Its values stay visible until the caller has written the way out.
  std::size_t region(Id label) {
    const std::size_t mark = body_.mark();
    body_.begin_block(label);
    ++depth_;
    for (std::uint32_t count = choices_.below(4); count > 0 && left_ > 0; --count) statement();
    if (plan_.nesting > 4 && left_ > 0 && depth_ < plan_.nesting && choices_.one_in(2)) {
      --left_;
      write_if();
    }
    --depth_;
    body_.observe(mark);
    return mark;
  }

  void arm(Id label, Join& merge, bool may_leave) {
    const std::size_t mark = region(label);
    if (may_leave && plan_.early_exits && choices_.one_in(4)) {
      leave();
    } else {
      jump(merge);
    }
    body_.forget(mark);
  }

  void leave() {
    if (loop_.merge != nullptr && !choices_.one_in(4)) {
      jump(choices_.one_in(2) ? *loop_.latch : *loop_.merge);
      return;
    }
    body_.observe(0);
    if (!plan_.unreachable_blocks || choices_.one_in(2)) {
      body_.return_value();
      return;
    }
    const Words labels{new_id(), new_id(), new_id()};
    select(condition(), labels[0], labels[1], labels[2]);
    for (const Id label : {labels[0], labels[1]}) {
      const std::size_t mark = body_.mark();
      body_.begin_block(label);
      body_.return_value();
      body_.forget(mark);
    }
    body_.begin_block(labels[2]);
    body_.effect(Op::OpUnreachable, {});
  }

  void unreachable_block(Join& merge) {
    if (!plan_.unreachable_blocks || !choices_.one_in(3)) return;
    const std::size_t mark = body_.mark();
    body_.begin_block(new_id());
    write_repeat(body_);
    write_arithmetic(body_);
    body_.observe(mark);
    if (choices_.one_in(2)) {
      jump(merge);
    } else {
      body_.effect(Op::OpUnreachable, {});
    }
    body_.forget(mark);
  }

  void write_if() {
    if (choices_.one_in(5)) {
      write_twin_arms();
      return;
    }
    Join merge = new_join();
    const Id taken = new_id();
    const Id otherwise = choices_.one_in(2) ? new_id() : merge.label;
    if (otherwise == merge.label) add_edge(merge);
    const Id test = condition();
    if (choices_.one_in(2)) {
      select(test, otherwise, taken, merge.label);
    } else {
      select(test, taken, otherwise, merge.label);
    }
    arm(taken, merge, true);
    if (otherwise != merge.label) arm(otherwise, merge, false);
    unreachable_block(merge);
    arrive(merge);
  }

  // Both arms compute one value, and so does the block after them.
  void write_twin_arms() {
    const Recipe recipe{Op::OpIMul, Type::U32, {body_.pick(Type::U32), body_.pick(Type::U32)}};
    const Words labels{new_id(), new_id(), new_id()};
    select(condition(), labels[0], labels[1], labels[2]);
    Words inputs;
    for (const Id label : {labels[0], labels[1]}) {
      const std::size_t mark = region(label);
      inputs.insert(inputs.end(), {body_.make(recipe), body_.block()});
      body_.effect(Op::OpBranch, {labels[2]});
      body_.forget(mark);
    }
    body_.begin_block(labels[2]);
    body_.once(Op::OpPhi, Type::U32, inputs);
    body_.make(recipe);
  }

  void write_switch() {
    Join merge = new_join();
    const Type type = globals_.any_integer();
    Words cases(choices_.between(1, plan_.switch_width));
    const Id range = globals_.word(literal(cases.size()) + 2);
    const Id number = body_.word(Op::OpUMod, {body_.pick(Type::U32, choices_.one_in(3)), range});
    const Id otherwise = choices_.one_in(2) ? new_id() : merge.label;
    Words operands{body_.from_word(type, number), otherwise};
    std::uint32_t value = 0;
    for (Id& label : cases) {
      label = new_id();
      for (std::uint32_t values = choices_.one_in(5) ? 2 : 1; values > 0; --values) {
        operands.push_back(value++);
        if (type == Type::U64) operands.push_back(choices_.one_in(4) ? 1 : 0);
        operands.push_back(label);
      }
    }
    if (otherwise == merge.label) add_edge(merge);
    body_.effect(Op::OpSelectionMerge, {merge.label, 0});
    body_.effect(Op::OpSwitch, operands);
    if (otherwise != merge.label) arm(otherwise, merge, false);
    for (std::size_t i = 0; i < cases.size(); ++i) {
      Join next{i + 1 < cases.size() && choices_.one_in(5) ? cases[i + 1] : 0};
      arm(cases[i], next.label != 0 ? next : merge, true);
    }
    unreachable_block(merge);
    arrive(merge);
  }

  // The latch always counts the turns. The header may test too, and its test may be a constant.
  void write_loop() {
    const Id turns = choices_.one_in(2) ? body_.masked(body_.pick(Type::U32), most_turns)
                                        : globals_.setting(Type::U32, choices_.between(1, most_turns));
    const Id start = body_.pick(Type::U32);
    const Id before = body_.block();
    const Id header = new_id();
    const bool one_block = choices_.one_in(5);
    Join latch = one_block ? Join{header} : new_join();
    Join merge = new_join();
    const Id next_count = new_id();
    const Id next_sum = new_id();
    body_.effect(Op::OpBranch, {header});
    body_.begin_block(header);
    const Id count = body_.once(Op::OpPhi, Type::U32, {globals_.word(0), before, next_count, latch.label});
    const Id sum = body_.once(Op::OpPhi, Type::U32, {start, before, next_sum, latch.label});
    if (!one_block) write_loop_body(body_.test(Op::OpULessThan, {count, turns}), latch, merge);

    const std::size_t mark = body_.mark();
    if (!one_block) arrive(latch);
    write_repeat(body_);
    body_.once(Op::OpIAdd, Type::U32, {sum, body_.pick(Type::U32)}, next_sum);
    body_.once(Op::OpIAdd, Type::U32, {count, globals_.word(1)}, next_count);
    Id again = body_.test(Op::OpULessThan, {next_count, turns});
    if (choices_.one_in(4)) again = body_.test(Op::OpLogicalAnd, {again, condition()});
    if (choices_.one_in(8)) again = globals_.setting(Type::Bool, 0);
    body_.observe(mark);
    add_edge(merge);
    if (one_block) body_.effect(Op::OpLoopMerge, {merge.label, header, 0});
    body_.effect(Op::OpBranchConditional, {again, header, merge.label});
    body_.forget(mark);
    arrive(merge);
  }

  void write_loop_body(Id in_range, Join& latch, Join& merge) {
    const Id first = new_id();
    const std::uint32_t form = choices_.below(3);
    const Id enter = form == 2 ? condition() : in_range;
    if (form != 0) add_edge(merge);
    body_.effect(Op::OpLoopMerge, {merge.label, latch.label, 0});
    if (form == 0) {
      body_.effect(Op::OpBranch, {first});
    } else {
      body_.effect(Op::OpBranchConditional, {enter, first, merge.label});
    }
    const LoopExits outer = std::exchange(loop_, {&latch, &merge});
    weight_ *= most_turns;
    arm(first, latch, false);
    weight_ /= most_turns;
    loop_ = outer;
  }

  // A run of blocks, each of which dominates the next.
  void write_chain() {
    for (std::uint32_t left = choices_.between(1, 4 * plan_.nesting); left > 0; --left) {
      Join next = choices_.one_in(4) ? new_join() : Join{new_id()};
      jump(next);
      arrive(next);
      if (choices_.one_in(2)) write_repeat(body_);
    }
  }

  // Constant operands for which the result is undefined, behind a test that only the run shows to be false.
  void write_out_of_domain() {
    const Id zero =
        body_.load(body_.pointer(spv::StorageClass::PushConstant, {globals_.push_constants(), globals_.word(0)}));
    const Id fallback = body_.pick(Type::U32);
    const Id before = body_.block();
    const Id taken = new_id();
    const Id merge = new_id();
    select(body_.test(Op::OpINotEqual, {zero, globals_.word(0)}), taken, merge, merge);
    const std::size_t mark = body_.mark();
    body_.begin_block(taken);
    const Op opcode = choices_.pick(
        {Op::OpUDiv, Op::OpUMod, Op::OpShiftLeftLogical, Op::OpShiftRightLogical, Op::OpBitFieldUExtract});
    Words operands{globals_.any_constant(Type::U32)};
    if (opcode == Op::OpBitFieldUExtract) operands.push_back(globals_.setting(Type::U32, choices_.between(1, 33)));
    const bool divides = opcode == Op::OpUDiv || opcode == Op::OpUMod;
    operands.push_back(globals_.setting(Type::U32, divides ? 0 : choices_.pick({32U, 33U, 64U, ~0U})));
    const Id result = body_.once(opcode, Type::U32, operands);
    body_.effect(Op::OpBranch, {merge});
    body_.forget(mark);
    body_.begin_block(merge);
    body_.once(Op::OpPhi, Type::U32, {result, taken, fallback, before});
  }

  void write_any_call() {
    if (globals_.helpers.empty()) return;
    const Helper& helper = choices_.pick(globals_.helpers);
    if (cost_ + weight_ * helper.cost > cost_limit) return;
    cost_ += weight_ * helper.cost;
    write_call(body_, helper);
  }

  void statement() {
    --left_;
    cost_ += weight_;
    Statement kind = choices_.pick(plan_.statements);
    const bool nests = kind == Statement::If || kind == Statement::Switch || kind == Statement::Loop;
    if (nests && depth_ >= plan_.nesting) kind = Statement::Repeat;
    if (kind == Statement::Loop && weight_ * most_turns > cost_limit / 10) kind = Statement::If;
    switch (kind) {
      case Statement::Arithmetic: write_arithmetic(body_); break;
      case Statement::Logic: write_logic(body_); break;
      case Statement::Repeat: write_repeat(body_); break;
      case Statement::Identity: write_identity(body_); break;
      case Statement::Composite: write_composite(body_); break;
      case Statement::Casts: write_casts(body_); break;
      case Statement::Floats: write_floats(body_); break;
      case Statement::OutOfDomain: write_out_of_domain(); break;
      case Statement::ReadOnlyLoad: write_read_only_load(body_); break;
      case Statement::WritableAccess: write_writable_access(body_); break;
      case Statement::Table: write_table_access(body_); break;
      case Statement::Local: write_local_access(body_); break;
      case Statement::Call: write_any_call(); break;
      case Statement::If: write_if(); break;
      case Statement::Switch: write_switch(); break;
      case Statement::Loop: write_loop(); break;
      case Statement::Chain: write_chain(); break;
    }
  }

  Body& body_;
  Globals& globals_;
  Choices& choices_;
  const Plan& plan_;
  std::uint32_t left_;
  std::uint32_t depth_ = 0;
  std::uint32_t weight_ = 1;  // how often the place being written may run
  std::uint32_t cost_ = 0;
  LoopExits loop_;
};

}  // namespace

std::uint32_t write_statements(Body& body, std::uint32_t length) { return Flow{body, length}.write_all(); }

void write_call(Body& body, const Helper& helper) {
  Words operands{helper.id};
  for (const Type type : helper.parameters) operands.push_back(body.pick(type));
  body.once(Op::OpFunctionCall, helper.result, operands);
  if (body.choices.one_in(4)) body.once(Op::OpFunctionCall, helper.result, operands);
}

}  // namespace lockstep::fuzz::modules
