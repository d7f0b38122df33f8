#include <gmock/gmock.h>

#include "recompiler/ir/expr.hpp"
#include "recompiler/ir/text.hpp"
#include "recompiler/ir/verify.hpp"

namespace lockstep::ir {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class UseLists : public testing::Test {
 protected:
  Value* make(std::initializer_list<Value*> operands = {}) {
    Value* const value = function_.create(Op::Phi, Type::U32);
    for (Value* operand : operands) value->add_operand(operand);
    return value;
  }
  static std::vector<Use> uses(const Value* value) { return {value->uses().begin(), value->uses().end()}; }

  Function function_{"test"};
};

TEST_F(UseLists, ReplacingAllAppendsThemInReverse) {
  Value* const source = make();
  Value* const replacement = make();
  Value* const e = make({replacement});
  Value* const a = make({source});
  Value* const b = make({source});
  a->add_operand(source);
  a->add_operand(replacement);

  replace_all_uses(*source, source, Fault{});
  EXPECT_THAT(uses(source), ElementsAre(Use{a, 0}, Use{b, 0}, Use{a, 1}));
  replace_all_uses(*source, replacement, Fault{});
  EXPECT_THAT(uses(replacement), ElementsAre(Use{e, 0}, Use{a, 2}, Use{a, 1}, Use{b, 0}, Use{a, 0}));
  EXPECT_THAT(uses(source), IsEmpty());
  EXPECT_EQ(b->operand(0), replacement);
  replace_all_uses(*replacement, nullptr, Fault{});
  EXPECT_EQ(b->operand(0), nullptr);
}

TEST_F(UseLists, SettingAnOperandMovesThatExactUse) {
  Value* const source = make();
  Value* const a = make({source, source});
  Value* const b = make({source});
  a->set_operand(0, source);
  EXPECT_THAT(uses(source), ElementsAre(Use{a, 1}, Use{b, 0}, Use{a, 0}));
  a->set_operand(1, b);
  EXPECT_THAT(uses(source), ElementsAre(Use{b, 0}, Use{a, 0}));
  EXPECT_THAT(uses(b), ElementsAre(Use{a, 1}));
}

TEST_F(UseLists, GrowByDoubling) {
  Value* const target = make();
  int moves = 0;
  for (int index = 0; index < 4096; ++index) {
    Value* const source = make();
    make({source});
    const Use* const before = target->uses().data();
    replace_all_uses(*source, target, Fault{});
    moves += target->uses().data() != before ? 1 : 0;
  }
  EXPECT_EQ(target->uses().size(), 4096U);
  EXPECT_LE(moves, 14);
}

TEST_F(UseLists, DroppingOperandsKeepsTheOrderOfOtherUses) {
  Value* const source = make();
  const std::array users{make({source}), make({source, nullptr, source}), make({source}), make({source})};
  drop_operands(std::array{users[1], users[3]}, Fault{});
  EXPECT_THAT(uses(source), ElementsAre(Use{users[0], 0}, Use{users[2], 0}));
  EXPECT_TRUE(users[1]->operands().empty());
}

TEST(Builder, SharesConstantsAndHelpersAndPutsCalleesFirst) {
  Program program;
  Builder builder(program, program.main, program.main.add_block());
  EXPECT_EQ(builder.constant(Type::U32, ~0ULL).value, builder.u32(0xffffffff).value);
  EXPECT_NE(builder.u64(1).value, builder.u32(1).value);

  const auto inner = [](Builder&, std::span<const Expr> in) { return zero_extend(in[0]); };
  const auto outer = [&](Builder& within, std::span<const Expr> in) {
    return high(within.call("inner", {in[0]}, inner));
  };
  builder.call("outer", {builder.call("outer", {builder.u32(7)}, outer)}, outer);
  Block* const last = program.main.add_block();
  builder.branch(builder.boolean(true), last, last);
  builder.move_to(last);
  builder.ret();

  EXPECT_THAT(broken_rules(program), IsEmpty());
  EXPECT_EQ(print(program), R"(helper "inner" (u32) u64 {
b0:
  %0 = u32 Parameter #0
  %1 = u64 Pack %0, u32:0
  Return %1
}
helper "outer" (u32) u32 {
b0:
  %0 = u32 Parameter #0
  %1 = u64 Call #0 %0
  %2 = u32 High %1
  Return %2
}
main {
b0:
  %0 = u32 Call #1 u32:7
  %1 = u32 Call #1 %0
  Jump -> b1
b1:
  Return
}
)");
}

constexpr std::string_view loop = R"(helper "add f32" (f32, f32) f32 {
b0:
  %0 = f32 Parameter #1
  %1 = f32 FAdd %0, f32:0x3f800000
  Return %1
}
main {
b0:
  %0 = u32 LaneId
  Jump -> b1
b1 from b1, b0:
  %2 = u32 Phi %3, %0
  %3 = u32 Add %2, u32:1
  Branch bool:1 -> b1, b2
b2:
  StoreGlobal u64:0x100000000, %3, bool:1
  Return
}
)";

TEST(Text, RoundTrips) {
  const Result<Program> program = parse(loop);
  ASSERT_TRUE(program) << program.error().message;
  EXPECT_THAT(broken_rules(*program), IsEmpty());
  EXPECT_EQ(print(*program), loop);
}

TEST(Text, ErrorsGiveTheLineAndCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "line 1: there is no main"},
      {"\nmain {\nb0:", "line 2: the function is never closed"},
      {"mian {\n}", "line 1: expected 'main {'"},
      {"main {\nReturn\n}", "line 2: expected a label"},
      {"main {\nb0:\n; note\nLeap\n}", "line 4: 'Leap' is not an operation"},
      {"main {\nb0:\n%a = i32 LaneId\n}", "line 3: 'i32' is not a type"},
      {"main {\nb0:\n%a = u32 Not %b\n}", "line 3: %b is not defined"},
      {"main {\nb0:\n%a = u32 LaneId\n%a = u32 LaneId\n}", "line 4: %a is defined twice"},
      {"main {\nb0:\n%a = u32 Not u32:0x100000000\n}", "line 3: u32:0x100000000 does not fit"},
      {"main {\nb0:\n%a = u32 UserData #1x\n}", "line 3: '1x' is not a number"},
      {"main {\nb0:\n%a = u32 GetVariable #99999999999\n}", "line 3: variable numbers"},
      {"main {\nb0:\nJump -> b7\n}", "line 3: block b7 is not defined"},
      {"main {\nb0:\nb0:\n}", "line 3: block b0 is defined twice"},
      {"main {\n}\nmain {\n}", "line 3: main must come last"},
  };
  for (const auto& [text, message] : cases) {
    const Result<Program> program = parse(text);
    ASSERT_FALSE(program) << text;
    EXPECT_THAT(program.error().message, HasSubstr(message));
  }
}

TEST(Text, ATextWithAPieceCutOutIsRefusedOrPrintsStably) {
  for (std::size_t start = 0; start < loop.size(); ++start) {
    for (const std::size_t length : {1U, 3U, 11U}) {
      const Result<Program> program = parse(std::string(loop).erase(start, length));
      if (!program) {
        EXPECT_THAT(program.error().message, testing::StartsWith("line "));
      } else if (verify(*program)) {
        EXPECT_EQ(print(*parse(print(*program))), print(*program));
      }
    }
  }
}

TEST(Verify, NamesEachBrokenRule) {
  struct Case {
    std::string_view from;
    std::string_view to;
    const char* finding;
  };
  const Case cases[] = {
      {"Add %2, u32:1", "Add %2, u64:1", "main: b1: %3 (Add): wrong operand type"},
      {"Add %2, u32:1", "Add %2", "%3 (Add): wrong number of operands"},
      {"Add %2, u32:1", "Add %2, _", "%3 (Add): an operand is null"},
      {"Add %2, u32:1", "Add %3, u32:1", "%3 (Add): an operand does not dominate"},
      {"Add %2, u32:1", "Bitcast %2", "%3 (Bitcast): must go between"},
      {"Add %2, u32:1", "Call #1", "%3 (Call): no such earlier helper"},
      {"Add %2, u32:1", "Call #0 %2", "%3 (Call): does not match the helper's signature"},
      {"u32 LaneId", "u64 LaneId", "%0 (LaneId): wrong result type"},
      {"Phi %3, %0", "Phi %0, %3", "%2 (Phi): an operand does not dominate"},
      {"Phi %3, %0", "Phi %3", "%2 (Phi): needs one operand for each predecessor"},
      {"Phi %3, %0", "Phi %3, bool:0", "%2 (Phi): wrong operand type"},
      {"  %2 = u32 Phi", "  Barrier\n  %2 = u32 Phi", "%3 (Phi): a phi follows"},
      {"from b1, b0", "from b2, b0", "b1: its predecessors are not"},
      {"-> b1, b2", "-> b2, b2", "b1: both successors are the same"},
      {"-> b1, b2", "-> b1", "(Branch): wrong number of successors"},
      {"  Return\n", "  Jump -> b0\n", "b0: the entry has a predecessor"},
      {"  Return\n", "", "b2: has no terminator"},
      {"  Return\n", "  Return\n  Return\n", "a terminator is not last"},
      {"  Return\n", "  SetVariable #1 %0\n  SetVariable #1 bool:0\n  Return\n", "another type elsewhere"},
      {"Return %1", "Return", "add f32: b0: %2 (Return): does not match"},
      {"Return %1", "Barrier\n  Return %1", "(Barrier): not allowed in a helper"},
      {"Parameter #1", "Parameter #2", "no such parameter"},
  };
  for (const Case& edit : cases) {
    const Result<Program> program = parse(std::string(loop).replace(loop.find(edit.from), edit.from.size(), edit.to));
    ASSERT_TRUE(program) << program.error().message;
    EXPECT_THAT(broken_rules(*program), Contains(HasSubstr(edit.finding)));
  }
}

TEST(Verify, RecountsUseListsAndReportsEveryFinding) {
  Program program = *parse(loop);
  std::vector<Value*>& values = program.main.blocks()[2]->values;
  values.erase(values.begin());
  EXPECT_THAT(broken_rules(program), ElementsAre(HasSubstr("%3 (Add): its use list"), HasSubstr("(Constant): its use"),
                                                 HasSubstr("(Constant): its use")));
  EXPECT_EQ(verify(program).error().kind, ErrorKind::Internal);
}

}  // namespace
}  // namespace lockstep::ir
