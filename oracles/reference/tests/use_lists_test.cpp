#include "oracles/reference/use_lists.hpp"

#include <gtest/gtest.h>

#include "recompiler/ir/program.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::reference {
namespace {

constexpr std::uint32_t value_count = 32;

// Random operands and random edits, all from the seed. Gives every operand and use after every step.
std::vector<std::uint32_t> history(std::uint64_t seed, void (*replace)(ir::Value&, ir::Value*)) {
  Random random(seed);
  ir::Function function("graph");
  while (function.value_bound() < value_count) function.create(ir::Op::Phi, ir::Type::U32);
  const auto pick = [&] { return function.value(static_cast<std::uint32_t>(random.next() % value_count)); };
  const auto pick_or_null = [&] { return random.next() % 33 == 0 ? nullptr : pick(); };
  for (std::uint32_t id = 0; id < value_count; ++id) {
    for (auto count = random.next() % 5; count > 0; --count) function.value(id)->add_operand(pick_or_null());
  }

  std::vector<std::uint32_t> states;
  for (int step = 0; step < 24; ++step) {
    ir::Value* const source = pick();
    ir::Value* const replacement = pick_or_null();
    if (random.next() % 5 == 0 && !source->operands().empty()) {
      source->set_operand(random.next() % source->operands().size(), replacement);
    } else {
      replace(*source, replacement);
    }
    for (std::uint32_t id = 0; id < value_count; ++id) {
      const ir::Value& value = *function.value(id);
      for (const ir::Value* operand : value.operands())
        states.push_back(operand != nullptr ? operand->id : value_count);
      states.push_back(static_cast<std::uint32_t>(value.uses().size()));
      for (const ir::Use& use : value.uses()) states.push_back(8 * use.user->id + use.operand);
    }
  }
  return states;
}

void replace_first_to_last(ir::Value& source, ir::Value* replacement) {
  while (replacement != &source && !source.uses().empty()) {
    source.uses()[0].user->set_operand(source.uses()[0].operand, replacement);
  }
}

TEST(UseLists, BothFormsLeaveTheSameStateAfterEveryStep) {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    ASSERT_EQ(history(seed, reference::replace_all_uses), history(seed, ir::replace_all_uses)) << "seed " << seed;
  }
}

TEST(UseLists, TheComparisonSeesAWrongOrder) {
  EXPECT_NE(history(0, replace_first_to_last), history(0, ir::replace_all_uses));
}

}  // namespace
}  // namespace lockstep::reference
