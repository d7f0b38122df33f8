#include "fuzz/modules/plan.hpp"

#include "fuzz/modules/builder.hpp"

namespace lockstep::fuzz::modules {

Plan make_plan(Choices& choices) {
  Plan plan;
  plan.version = choices.pick({spirv_1_3, spirv_1_3, spirv_1_0, spirv_1_5});
  plan.invocations = choices.pick({1U, 4U, 8U, 13U});
  plan.length = choices.between(1, choices.pick({12U, 30U, 60U}));
  plan.nesting = choices.pick({1U, 2U, 4U, 12U});
  plan.switch_width = choices.pick({2U, 5U, 24U});
  plan.statements = {Statement::Arithmetic, Statement::Repeat};
  for (std::uint32_t kind = 0; kind <= literal(Statement::Chain); ++kind) {
    plan.statements.insert(plan.statements.end(), choices.pick({0U, 0U, 1U, 1U, 3U}), static_cast<Statement>(kind));
  }
  plan.integers = {Type::U32, Type::U32};
  for (const Type type : {Type::I32, Type::U8, Type::U16, Type::U64}) {
    if (choices.one_in(3)) plan.integers.push_back(type);
  }
  if (choices.one_in(2)) plan.helpers = choices.between(1, 5);
  plan.specialization = choices.below(3) != 0;
  plan.constant_expressions = plan.specialization && choices.one_in(4);
  for (bool* feature : {&plan.duplicate_constants, &plan.unused_constants, &plan.dead_code, &plan.early_exits}) {
    *feature = choices.one_in(2);
  }
  for (bool* feature :
       {&plan.unreachable_blocks, &plan.direct_decorations, &plan.group_decorations, &plan.names, &plan.lines}) {
    *feature = choices.one_in(3);
  }
  return plan;
}

}  // namespace lockstep::fuzz::modules
