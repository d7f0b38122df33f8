#include "fuzz/module_generator.hpp"

#include "fuzz/modules/computations.hpp"
#include "fuzz/modules/control_flow.hpp"

namespace lockstep::fuzz {
namespace {

using namespace modules;

// A helper calls only those before it, so nothing recurses.
void write_helper(Globals& globals) {
  Choices& choices = globals.choices;
  Helper helper{globals.builder.new_id(), choices.one_in(4) ? Type::Other : globals.any_type()};
  for (std::uint32_t left = choices.below(4); left > 0; --left) helper.parameters.push_back(globals.any_type());
  globals.name_sometimes(helper.id);
  Body body{globals, helper};
  if (choices.one_in(2)) {
    body.own_buffer = globals.new_buffer(true);
    write_writable_access(body);
  }
  if (!globals.helpers.empty() && choices.one_in(3)) {
    write_call(body, globals.helpers.back());
    helper.cost = 2 * globals.helpers.back().cost;
  }
  helper.cost += write_statements(body, choices.between(1, 6));
  body.finish();
  globals.helpers.push_back(helper);
}

// Some calls stand behind a constant, so that pruning leaves their helpers without a caller.
void call_some_helpers(Body& body) {
  for (const Helper& helper : body.globals.helpers) {
    const std::uint32_t form = body.choices.below(4);
    if (form == 0) write_call(body, helper);
    if (form != 1) continue;
    const Id taken = body.globals.builder.new_id();
    const Id merge = body.globals.builder.new_id();
    body.effect(Op::OpSelectionMerge, {merge, 0});
    body.effect(Op::OpBranchConditional, {body.globals.setting(Type::Bool, body.choices.below(2)), taken, merge});
    const std::size_t mark = body.mark();
    body.begin_block(taken);
    write_call(body, helper);
    body.observe(mark);
    body.effect(Op::OpBranch, {merge});
    body.forget(mark);
    body.begin_block(merge);
  }
}

}  // namespace

ModuleCase generate_module(Choices& choices) {
  Globals globals{choices};
  const Plan& plan = globals.plan;
  if (plan.unused_constants) globals.add_unused_constants();
  if (plan.dead_code && choices.one_in(3)) globals.new_buffer(false);
  for (std::uint32_t left = plan.helpers; left > 0; --left) write_helper(globals);

  const Helper entry{globals.builder.new_id(), Type::Other};
  Body body{globals, entry};
  body.effect(Op::OpStore, {body.slot(globals.output(), 1), body.pick_varying(Type::U32)});
  call_some_helpers(body);
  write_statements(body, plan.length);
  body.finish();
  if (plan.helpers != 0 && choices.one_in(3)) write_helper(globals);
  return globals.finish(entry.id);
}

}  // namespace lockstep::fuzz
