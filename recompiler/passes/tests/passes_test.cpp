#include "recompiler/passes/passes.hpp"

#include <algorithm>

#include <gmock/gmock.h>

#include "recompiler/compile.hpp"
#include "recompiler/ir/text.hpp"
#include "recompiler/ir/verify.hpp"

namespace lockstep::passes {
namespace {

using testing::HasSubstr;
using testing::Not;

// `body` is main from its first value on, with a | for each line break.
std::string source(std::string body) {
  std::replace(body.begin(), body.end(), '|', '\n');
  return "main {\nb0:\n" + body + "\n}";
}

ir::Program read(const std::string& text) {
  Result<ir::Program> program = ir::parse(text);
  EXPECT_TRUE(program) << program.error().message;
  EXPECT_THAT(ir::broken_rules(*program), testing::IsEmpty());
  return *std::move(program);
}

std::string normal(const std::string& body) { return ir::print(read(source(body))); }

std::string after(std::initializer_list<Pass> passes, const std::string& body, std::uint32_t wave_size = 64) {
  ir::Program program = read(source(body));
  for (const Pass pass : passes) {
    pass(program.main, {program, wave_size, {}});
    EXPECT_THAT(ir::broken_rules(program), testing::IsEmpty());
  }
  return ir::print(program);
}

TEST(ConstructSsa, PlacesPhisOnlyWhereAVariableIsLive) {
  EXPECT_EQ(after({construct_ssa}, R"(
      Branch bool:1 -> then, join
    then: | SetVariable #0 u32:1 | SetVariable #1 u32:2 | Jump -> join
    dead: | SetVariable #0 u32:3 | Jump -> join
    join: | %a = u32 GetVariable #0 | StoreShared %a, %a, bool:1 | Return)"),
            normal(R"(
      Branch bool:1 -> then, join
    then: | Jump -> join
    join: | %a = u32 Phi u32:0, u32:1 | StoreShared %a, %a, bool:1 | Return)"));
}

TEST(ConstructSsa, TakesALoopWithTwoEntries) {
  EXPECT_EQ(after({construct_ssa}, R"(
      SetVariable #0 u32:7 | Branch bool:1 -> left, right
    left: | %a = u32 GetVariable #0 | %b = u32 Not %a | SetVariable #0 %b | Jump -> right
    right: | Jump -> left)"),
            normal(R"(
      Branch bool:1 -> left, right
    left: | %a = u32 Phi u32:7, %c | %b = u32 Not %a | Jump -> right
    right: | %c = u32 Phi u32:7, %b | Jump -> left)"));
}

TEST(PropagateConstants, SeesThroughALoopAndDropsWhatItRulesOut) {
  EXPECT_EQ(after({propagate_constants, merge_blocks}, R"(
      %lane = u32 LaneId | %again = bool ULess %lane, u32:9 | Jump -> head
    head: | %x = u32 Phi u32:1, %y | %same = bool Equal %x, u32:1 | Branch %same -> latch, change
    change: | Jump -> latch
    latch: | %y = u32 Phi %x, %lane | Branch %again -> head, exit
    exit: | StoreShared u32:0, %y, bool:1 | Return)"),
            normal(R"(
      %lane = u32 LaneId | %again = bool ULess %lane, u32:9 | Jump -> head
    head: | Branch %again -> head, exit
    exit: | StoreShared u32:0, u32:1, bool:1 | Return)"));
}

TEST(PropagateConstants, LeavesFloatsAndUndefinedResults) {
  const std::string body = R"(%a = u32 UDiv u32:1, u32:0 | %b = u32 Shl u32:1, u32:32 | %c = u64 AShr u64:1, u32:64
    %d = f32 FAdd f32:0, f32:0 | %e = f32 Bitcast u32:1 | %f = bool LaneBit u32:0xffffffff, u32:0 | Return)";
  EXPECT_EQ(after({propagate_constants, simplify}, body), normal(body));
}

TEST(Simplify, AppliesEachRule) {
  // Each side computes %r from the values below; the right side may name an operand instead.
  const std::pair<std::string, std::string> rules[] = {
      {"%r = u32 Add u32:0, %x", "%x"},
      {"%r = u32 And %x, u32:0xffffffff", "%x"},
      {"%r = u32 Or %x, u32:0xffffffff", "u32:0xffffffff"},
      {"%r = u32 Xor %x, u32:0xffffffff", "%r = u32 Not %x"},
      {"%n = u32 Not %x | %r = u32 And %n, %x", "u32:0"},
      {"%t = u32 And %y, %x | %r = u32 Or %t, %x", "%x"},
      {"%t = u32 And %y, %x | %e = u32 Xor %t, %x | %r = u32 Or %e, %t", "%x"},
      {"%w = u64 Pack %x, %y | %r = u32 High %w", "%y"},
      {"%w = u64 Ballot %c | %l = u32 Low %w | %h = u32 High %w | %p = u64 Pack %l, %h | %r = u32 Low %p",
       "%w = u64 Ballot %c | %r = u32 Low %w"},
      {"%f = f32 Bitcast %x | %r = u32 Bitcast %f", "%x"},
      {"%r = u32 Select %c, %x, %x", "%x"},
      {"%s = u32 Select %c, u32:1, %y | %r = u32 Select %c, %x, %s", "%r = u32 Select %c, %x, %y"},
      {"%s = u32 Select %c, u32:1, u32:0 | %t = bool NotEqual %s, u32:0 | %r = u32 Select %t, %x, %y",
       "%r = u32 Select %c, %x, %y"},
  };
  const auto body = [](const std::string& side) {
    const bool computes = side.find('=') != std::string::npos;
    return "%x = u32 LaneId | %y = u32 WaveId | %c = bool ULess %x, %y |" + (computes ? side : "") +
           "| StoreShared %y, " + (computes ? "%r" : side) + ", %c | Return";
  };
  for (const auto& [from, to] : rules)
    EXPECT_EQ(after({simplify, remove_dead_code}, body(from)), normal(body(to))) << from;
}

TEST(NumberValues, ReusesOnlyPureValuesThatDominate) {
  EXPECT_EQ(after({number_values}, R"(
      %s = u32 LoadScalar u64:8, bool:1 | %g = u32 LoadGlobal u64:8, bool:1 | %a = u32 Add %s, %g
      Branch bool:1 -> left, right
    left: | %t = u32 LoadScalar u64:8, bool:1 | %b = u32 Add %g, %t | %c = u32 Sub %b, %g | %d = u32 Sub %g, %b | Return
    right: | %h = u32 LoadGlobal u64:8, bool:1 | %e = u32 Sub %a, %g | Return)"),
            normal(R"(
      %s = u32 LoadScalar u64:8, bool:1 | %g = u32 LoadGlobal u64:8, bool:1 | %a = u32 Add %s, %g
      Branch bool:1 -> left, right
    left: | %c = u32 Sub %a, %g | %d = u32 Sub %g, %a | Return
    right: | %h = u32 LoadGlobal u64:8, bool:1 | %e = u32 Sub %a, %g | Return)"));
}

TEST(BypassSelects, OnlyWhereOtherLanesCannotMatter) {
  const auto body = [](const std::string& use) {
    return "%x = u32 LaneId | %c = bool ULess %x, u32:9 | %s = u32 Select %c, %x, u32:1 |" + use +
           "| %r = u32 Select %c, %u, u32:0 | StoreShared %x, %r, bool:1 | Return";
  };
  EXPECT_THAT(after({bypass_selects}, body("%u = u32 Add %s, %s")), HasSubstr("Add %0, %0"));
  for (const char* use :
       {"%u = u32 UDiv %x, %s", "%u = u32 Shuffle %s, u32:20", "%u = u32 Not %s | StoreShared %x, %u, bool:1"}) {
    EXPECT_EQ(after({bypass_selects}, body(use)), normal(body(use)));
  }
}

TEST(RemoveDeadCode, DropsPhiCyclesAndLoadsButNotAtomics) {
  EXPECT_EQ(after({remove_dead_code}, R"(
      %l = u32 LoadShared u32:0, bool:1 | %a = u32 AtomicShared #2 u32:0, u32:1, u32:0, bool:1 | Jump -> loop
    loop: | %i = u32 Phi %l, %j | %j = u32 Add %i, %a | Jump -> loop)"),
            normal("%a = u32 AtomicShared #2 u32:0, u32:1, u32:0, bool:1 | Jump -> loop | loop: | Jump -> loop"));
}

// R and W stand for global accesses, r and w for LDS, S for a scalar load, B for a barrier and ! for a fence.
// Square brackets hold a loop.
std::string accesses(std::string_view sketch) {
  std::string body;
  for (const char step : sketch) {
    const std::string name = "%" + std::to_string(body.size());
    if (step == 'R') body += name + " = u32 LoadGlobal u64:0, bool:1 |";
    if (step == 'S') body += name + " = u32 LoadScalar u64:0, bool:1 |";
    if (step == 'r') body += name + " = u32 LoadShared u32:0, bool:1 |";
    if (step == 'W') body += "StoreGlobal u64:0, u32:0, bool:1 |";
    if (step == 'w') body += "StoreShared u32:0, u32:0, bool:1 |";
    if (step == 'B') body += "Barrier |";
    if (step == '!') body += "WaveFence |";
    if (step == '[') body += "Jump -> loop | loop: |";
    if (step == ']') body += "Branch bool:1 -> loop, exit | exit: |";
  }
  return body + "Return";
}

TEST(RemoveNeedlessFences, KeepsThoseBetweenAWriteAndAnotherAccess) {
  const std::pair<const char*, const char*> cases[] = {
      {"!R!R!S", "RRS"},    {"!W!R!R", "W!RR"},    {"!S!W!W", "S!W!W"}, {"!W!r!R", "Wr!R"},
      {"!wB!r", "wBr"},     {"!w!W!r!R", "wW!rR"}, {"[!W]", "[!W]"},    {"[!R]!W", "[R]!W"},
      {"[!r!w]", "[!r!w]"}, {"!W![R]", "W![R]"},   {"!W!B!R", "WBR"},
  };
  for (const auto& [from, to] : cases) {
    EXPECT_EQ(after({remove_needless_fences}, accesses(from)), normal(accesses(to))) << from;
  }
}

TEST(OrderCanonically, DoesNotSinkAScalarLoadBelowAStore) {
  const std::string body = R"(%old = u32 LoadScalar u64:0, bool:1 | StoreGlobal u64:0, u32:1, bool:1
    StoreGlobal u64:4, %old, bool:1 | Return)";
  EXPECT_EQ(after({order_canonically}, body), normal(body));
}

TEST(KeepCalledHelpers, DropsAndRenumbers) {
  const auto helper = [](const std::string& name, const std::string& value) {
    return "helper \"" + name + "\" () u32 {\nb0:\n%r = u32 " + value + "\nReturn %r\n}\n";
  };
  ir::Program program = read(helper("unused", "LaneId") + helper("late", "LaneId") + helper("inner", "WaveId") +
                             helper("outer", "Call #2") + source("%a = u32 Call #3 | %b = u32 Call #1 | Return"));
  keep_called_helpers(program);
  EXPECT_EQ(ir::print(program),
            ir::print(read(helper("inner", "WaveId") + helper("outer", "Call #0") + helper("late", "LaneId") +
                           source("%a = u32 Call #1 | %b = u32 Call #2 | Return"))));
}

TEST(LowerLaneMasks, AMaskThatOnlyLanesReadNeedsNoBallot) {
  const std::string body = R"(
      %x = u32 LaneId | Jump -> loop
    loop: | %lo = u32 Phi u32:0xffffffff, %next_lo | %hi = u32 Phi u32:0xffffffff, %next_hi
      %on = bool LaneBit %lo, %hi | %v = u32 LoadShared %x, %on | %c = bool ULess %v, %x | %m = u64 Ballot %c
      %m_lo = u32 Low %m | %m_hi = u32 High %m | %not_lo = u32 Not %m_lo | %not_hi = u32 Not %m_hi
      %next_lo = u32 And %lo, %not_lo | %next_hi = u32 And %hi, %not_hi
      StoreShared %x, %v, %on | Jump -> loop)";
  for (const std::uint32_t wave_size : {32U, 64U}) {
    ir::Program program = read(source(body));
    ASSERT_TRUE(run_ir_passes(program, wave_size, {}));
    EXPECT_EQ(ir::print(program), normal(R"(
        %x = u32 LaneId | Jump -> loop
      loop: | %on = bool Phi bool:1, %next | %v = u32 LoadShared %x, %on | StoreShared %x, %v, %on
        %c = bool ULess %v, %x | %not = bool LogicalNot %c | %next = bool LogicalAnd %on, %not | Jump -> loop)"));
  }
}

// Each half of the mask travels round a ring of phis, so that every low one meets every high one.
std::string rotating_halves(int lows, int highs) {
  std::string body = "%x = u32 LaneId | Jump -> loop | loop:";
  for (int i = 0; i < lows; ++i) body += fmt::format(" | %lo{} = u32 Phi u32:{}, %lo{}", i, i, (i + 1) % lows);
  for (int i = 0; i < highs; ++i) body += fmt::format(" | %hi{} = u32 Phi u32:{}, %hi{}", i, i, (i + 1) % highs);
  return body + " | %on = bool LaneBit %lo0, %hi0 | StoreShared %x, %x, %on | Jump -> loop";
}

TEST(LowerLaneMasks, LeavesMasksAloneWhenTheirTwinsWouldBeQuadratic) {
  EXPECT_THAT(after({lower_lane_masks}, rotating_halves(2, 3)), HasSubstr("bool Phi"));
  EXPECT_EQ(after({lower_lane_masks}, rotating_halves(31, 37)), after({order_canonically}, rotating_halves(31, 37)));
}

TEST(LowerLaneMasks, SwappedHalvesAreNotTheBallot) {
  const std::string body = R"(%x = u32 LaneId | %c = bool ULess %x, u32:9 | %m = u64 Ballot %c | %hi = u32 High %m
    %lo = u32 Low %m | %on = bool LaneBit %hi, %lo | StoreShared %x, %x, %on | Return)";
  EXPECT_EQ(after({lower_lane_masks}, body), normal(body));
  EXPECT_THAT(after({lower_lane_masks, simplify}, body, 32), Not(HasSubstr("LaneBit")));
}

}  // namespace
}  // namespace lockstep::passes
