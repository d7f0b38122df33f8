#include "lab/equiv/equiv.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "lab/equiv/input_file.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::equiv {
namespace {

using testing::HasSubstr;
using testing::Not;

// A fragment shader with the inputs %x and %y (floats) and %n and %m (push constants). Its body stores to %out or
// %word.
std::string fragment(std::string_view body, std::string_view modes = "") {
  return fmt::format(R"(
OpCapability Shader
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "canary" %in_x %in_y %out %word
OpExecutionMode %main OriginUpperLeft
{}
OpDecorate %in_x Location 0
OpDecorate %in_y Location 1
OpDecorate %out Location 0
OpDecorate %word Location 1
OpDecorate %mode SpecId 3
OpDecorate %Push Block
OpMemberDecorate %Push 0 Offset 0
OpMemberDecorate %Push 1 Offset 4
%void = OpTypeVoid
%bool = OpTypeBool
%float = OpTypeFloat 32
%uint = OpTypeInt 32 0
%action = OpTypeFunction %void
%Push = OpTypeStruct %uint %uint
%p_push = OpTypePointer PushConstant %Push
%p_uint = OpTypePointer PushConstant %uint
%p_in = OpTypePointer Input %float
%p_out = OpTypePointer Output %float
%p_word = OpTypePointer Output %uint
%u0 = OpConstant %uint 0
%u1 = OpConstant %uint 1
%u2 = OpConstant %uint 2
%u7 = OpConstant %uint 7
%odd = OpConstant %uint 0x9e3779b1
%key = OpConstant %uint 0x5eed1e55
%part = OpConstant %uint 0x123456
%f0 = OpConstant %float 0
%f2 = OpConstant %float 2
%f3 = OpConstant %float 3
%third = OpConstant %float 0.333333343
%far = OpConstant %float 12345.5
%mode = OpSpecConstant %uint 0
%undefined = OpUndef %float
%push = OpVariable %p_push PushConstant
%in_x = OpVariable %p_in Input
%in_y = OpVariable %p_in Input
%out = OpVariable %p_out Output
%word = OpVariable %p_word Output
%main = OpFunction %void None %action
%entry = OpLabel
%x = OpLoad %float %in_x
%y = OpLoad %float %in_y
%at_n = OpAccessChain %p_uint %push %u0
%at_m = OpAccessChain %p_uint %push %u1
%n = OpLoad %uint %at_n
%m = OpLoad %uint %at_m
{}
OpReturn
OpFunctionEnd
)",
                     modes, body);
}

// Two entry points, which write their invocation's index, or a constant, to a buffer.
std::string compute(std::string_view second_store, int width = 8) {
  return fmt::format(R"(
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %first "first" %index
OpEntryPoint GLCompute %second "second" %index
OpExecutionMode %first LocalSize 8 1 1
OpExecutionMode %second LocalSize {} 1 1
OpDecorate %index BuiltIn LocalInvocationIndex
OpDecorate %array ArrayStride 4
OpDecorate %Data Block
OpMemberDecorate %Data 0 Offset 0
OpDecorate %data DescriptorSet 0
OpDecorate %data Binding 5
%void = OpTypeVoid
%uint = OpTypeInt 32 0
%action = OpTypeFunction %void
%array = OpTypeRuntimeArray %uint
%Data = OpTypeStruct %array
%p_data = OpTypePointer StorageBuffer %Data
%p_uint = OpTypePointer StorageBuffer %uint
%p_in = OpTypePointer Input %uint
%u0 = OpConstant %uint 0
%data = OpVariable %p_data StorageBuffer
%index = OpVariable %p_in Input
%first = OpFunction %void None %action
%l1 = OpLabel
%j = OpLoad %uint %index
%slot = OpAccessChain %p_uint %data %u0 %j
OpStore %slot %j
OpReturn
OpFunctionEnd
%second = OpFunction %void None %action
%l2 = OpLabel
%i = OpLoad %uint %index
%own = OpAccessChain %p_uint %data %u0 %i
%shared = OpAccessChain %p_uint %data %u0 %u0
{}
OpReturn
OpFunctionEnd
)",
                     width, second_store);
}

Words words_of(const std::string& text) {
  Result<Words> words = spirv::assemble(text);
  EXPECT_TRUE(words) << words.error().message;
  return words ? *words : Words{};
}

// Every difference must show again from its file, and no summary may quote the modules.
Report compare_texts(const std::string& a, const std::string& b, std::string_view floats = "exact") {
  const Options options{.floats = *parse_float_tolerance(floats)};
  const Report report = compare_modules(words_of(a), words_of(b), options);
  EXPECT_THAT(report.summary, Not(testing::AnyOf(HasSubstr("canary"), HasSubstr("0x"), HasSubstr("\n"))));
  if (report.input_file) {
    const Result<Report> again = replay_input(words_of(a), words_of(b), *report.input_file, options);
    EXPECT_TRUE(again && again->verdict == report.verdict && again->detail == report.detail) << *report.input_file;
  }
  return report;
}

Report compare(const std::string& a, const std::string& b, std::string_view floats = "exact") {
  return compare_texts(fragment(a), fragment(b), floats);
}

MATCHER_P2(Says, verdict, words, "") {
  *result_listener << name_of(arg.verdict) << ": " << arg.summary << "\n" << arg.detail;
  return arg.verdict == verdict && (arg.summary + "\n" + arg.detail).find(words) != std::string::npos;
}

std::string out(const std::string& value) { return "%r = " + value + "\nOpStore %out %r\n"; }

// Runs `then` where %c holds.
std::string guarded(const std::string& condition, const std::string& then) {
  return "OpStore %out %x\n" + condition + "\nOpSelectionMerge %end None\nOpBranchConditional %c %then %end\n" +
         "%then = OpLabel\n" + then + "\n%end = OpLabel\n";
}

const std::string plain = "OpStore %out %x\n";

TEST(Equiv, NeedsNoRunForOtherIdsAndNames) {
  const Report report = compare_texts(fragment(plain), fragment(plain, "OpName %x \"x\""));
  EXPECT_THAT(report, Says(Verdict::Equivalent, "renumbered"));
  EXPECT_FALSE(report.is_by_testing);
}

TEST(Equiv, SaysThatItTestedAndHowMuch) {
  const Report report = compare(out("OpFAdd %float %x %x"), out("OpFMul %float %x %f2"));
  EXPECT_THAT(report, Says(Verdict::Equivalent, "by testing"));
  EXPECT_GT(report.inputs, 100U);
  EXPECT_EQ(report.coverage.differing_blocks_run, 2U);
  EXPECT_EQ(report.summary, compare(out("OpFAdd %float %x %x"), out("OpFMul %float %x %f2")).summary);
}

TEST(Equiv, FindsTheOneValueThatDiffers) {
  const auto only_where = [](const std::string& condition) {
    return compare(plain, condition + "\n" + out("OpSelect %float %c %y %x"));
  };
  for (const char* condition : {
           "%c = OpIEqual %bool %n %key",
           "%p = OpIMul %uint %n %odd\n%s = OpIAdd %uint %p %part\n%c = OpIEqual %bool %s %key",
           "%p = OpBitwiseXor %uint %n %odd\n%s = OpIMul %uint %p %u7\n%c = OpIEqual %bool %s %key",
           "%p = OpShiftRightLogical %uint %n %u7\n%c = OpIEqual %bool %p %part",
           "%p = OpBitReverse %uint %n\n%c = OpIEqual %bool %p %key",
           "%p = OpISub %uint %n %key\n%c = OpULessThan %bool %p %u1",
           "%p = OpFMul %float %x %f3\n%s = OpFAdd %float %p %f2\n%c = OpFOrdEqual %bool %s %far",
           "%p = OpBitcast %uint %x\n%s = OpIAdd %uint %p %part\n%c = OpIEqual %bool %s %key",
           ("%p = OpIAdd %uint %n %odd\n%s = OpIAdd %uint %m %part\n%d = OpIEqual %bool %p %key\n"
            "%e = OpIEqual %bool %s %key\n%c = OpLogicalAnd %bool %d %e"),
       }) {
    EXPECT_THAT(only_where(condition), Says(Verdict::Different, "output location 0")) << condition;
  }
}

TEST(Equiv, FindsABoundaryThatAnotherConditionOftenMasks) {
  const auto bounded_by = [](const std::string& comparison) {
    return "%p = OpIMul %uint %m %u7\n%s = OpIAdd %uint %p %part\n%d = " + comparison + " %bool %n %s\n" +
           "%low = OpBitwiseAnd %uint %m %u1\n%e = OpIEqual %bool %low %u1\n%c = OpLogicalAnd %bool %d %e\n" +
           out("OpSelect %float %c %y %x");
  };
  const Words a = words_of(fragment(bounded_by("OpULessThan")));
  const Words b = words_of(fragment(bounded_by("OpULessThanEqual")));
  for (std::uint64_t seed = 1; seed <= 8; ++seed) {
    EXPECT_THAT(compare_modules(a, b, {.seed = seed}), Says(Verdict::Different, "output differs")) << seed;
  }
}

TEST(Equiv, ReachesASwitchCaseAndOtherSpecializations) {
  const std::string to_case =
      "OpStore %out %x\n%s = OpIMul %uint %n %odd\nOpSelectionMerge %end None\nOpSwitch %s %end 77777777 %then\n"
      "%then = OpLabel\nOpKill\n%end = OpLabel\n";
  EXPECT_THAT(compare(plain, to_case), Says(Verdict::Different, "B: discards"));
  EXPECT_THAT(compare(plain, guarded("%c = OpIEqual %bool %mode %u2", "OpKill")),
              Says(Verdict::Different, "specialization constants"));
}

TEST(Equiv, FindsTheSignOfTheLeastZero) {
  // The same as FMin but for min(+0, -0).
  const std::string by_select = "%less = OpFOrdEqual %bool %x %y\n%least = OpExtInst %float %glsl FMin %x %y\n" +
                                out("OpSelect %float %less %x %least");
  const std::string least = out("OpExtInst %float %glsl FMin %x %y");
  EXPECT_THAT(compare(least, by_select), Says(Verdict::Different, "only in zero signs,"));
  EXPECT_THAT(compare(least, by_select, "zero"), Says(Verdict::Equivalent, "--float zero"));
  EXPECT_THAT(compare(least, out("OpExtInst %float %glsl FMin %y %x"), "nan"),
              Says(Verdict::Different, "two zeros is the second"));
}

TEST(Equiv, NamesSmallFloatDifferencesAndToleratesOnlyThose) {
  const std::string sum = out("OpFAdd %float %x %y");
  EXPECT_THAT(compare(sum, out("OpFAdd %float %y %x")), Says(Verdict::Different, "only in NaN payloads,"));
  EXPECT_THAT(compare(sum, out("OpFAdd %float %y %x"), "nan"), Says(Verdict::Equivalent, "by testing"));
  const std::string quotient = out("OpFDiv %float %x %f3");
  EXPECT_THAT(compare(quotient, out("OpFMul %float %x %third")), Says(Verdict::Different, "rounding (by up to 1 ulp)"));
  EXPECT_THAT(compare(quotient, out("OpFMul %float %x %third"), "ulp=1"), Says(Verdict::Equivalent, "by testing"));
  EXPECT_THAT(compare(sum, out("OpFSub %float %x %y"), "nan,zero,ulp=8"), Says(Verdict::Different, "output differs"));
}

TEST(Equiv, TakesIntegersForFloatsOnlyWhenAsked) {
  const auto as_word = [](const std::string& value) {
    return "%r = " + value + "\n%w = OpBitcast %uint %r\nOpStore %word %w\n";
  };
  const std::string a = as_word("OpFAdd %float %x %y");
  const std::string b = as_word("OpFAdd %float %y %x");
  EXPECT_THAT(compare(a, b, "nan"), Says(Verdict::Different, "--float nan,words"));
  EXPECT_THAT(compare(a, b, "nan,words"), Says(Verdict::Equivalent, "by testing"));
  EXPECT_THAT(compare("OpStore %word %u1", "OpStore %word %u2", "ulp=4,words"),
              Says(Verdict::Different, "B: 0x00000002"));
}

TEST(Equiv, IsUndecidedWhileDifferingCodeHasNotRun) {
  const std::string never = "%square = OpIMul %uint %n %n\n%c = OpIEqual %bool %square %u2";
  EXPECT_THAT(compare(guarded(never, "OpStore %out %y\nOpBranch %end"), guarded(never, "OpKill")),
              Says(Verdict::Undecided, "never ran"));
}

TEST(Equiv, UndefinedBehaviourProvesNothing) {
  const std::string undefined = out("OpFAdd %float %x %undefined");
  EXPECT_THAT(compare(undefined, out("OpFMul %float %y %undefined")), Says(Verdict::Undecided, "nothing was compared"));
  EXPECT_THAT(compare("OpStore %word %n\n" + undefined, "OpStore %word %n\n" + out("OpFAdd %float %y %undefined")),
              Says(Verdict::Undecided, "undefined in both"));
  EXPECT_THAT(compare(plain, undefined), Says(Verdict::Different, "only B has an undefined value"));
  EXPECT_THAT(compare(undefined, plain), Says(Verdict::Undecided, "only A has an undefined value"));
  EXPECT_THAT(compare_texts(compute("OpStore %own %i"), compute("OpStore %shared %i")),
              Says(Verdict::Different, "race"));
  EXPECT_THAT(compare_texts(compute("OpStore %shared %i"), compute("%k = OpNot %uint %i\nOpStore %shared %k")),
              Says(Verdict::Undecided, "both modules have undefined behaviour"));
}

TEST(Equiv, FindsALoopThatOnlyOneModuleNeverLeaves) {
  const std::string endless = plain + "%c = OpIEqual %bool %n %u1\nOpBranch %head\n%head = OpLabel\n" +
                              "OpLoopMerge %end %head None\nOpBranchConditional %c %head %end\n%end = OpLabel\n";
  EXPECT_THAT(compare(plain, endless), Says(Verdict::Different, "does not seem to end"));
}

TEST(Equiv, ComparesEveryEntryPointAndMissingWrites) {
  EXPECT_THAT(compare_texts(compute("OpStore %own %i"), compute("")), Says(Verdict::Different, "as it was before"));
  EXPECT_THAT(compare_texts(compute("OpStore %own %i"), compute("OpStore %own %u0\nOpStore %own %i")),
              Says(Verdict::Equivalent, "by testing"));
}

TEST(Equiv, NamesWhatRunningCannotShow) {
  EXPECT_THAT(compare_texts(fragment(plain), fragment(plain, "OpExecutionMode %main EarlyFragmentTests")),
              Says(Verdict::Undecided, "execution mode"));
  EXPECT_THAT(compare_texts(compute(""), compute("", 16)), Says(Verdict::Different, "workgroup sizes"));
  EXPECT_THAT(compare_texts(compute(""), fragment(plain)), Says(Verdict::Different, "entry points differ"));
  const auto geometry = [](std::string text) { return text.replace(text.find("Fragment"), 8, "Geometry"); };
  EXPECT_THAT(compare_texts(geometry(fragment(plain)), fragment(plain)), Says(Verdict::Different, "stages differ"));
  EXPECT_THAT(compare_texts(geometry(fragment(plain)), geometry(fragment("OpStore %out %y"))),
              Says(Verdict::Undecided, "geometry stage"));
  EXPECT_THAT(compare_modules(Words{1, 2, 3}, words_of(fragment(plain)), {}),
              Says(Verdict::Undecided, "A is malformed"));
}

TEST(EquivInput, KeepsItsFormat) {
  const std::string text =
      "lockstep-equiv-input 1\nentry-point a%20b\nsubgroup 64\nzeros second\nfuel 1000\nconstant 3 i64 0x100000000\n"
      "# space, set, binding or location, element or invocation, byte offset, type, bits\n"
      "buffer 1 2 3 16 f32 0x3fc00000  # 1.5\ninput 0 4 15 8 i32 0x00000007\n";
  const Result<StoredInput> input = parse_input_file(text);
  ASSERT_TRUE(input) << input.error().message;
  EXPECT_EQ(input->setting.entry_point, "a b");
  EXPECT_EQ(input->words.at(0).place, (machine::Place{machine::Space::Buffer, 1, 2, 3, 16}));
  EXPECT_EQ(to_text(*input), text);
  EXPECT_THAT(parse_input_file(text + "buffer 1 2\n").error().message, HasSubstr("line 10"));
  EXPECT_THAT(parse_input_file("lockstep-equiv-input 2\n").error().message, HasSubstr("format 2"));
  EXPECT_FALSE(parse_input_file(""));
}

TEST(EquivInput, RefusesBadTolerances) {
  for (const char* text : {"", "nan,", "ulp=", "ulp=-1", "ulp=1x", "loose"})
    EXPECT_FALSE(parse_float_tolerance(text)) << text;
}

}  // namespace
}  // namespace lockstep::equiv
