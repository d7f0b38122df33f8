#include <algorithm>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "lab/equiv/canonical.hpp"
#include "lab/equiv/differing_code.hpp"
#include "lab/equiv/tests/mutants.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::equiv {
namespace {

using spirv::Module;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* shader = R"(
OpCapability Shader
%1 = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %in %out
OpExecutionMode %main OriginUpperLeft
OpName %main "main"
OpDecorate %in Location 0
OpDecorate %out Location 0
OpDecorate %spec SpecId 7
%void = OpTypeVoid
%bool = OpTypeBool
%float = OpTypeFloat 32
%int = OpTypeInt 32 1
%action = OpTypeFunction %void
%getter = OpTypeFunction %float
%pin = OpTypePointer Input %float
%pout = OpTypePointer Output %float
%pprivate = OpTypePointer Private %float
%plocal = OpTypePointer Function %float
%false = OpConstantFalse %bool
%two = OpConstant %float 2
%five = OpConstant %float 5
%nine = OpConstant %float 9
%spec = OpSpecConstant %float 4
%in = OpVariable %pin Input
%out = OpVariable %pout Output
%private = OpVariable %pprivate Private %two
%main = OpFunction %void None %action
%100 = OpLabel
%u = OpVariable %plocal Function
%v = OpVariable %plocal Function
%x = OpLoad %float %in
%square = OpFMul %float %x %x
%200 = OpFSub %float %x %nine
OpStore %u %x
%less = OpFOrdLessThan %bool %x %two
OpSelectionMerge %103 None
OpBranchConditional %less %101 %102
%101 = OpLabel
%sum = OpFAdd %float %x %five
OpStore %u %sum
OpBranch %103
%102 = OpLabel
%again = OpFMul %float %x %x
OpStore %v %again
%called = OpFunctionCall %float %get
OpStore %out %called
OpBranch %103
%103 = OpLabel
%phi = OpPhi %float %two %101 %square %102
%selector = OpConvertFToS %int %x
OpSelectionMerge %106 None
OpSwitch %selector %106 1 %104 2 %105
%104 = OpLabel
%kept = OpLoad %float %u
%least = OpExtInst %float %1 FMin %kept %phi
OpStore %out %least
OpBranch %106
%105 = OpLabel
OpStore %out %spec
OpBranch %106
%106 = OpLabel
OpSelectionMerge %108 None
OpBranchConditional %false %107 %108
%107 = OpLabel
%201 = OpFDiv %float %x %nine
OpStore %out %201
OpBranch %108
%108 = OpLabel
OpReturn
OpFunctionEnd
%get = OpFunction %float None %getter
%110 = OpLabel
%got = OpLoad %float %private
OpReturnValue %got
OpFunctionEnd
%other = OpFunction %float None %getter
%111 = OpLabel
OpReturnValue %five
OpFunctionEnd
)";

using Edits = std::vector<std::pair<std::string, std::string>>;

Module parsed(const Words& words) { return *Module::parse(words); }

Module edited(const Edits& edits = {}) {
  std::string text = shader;
  for (const auto& [from, to] : edits) text.replace(text.find(from), from.size(), to);
  const Result<Words> words = spirv::assemble(text);
  EXPECT_TRUE(words) << words.error().message;
  return parsed(*words);
}

Module with_unknown_instruction(const Module& module, std::uint32_t operand) {
  Words words = module.serialize();
  words.insert(words.end() - 3, {2U << 16 | 0xfff0, operand});
  return parsed(words);
}

Edits renumbering() {
  return {
      {"OpName %main \"main\"", "%file = OpString \"a\"\nOpSource GLSL 450 %file\nOpName %sum \"s\"\nOpName %v \"v\""},
      {"OpCapability Shader",
       "OpCapability Shader\nOpExtension \"SPV_KHR_non_semantic_info\"\n"
       "%debug = OpExtInstImport \"NonSemantic.Notes\""},
      {"%in %out", "%out %in"},
      {"OpDecorate %in Location 0\nOpDecorate %out Location 0",
       "OpDecorate %out Location 0\nOpDecorate %in Location 0"},
      {"%bool = OpTypeBool\n%float = OpTypeFloat 32", "%float = OpTypeFloat 32\n%bool = OpTypeBool"},
      {"%two = OpConstant %float 2", "%line = OpConstant %int 12\n%two = OpConstant %float 2"},
      {"OpStore %u %sum", "OpLine %file 1 1\n%note = OpExtInst %void %debug 1 %line\nOpStore %u %sum"}};
}

TEST(Canonical, IgnoresIdsOrderAndDebugInformation) {
  EXPECT_TRUE(same_canonical_form(edited(), edited(renumbering())));
  const DifferingCode code = find_differing_code(edited(), edited(renumbering()));
  EXPECT_THAT(code.blocks_a, IsEmpty());
  EXPECT_THAT(code.blocks_b, IsEmpty());
  EXPECT_THAT(code.unobservable, IsEmpty());
}

TEST(Canonical, NeverRenumbersAroundAnUnknownInstruction) {
  const Module unknown = with_unknown_instruction(edited(), 5);
  EXPECT_TRUE(
      same_canonical_form(unknown, with_unknown_instruction(edited({{"%main \"main\"\nOpD", "%main \"x\"\nOpD"}}), 5)));
  EXPECT_FALSE(same_canonical_form(unknown, with_unknown_instruction(edited(), 6)));
  EXPECT_FALSE(same_canonical_form(unknown, with_unknown_instruction(edited(renumbering()), 5)));
  EXPECT_THAT(find_differing_code(unknown, unknown).unobservable, ElementsAre(HasSubstr("unknown")));
}

TEST(DifferingCode, MarksWhereAChangeTakesEffectAndNothingElse) {
  const std::vector<std::pair<Edits, std::vector<spirv::Id>>> cases{
      {{{"OpFAdd", "OpFSub"}}, {101, 104}},
      {{{"%float 5", "%float 6"}}, {101, 104}},
      {{{"OpStore %u %sum", ""}}, {101, 104}},
      {{{"OpStore %u %sum", "OpStore %v %sum"}}, {101, 104}},
      {{{"OpStore %out %spec", "OpStore %out %two"}}, {105}},
      {{{"%less %101 %102", "%less %102 %101"}}, {100, 101, 102}},
      {{{"%two %101", "%five %101"}}, {101, 103, 104}},
      {{{"%bool %x %two", "%bool %x %five"}}, {100, 101, 102}},
      {{{"2 %105", "3 %105"}}, {103, 105}},
      {{{"Private %two", "Private %five"}}, {102, 110}},
      {{{"%float %get\n", "%float %other\n"}}, {102, 110}},
      {{{"%pout Output", "%pout Output %two"}}, {100, 102, 104, 105}},
      {{{"OpFDiv", "OpFMul"}}, {}},
      {{{"%again = OpFMul %float %x %x\nOpStore %v %again", "OpStore %v %square"}}, {}},
  };
  for (const auto& [edits, blocks] : cases) {
    SCOPED_TRACE(edits[0].first + " to " + edits[0].second);
    EXPECT_FALSE(same_canonical_form(edited(), edited(edits)));
    EXPECT_EQ(find_differing_code(edited(), edited(edits)).blocks_a, blocks);
    EXPECT_EQ(find_differing_code(edited(edits), edited()).blocks_b, blocks);
  }
}

TEST(DifferingCode, FindsItsWayPastAnInlinedCall) {
  const DifferingCode code =
      find_differing_code(edited(), edited({{"%called = OpFunctionCall %float %get",
                                             "OpBranch %120\n%120 = OpLabel\n%called = OpLoad %float %private"},
                                            {"%square %102", "%square %120"}}));
  EXPECT_THAT(code.blocks_a, ElementsAre(102, 103, 104, 110));
  EXPECT_THAT(code.blocks_b, ElementsAre(102, 103, 104, 120));
}

TEST(DifferingCode, ReportsWhatNoRunShows) {
  const std::string last = "OpDecorate %spec SpecId 7";
  const std::vector<std::pair<Edits, std::string>> cases{
      {{{"OriginUpperLeft", "OriginUpperLeft\nOpExecutionMode %main EarlyFragmentTests"}}, "execution mode 9"},
      {{{last, last + "\nOpDecorate %in Flat"}}, "input at location 0"},
      {{{last, last + "\nOpDecorate %sum NoContraction"}}, "OpFAdd"},
      {{{last, last + "\nOpDecorate %g RelaxedPrecision\n%g = OpDecorationGroup\nOpGroupDecorate %g %kept"}}, "OpLoad"},
      {{{"%out %spec", "%out %two"}}, "a use of specialization constant 7"},
      {{{"%float 4", "%float 3"}}, "specialization constant 7"},
      {{{"\"main\" %in", "\"start\" %in"}}, "entry point 0"},
  };
  for (const auto& [edits, line] : cases) {
    EXPECT_FALSE(same_canonical_form(edited(), edited(edits))) << line;
    EXPECT_THAT(find_differing_code(edited(), edited(edits)).unobservable, Contains(HasSubstr(line)));
  }
}

TEST(DifferingCode, TakesALongChainOfBlocks) {
  std::string chain = "OpStore %u %sum\n";
  for (int label = 1000; label < 6000; ++label) {
    chain += "OpBranch %" + std::to_string(label) + "\n%" + std::to_string(label) + " = OpLabel\nOpStore %v %x\n";
  }
  const Edits longer{{"OpStore %u %sum", chain}, {"%two %101", "%two %5999"}};
  Edits changed = longer;
  changed.emplace_back("%3000 = OpLabel\nOpStore %v", "%3000 = OpLabel\nOpStore %u");
  EXPECT_THAT(find_differing_code(edited(longer), edited(changed)).blocks_b, ElementsAre(104, 3000));
}

TEST(Mutants, AreValidSeededAndOnlyInCodeThatReachesAnOutput) {
  const Module module = edited();
  std::set<std::string> descriptions;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    for (const Mutant& mutant : make_mutants(module, seed, 100)) {
      if (!descriptions.insert(mutant.description).second) continue;
      SCOPED_TRACE(mutant.description);
      EXPECT_TRUE(spirv::validate(mutant.words));
      EXPECT_FALSE(same_canonical_form(module, parsed(mutant.words)));
      EXPECT_THAT(find_differing_code(module, parsed(mutant.words)).blocks_b, Not(IsEmpty()));
    }
  }
  for (const char* kind :
       {"OpFAdd became OpFSub", "FMin became FMax", "OpFOrdLessThan became", "swapped", "constant"}) {
    EXPECT_THAT(descriptions, Contains(HasSubstr(kind)));
  }
  for (const char* dead : {"%200:", "%201:"}) EXPECT_THAT(descriptions, Not(Contains(HasSubstr(dead))));
  EXPECT_EQ(make_mutants(module, 3, 2).size(), 2);
  EXPECT_EQ(make_mutants(module, 3, 2).back().words, make_mutants(module, 3, 2).back().words);
}

TEST(Mutants, SkipWhatIsEqualByConstruction) {
  const Module module = edited({{"%float 5", "%float 0"}});
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    for (const Mutant& mutant : make_mutants(module, seed, 100)) {
      EXPECT_THAT(mutant.description, Not(HasSubstr("OpFAdd became")));
    }
  }
}

}  // namespace
}  // namespace lockstep::equiv
