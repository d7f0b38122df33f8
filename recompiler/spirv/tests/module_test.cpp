#include "recompiler/spirv/module.hpp"

#include <gmock/gmock.h>

#include "recompiler/faults.hpp"
#include "recompiler/spirv/tools.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep::spirv {
namespace {

using spv::Op;
using testing::ElementsAre;
using testing::HasSubstr;

// Each literal equals some id, so that taking one for the other shows.
constexpr std::string_view sample_text = R"(
        OpCapability Shader
        OpCapability Int64
   %1 = OpExtInstImport "GLSL.std.450"
        OpMemoryModel Logical GLSL450
        OpEntryPoint GLCompute %2 "main" %12
        OpExecutionMode %2 LocalSize 1 2 3
   %3 = OpTypeVoid
   %4 = OpTypeFunction %3
   %5 = OpTypeInt 32 0
   %6 = OpTypeInt 64 0
   %7 = OpTypeVector %5 2
   %8 = OpConstant %5 3
   %9 = OpConstant %6 4
  %10 = OpConstantComposite %7 %8 %8
  %11 = OpTypePointer Workgroup %5
  %12 = OpVariable %11 Workgroup
  %13 = OpSpecConstantOp %5 CompositeExtract %10 1
   %2 = OpFunction %3 None %4
  %14 = OpLabel
  %15 = OpLoad %5 %12 Aligned|MakePointerVisible 4 %8
  %16 = OpExtInst %5 %1 UMin %15 %13
        OpSelectionMerge %18 None
        OpSwitch %9 %18 5 %17 0x700000006 %18
  %17 = OpLabel
        OpBranch %18
  %18 = OpLabel
        OpReturn
        OpFunctionEnd)";

Words sample_words() { return *assemble(sample_text); }

Instruction first_of(const Module& module, Op opcode) {
  for (const Instruction instruction : module) {
    if (instruction.opcode == opcode) return instruction;
  }
  return {};
}

std::vector<Id> ids_in(const Module& module, Op opcode) {
  std::vector<Id> ids;
  module.for_each_id_operand(first_of(module, opcode), [&](Id id) { ids.push_back(id); });
  return ids;
}

std::string parse_error(const Words& words) {
  const auto module = Module::parse(words);
  if (module) return "no error";
  EXPECT_EQ(module.error().kind, ErrorKind::BadInput);
  return module.error().message;
}

Words sample_followed_by(Op opcode, const Words& operands) {
  Words words = sample_words();
  words.push_back(static_cast<std::uint32_t>(operands.size() + 1) << 16 | static_cast<std::uint32_t>(opcode));
  words.insert(words.end(), operands.begin(), operands.end());
  return words;
}

TEST(SpirvGrammar, KnowsNamesTypesAndResults) {
  EXPECT_EQ(opcode_name(Op::OpIAdd), "OpIAdd");
  EXPECT_TRUE(find_opcode(Op::OpIAdd)->has_type);
  EXPECT_TRUE(find_opcode(Op::OpLabel)->has_result);
  EXPECT_FALSE(find_opcode(Op::OpLabel)->has_type);
  EXPECT_FALSE(find_opcode(Op::OpStore)->has_result);
  EXPECT_EQ(find_opcode(static_cast<Op>(9)), nullptr);
  EXPECT_EQ(find_glsl_instruction(50)->name, "Fma");
}

TEST(SpirvModule, GivesBackItsWords) { EXPECT_EQ(Module::parse(sample_words())->serialize(), sample_words()); }

TEST(SpirvModule, TellsIdsFromLiterals) {
  const Module module = *Module::parse(sample_words());
  EXPECT_TRUE(module.understood());
  EXPECT_THAT(ids_in(module, Op::OpEntryPoint), ElementsAre(2, 12));
  EXPECT_THAT(ids_in(module, Op::OpExecutionMode), ElementsAre(2));
  EXPECT_THAT(ids_in(module, Op::OpConstant), ElementsAre());
  EXPECT_THAT(ids_in(module, Op::OpSpecConstantOp), ElementsAre(10));
  EXPECT_THAT(ids_in(module, Op::OpLoad), ElementsAre(12, 8));
  EXPECT_THAT(ids_in(module, Op::OpExtInst), ElementsAre(1, 15, 13));
  EXPECT_THAT(ids_in(module, Op::OpSwitch), ElementsAre(9, 18, 17, 18));
}

TEST(SpirvModule, EditsKeepOrderAndDefinitions) {
  Module module = *Module::parse(sample_words());
  const Handle minimum = module.definition(16).handle;
  const Id sum = *module.new_id();
  ASSERT_TRUE(module.insert_before(minimum, Op::OpIAdd, Words{5, sum, 8, 8}));
  ASSERT_TRUE(module.replace(minimum, Op::OpCopyObject, Words{5, 16, 15}));
  module.rewrite_id_operands(module.at(minimum), [&](Id) { return sum; });
  module.erase(module.definition(15).handle);

  EXPECT_EQ(module.definition(15).handle, no_instruction);
  EXPECT_EQ(module.definition(sum).opcode, Op::OpIAdd);
  EXPECT_THAT(*disassemble(module.serialize()),
              HasSubstr("%14 = OpLabel\n%19 = OpIAdd %5 %8 %8\n%16 = OpCopyObject %5 %19\nOpSelectionMerge"));
}

TEST(SpirvModule, RefusedEditsChangeNothing) {
  Module module = *Module::parse(sample_words());
  const Handle minimum = module.definition(16).handle;
  EXPECT_FALSE(module.replace(minimum, Op::OpIAdd, Words{5, 16, 8}));
  EXPECT_FALSE(module.insert_before(minimum, Op::OpIAdd, Words{5, 15, 8, 8}));
  EXPECT_EQ(module.serialize(), sample_words());
}

TEST(SpirvModule, KeepsWhatItDoesNotUnderstand) {
  for (const Words& words : {sample_followed_by(static_cast<Op>(0xfff0), {15, 1000}),
                             sample_followed_by(Op::OpDecorate, {15, 0x7ffffff0, 1000})}) {
    const Module module = *Module::parse(words);
    const Instruction last = module.at(module.previous(no_instruction));
    EXPECT_FALSE(last.understood);
    EXPECT_FALSE(module.understood());
    std::vector<Id> ids;
    module.for_each_possible_id_operand(last, [&](Id id) { ids.push_back(id); });
    EXPECT_THAT(ids, ElementsAre(15));
    EXPECT_EQ(module.serialize(), words);
  }
}

TEST(SpirvModule, NamesTheWordOfMalformedInput) {
  const std::string at_end = fmt::format("word {}: ", sample_words().size());
  EXPECT_THAT(parse_error(sample_followed_by(Op::OpStore, {12})), at_end + "OpStore has too few operands");
  EXPECT_THAT(parse_error(sample_followed_by(Op::OpName, {12, 0x41414141})), at_end + "OpName has too few operands");
  EXPECT_THAT(parse_error(sample_followed_by(Op::OpReturn, {1})), at_end + "OpReturn has too many operands");
  EXPECT_THAT(parse_error(sample_followed_by(Op::OpBranch, {19})), HasSubstr(at_end + "OpBranch names id 19"));
  EXPECT_THAT(parse_error(sample_followed_by(Op::OpLabel, {14})), HasSubstr(at_end + "OpLabel defines id 14"));
  EXPECT_THAT(parse_error(sample_followed_by(Op::OpFunctionEnd, {})), at_end + "OpFunctionEnd is outside a function");

  Words words = sample_followed_by(Op::OpBranch, {19});
  words[3] = 20;
  EXPECT_THAT(parse_error(words), at_end + "OpBranch uses id 19, which nothing defines");
  words[3] = 64'000'001;
  EXPECT_THAT(parse_error(words), HasSubstr("word 3: the id bound"));
  words[0] = 0;
  EXPECT_THAT(parse_error(words), HasSubstr("magic number"));
}

TEST(SpirvModule, RefusesAModuleCutAfterItsEntryPoint) {
  const Words words = sample_words();
  for (std::size_t size = 19; size < words.size(); ++size) {
    EXPECT_FALSE(Module::parse(std::span(words).first(size))) << size;
  }
  EXPECT_THAT(parse_error({}), HasSubstr("empty"));
}

TEST(SpirvModule, WhateverParsesSurvivesAPass) {
  const Words sample = sample_words();
  Random random{1};
  int parsed = 0;
  for (int round = 0; round < 20'000; ++round) {
    Words words = sample;
    const std::size_t at = random.next() % words.size();
    words[at] = (words[at] & 0xffff0000) | static_cast<std::uint32_t>(random.next() % (round % 2 == 0 ? 20 : 400));
    auto module = Module::parse(words);
    if (!module) continue;
    ++parsed;
    ASSERT_EQ(module->serialize(), words);
    eliminate_redundancy(*module, Fault::None);
    ASSERT_TRUE(Module::parse(module->serialize())) << round;
  }
  EXPECT_GT(parsed, 1000);
}

TEST(SpirvTools, ValidatesAndOptimizes) {
  Words words = *assemble(R"(
         OpCapability Shader
         OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %1 "main"
         OpExecutionMode %1 LocalSize 1 1 1
    %2 = OpTypeVoid
    %3 = OpTypeFunction %2
    %4 = OpTypeBool
    %5 = OpConstantTrue %4
    %1 = OpFunction %2 None %3
    %6 = OpLabel
    %7 = OpLogicalNot %4 %5
         OpReturn
         OpFunctionEnd)");
  EXPECT_EQ(*optimize(words, OptLevel::None), words);
  for (const OptLevel level : {OptLevel::Default, OptLevel::Full}) {
    const Words optimized = *optimize(words, level);
    EXPECT_TRUE(validate(optimized));
    EXPECT_LT(optimized.size(), words.size());
  }
  words[3] = 5'000'000;
  EXPECT_TRUE(validate(words));
  words.pop_back();
  EXPECT_THAT(validate(words).error().message, HasSubstr("OpFunctionEnd"));
  EXPECT_THAT(assemble("OpNop\nOpNonsense").error().message, HasSubstr("line 2"));
}

}  // namespace
}  // namespace lockstep::spirv
