// Each kind of report has a module that must raise it, and a twin that differs in one place and must not.
#include <cstdint>
#include <string>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "oracles/machine/machine.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::machine {
namespace {

using testing::ContainsRegex;
using testing::StartsWith;

// A workgroup has 64 invocations in two subgroups. %odd_one is true in lane 5 alone, and %mine is the invocation's own
// word of a 128-word buffer.
const std::string preamble = R"(
OpCapability Shader
OpCapability GroupNonUniformShuffle
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %index_input %global_input
OpExecutionMode %main LocalSize 64 1 1
OpDecorate %index_input BuiltIn LocalInvocationIndex
OpDecorate %global_input BuiltIn GlobalInvocationId
OpDecorate %words ArrayStride 4
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %buffer DescriptorSet 0
OpDecorate %buffer Binding 0
%void = OpTypeVoid
%entry_type = OpTypeFunction %void
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%float = OpTypeFloat 32
%uint3 = OpTypeVector %uint 3
%u0 = OpConstant %uint 0
%u1 = OpConstant %uint 1
%u2 = OpConstant %uint 2
%u3 = OpConstant %uint 3
%u4 = OpConstant %uint 4
%u5 = OpConstant %uint 5
%u31 = OpConstant %uint 31
%u32 = OpConstant %uint 32
%u63 = OpConstant %uint 63
%u64 = OpConstant %uint 64
%u127 = OpConstant %uint 127
%u128 = OpConstant %uint 128
%least = OpConstant %uint 0x80000000
%minus1 = OpConstant %uint 0xffffffff
%workgroup_order = OpConstant %uint 0x108
%buffer_order = OpConstant %uint 0x48
%f0 = OpConstant %float 0
%f1 = OpConstant %float 1
%f2 = OpConstant %float 2
%f_minus1 = OpConstant %float -1
%f_below_2p31 = OpConstant %float 2147483520
%f_2p31 = OpConstant %float 2147483648
%nan = OpConstant %float 0x1.8p+128
%undef = OpUndef %uint
%words = OpTypeRuntimeArray %uint
%block = OpTypeStruct %words
%array64 = OpTypeArray %uint %u64
%array4 = OpTypeArray %uint %u4
%block_ptr = OpTypePointer StorageBuffer %block
%buffer_ptr = OpTypePointer StorageBuffer %uint
%shared_array_ptr = OpTypePointer Workgroup %array64
%shared_ptr = OpTypePointer Workgroup %uint
%local_array_ptr = OpTypePointer Function %array4
%local_ptr = OpTypePointer Function %uint
%input_ptr = OpTypePointer Input %uint
%input3_ptr = OpTypePointer Input %uint3
%buffer = OpVariable %block_ptr StorageBuffer
%shared = OpVariable %shared_array_ptr Workgroup
%index_input = OpVariable %input_ptr Input
%global_input = OpVariable %input3_ptr Input
%main = OpFunction %void None %entry_type
%entry = OpLabel
%local = OpVariable %local_ptr Function
%locals = OpVariable %local_array_ptr Function
%id = OpLoad %uint %index_input
%global3 = OpLoad %uint3 %global_input
%global = OpCompositeExtract %uint %global3 0
%odd_one = OpIEqual %bool %id %u5
%mine = OpAccessChain %buffer_ptr %buffer %u0 %global
%my_shared = OpAccessChain %shared_ptr %shared %id
)";

// The body has a $ where the twins differ.
struct Twins {
  std::string name;
  std::string body;
  std::string faulty;
  std::string sound;
  std::string report;  // a regular expression for the instruction
  std::uint32_t groups = 1;
  bool robust = false;
};

RunResult run(const Twins& twins, const std::string& filling) {
  std::string body = twins.body;
  body.replace(body.find('$'), 1, filling);
  const auto module = spirv::assemble(preamble + body + "\nOpReturn\nOpFunctionEnd\n");
  const Status valid = module ? spirv::validate(*module) : module.error();
  if (!valid) return {RunStatus::HostFailed, "the test's module is invalid: " + valid.error().message};
  spirv::Interface interface;
  interface.bindings = {{.size = 512}};
  interface.groups[0] = twins.groups;
  interface.robust_buffers = twins.robust;
  // The buffer goes on past the binding, so that only the binding's end can be the limit.
  const auto host = open_machine({.subgroup_size = 32, .fuel = 1'000'000});
  return (*host)->run(*module, interface, {{Bytes(1024, 0x11)}});
}

void expect_reports(const std::string& kind, const std::string& lane, const std::vector<Twins>& list) {
  for (const Twins& twins : list) {
    SCOPED_TRACE(twins.name);
    const RunResult faulty = run(twins, twins.faulty);
    EXPECT_EQ(faulty.status, RunStatus::Undefined) << faulty.reason;
    EXPECT_THAT(faulty.reason, testing::AllOf(StartsWith(kind), ContainsRegex(twins.report),
                                              ContainsRegex("(lane|invocation) " + lane)));
    const RunResult sound = run(twins, twins.sound);
    EXPECT_EQ(sound.status, RunStatus::Finished) << sound.reason;
  }
}

const std::string lane_five = "5([^0-9]|$)";
const std::string any_lane = "[0-9]";

// %x is the twins' value in lane 5, and 1 in the others.
const std::string odd_integer = "%x = OpSelect %uint %odd_one $ %u1\n";
const std::string odd_float = "%x = OpSelect %float %odd_one $ %f1\n";
const std::string store = "\nOpStore %mine %r";

std::string stored_integer(const std::string& instruction) { return odd_integer + "%r = " + instruction + store; }
std::string stored_float(const std::string& operands) {
  return odd_float + "%f = OpExtInst %float %glsl " + operands + "\n%r = OpBitcast %uint %f" + store;
}
std::string only_if(const std::string& condition, const std::string& body) {
  return "OpSelectionMerge %merge None\nOpBranchConditional " + condition + " %then %merge\n%then = OpLabel\n" + body +
         "\nOpBranch %merge\n%merge = OpLabel\n";
}

TEST(Reports, UndefinedArithmetic) {
  expect_reports(
      "undefined-value:", lane_five,
      {
          {"shift left", stored_integer("OpShiftLeftLogical %uint %id %x"), "%u32", "%u31", "OpStore"},
          {"shift right", stored_integer("OpShiftRightArithmetic %uint %id %x"), "%u32", "%u31", "OpStore"},
          {"extract", stored_integer("OpBitFieldUExtract %uint %id %u31 %x"), "%u2", "%u0", "OpStore"},
          {"insert", stored_integer("OpBitFieldInsert %uint %id %id %x %u1"), "%u32", "%u31", "OpStore"},
          {"divide", stored_integer("OpUDiv %uint %id %x"), "%u0", "%u2", "OpStore"},
          {"modulo", stored_integer("OpUMod %uint %id %x"), "%u0", "%u2", "OpStore"},
          {"overflow", stored_integer("OpSDiv %uint %least %x"), "%minus1", "%least", "OpStore"},
          {"too large", odd_float + "%r = OpConvertFToS %uint %x" + store, "%f_2p31", "%f_below_2p31", "OpStore"},
          {"negative", odd_float + "%r = OpConvertFToU %uint %x" + store, "%f_minus1", "%f_2p31", "OpStore"},
          {"NaN to integer", odd_float + "%r = OpConvertFToU %uint %x" + store, "%nan", "%f0", "OpStore"},
          {"FMin", stored_float("FMin %x %f2"), "%nan", "%f0", "OpStore"},
          {"FMax", stored_float("FMax %f2 %x"), "%nan", "%f0", "OpStore"},
          {"FClamp", stored_float("FClamp %x %f0 %f1"), "%nan", "%f2", "OpStore"},
          {"crossed clamp", stored_float("NClamp %f0 %x %f1"), "%f2", "%nan", "OpStore"},
          {"Sqrt", stored_float("Sqrt %x"), "%f_minus1", "%f0", "OpStore"},
      });
}

TEST(Reports, UndefinedMemoryAndLanes) {
  const std::string unless_x = "%set = OpINotEqual %bool %id $\n";
  expect_reports("undefined-value:", lane_five,
                 {
                     {"OpUndef", stored_integer("OpIAdd %uint %x %u1"), "%undef", "%u0", "OpStore"},
                     {"function variable",
                      unless_x + only_if("%set", "OpStore %local %id") + "%r = OpLoad %uint %local" + store, "%u5",
                      "%u64", "OpStore"},
                     {"function array", odd_integer + R"(%one = OpAccessChain %local_ptr %locals %u1
           OpStore %one %id
           %p = OpAccessChain %local_ptr %locals %x
           %r = OpLoad %uint %p)" + store,
                      "%u2", "%u1", "OpStore"},
                     {"workgroup memory",
                      unless_x + only_if("%set", "OpStore %my_shared %id") + "%r = OpLoad %uint %my_shared" + store,
                      "%u5", "%u64", "OpStore"},
                     {"inactive lane",
                      odd_integer + "%active = OpINotEqual %bool %id %u3\n" +
                          only_if("%active", "%r = OpGroupNonUniformShuffle %uint %u3 %id %x" + store),
                      "%u3", "%u4", "OpStore"},
                     {"lane beyond the subgroup", stored_integer("OpGroupNonUniformShuffle %uint %u3 %id %x"), "%u32",
                      "%u31", "OpStore"},
                 });
}

TEST(Reports, WhereUndefinedValuesMatter) {
  expect_reports(
      "undefined-value:", lane_five,
      {
          {"branch", odd_integer + "%c = OpIEqual %bool %x %u1\n" + only_if("%c", ""), "%undef", "%u0",
           "OpBranchConditional"},
          {"switch", odd_integer + R"(OpSelectionMerge %merge None
           OpSwitch %x %merge 1 %case
           %case = OpLabel
           OpBranch %merge
           %merge = OpLabel)",
           "%undef", "%u0", "OpSwitch"},
          {"address", odd_integer + "%p = OpAccessChain %buffer_ptr %buffer %u0 %x\n%r = OpLoad %uint %p", "%undef",
           "%u0", "OpLoad|OpAccessChain"},
          {"atomic", odd_integer + "%r = OpAtomicIAdd %uint %mine %u1 %u0 %x", "%undef", "%u0", "OpAtomicIAdd"},
          {"discarded by a select",
           odd_integer + R"(%big = OpIMul %uint %x %u31
           %shifted = OpShiftLeftLogical %uint %id %big
           %keep = OpINotEqual %bool %x %u2
           %r = OpSelect %uint %keep %shifted %u0)" +
               store,
           "%u3", "%u2", "OpStore"},
          {"discarded by an and",
           R"(%x = OpSelect %uint %odd_one %undef %u1
           %a = OpIEqual %bool %x %u1
           %b = OpINotEqual %bool %id $
           %c = OpLogicalAnd %bool %a %b
           %r = OpSelect %uint %c %u2 %u3)" +
               store,
           "%u4", "%u5", "OpStore"},
          {"discarded by an or",
           R"(%x = OpSelect %uint %odd_one %undef %u1
           %a = OpIEqual %bool %x %u1
           %b = OpIEqual %bool %id $
           %c = OpLogicalOr %bool %b %a
           %r = OpSelect %uint %c %u2 %u3)" +
               store,
           "%u4", "%u5", "OpStore"},
          {"condition of a select", odd_integer + "%c = OpIEqual %bool %x %u1\n%r = OpSelect %uint %c %u2 %u3" + store,
           "%undef", "%u0", "OpStore"},
          {"discarded by a branch",
           "%x = OpSelect %uint %odd_one %undef %u1\n%c = OpINotEqual %bool %id $\n" +
               only_if("%c", "OpStore %mine %x"),
           "%u4", "%u5", "OpStore"},
          {"through a phi",
           "%c = OpINotEqual %bool %id $\n" + only_if("%c", "") + "%r = OpPhi %uint %id %then %undef %entry" + store,
           "%u5", "%u64", "OpStore"},
      });
}

const std::string odd_address = "%x = OpSelect %uint %odd_one $ %id\n";
const std::string in_buffer = odd_address + "%p = OpAccessChain %buffer_ptr %buffer %u0 %x\n";

TEST(Reports, OutOfBounds) {
  const std::string in_shared = odd_address + "%p = OpAccessChain %shared_ptr %shared %x\n";
  const std::string in_locals = odd_integer + "%p = OpAccessChain %local_ptr %locals %x\n";
  const std::string load = "%r = OpLoad %uint %p";
  expect_reports(
      "out-of-bounds:", lane_five,
      {
          {"buffer load", in_buffer + load, "%u128", "%u127", "OpLoad"},
          {"buffer store", in_buffer + "OpStore %p %id", "%u128", "%u127", "OpStore"},
          {"buffer atomic", in_buffer + "%r = OpAtomicIAdd %uint %p %u1 %u0 %u1", "%u128", "%u127", "OpAtomicIAdd"},
          {"offset that wraps to zero", in_buffer + load, "%least", "%u0", "OpLoad|OpAccessChain"},
          {"negative index", in_buffer + load, "%minus1", "%u0", "OpLoad|OpAccessChain"},
      });
  // Robust access covers buffers alone.
  for (const bool robust : {false, true}) {
    expect_reports(
        "out-of-bounds:", lane_five,
        {
            {"workgroup load", in_shared + load, "%u64", "%u63", "OpLoad|OpAccessChain", 1, robust},
            {"workgroup store", in_shared + "OpStore %p %id", "%u64", "%u5", "OpStore|OpAccessChain", 1, robust},
            {"function load", in_locals + load, "%u4", "%u3", "OpLoad|OpAccessChain", 1, robust},
            {"function store", in_locals + "OpStore %p %id", "%u4", "%u3", "OpStore|OpAccessChain", 1, robust},
        });
  }
}

TEST(Reports, RobustBuffersLoadZeroAndDropStores) {
  const Twins twins{.body = in_buffer + "%r = OpLoad %uint %p\nOpStore %p %id" + store, .robust = true};
  const RunResult result = run(twins, "%u128");
  ASSERT_EQ(result.status, RunStatus::Finished) << result.reason;
  Bytes expected(1024, 0x11);
  for (std::size_t byte = 20; byte < 24; ++byte) expected[byte] = 0;
  EXPECT_EQ(result.outputs.at(0).at(0), expected);
}

TEST(Reports, Races) {
  const std::string barrier = "OpControlBarrier %u2 %u2 %workgroup_order";
  const std::string buffer_barrier = "OpControlBarrier %u2 %u2 %buffer_order";
  const std::string shared_of = "%theirs = OpAccessChain %shared_ptr %shared %other\n";
  const std::string across = "%other = OpBitwiseXor %uint %id %u32\n";
  const std::string shared_across = across + shared_of;
  const std::string shared_beside = "%other = OpBitwiseXor %uint %id %u1\n" + shared_of;
  const std::string buffer_across = across + "%theirs = OpAccessChain %buffer_ptr %buffer %u0 %other\n";
  const std::string first_word = "%first = OpAccessChain %buffer_ptr %buffer %u0 %u0\n";
  const std::string load = "%r = OpLoad %uint %theirs";
  const std::string access = "OpLoad|OpStore";
  expect_reports(
      "race:", any_lane,
      {
          {"workgroup, write then read", shared_across + "OpStore %my_shared %id\n$\n" + load, "", barrier, access},
          {"workgroup, read then write", shared_across + load + "\n$\nOpStore %my_shared %id", "", barrier, access},
          {"workgroup, two writes", shared_across + "OpStore %my_shared %id\n$\nOpStore %theirs %id", "", barrier,
           "OpStore"},
          {"within a subgroup", shared_beside + "OpStore %my_shared %id\n$\n" + load, "",
           "OpControlBarrier %u3 %u3 %workgroup_order", access},
          {"a subgroup's barrier across subgroups",
           shared_across + "OpStore %my_shared %id\nOpControlBarrier $ %workgroup_order\n" + load, "%u3 %u3", "%u2 %u2",
           access},
          {"a memory barrier alone", shared_across + "OpStore %my_shared %id\n$\n" + load,
           "OpMemoryBarrier %u2 %workgroup_order", barrier, access},
          {"two lanes of one store", odd_address + "%p = OpAccessChain %shared_ptr %shared %x\nOpStore %p %id", "%u4",
           "%u5", "OpStore"},
          {"buffer, write then read", buffer_across + "OpStore %mine %id\n$\n" + load, "", buffer_barrier, access},
          {"buffer, read then write", buffer_across + load + "\n$\nOpStore %mine %id", "", buffer_barrier, access},
          {"buffer, two writes", buffer_across + "OpStore %mine %id\n$\nOpStore %theirs %id", "", buffer_barrier,
           "OpStore"},
          {"a barrier for other memory", buffer_across + "OpStore %mine %id\n$\n" + load, barrier, buffer_barrier,
           access},
          {"a load beside atomics", first_word + "%a = OpAtomicIAdd %uint %first %u1 %u0 %u1\n%r = $",
           "OpLoad %uint %first", "OpAtomicLoad %uint %first %u1 %u0", "OpLoad|OpAtomicIAdd"},
          {"workgroups, two writes", "%p = OpAccessChain %buffer_ptr %buffer %u0 $\nOpStore %p %global", "%id",
           "%global", "OpStore", 2},
          {"workgroups, read and write",
           "%other = OpBitwiseXor %uint %global $\n%theirs = OpAccessChain %buffer_ptr %buffer %u0 %other\nOpStore "
           "%mine %id\n" +
               buffer_barrier + "\n" + load,
           "%u64", "%u32", access, 2},
      });
}

// A loop whose body runs %trips times.
std::string repeated(const std::string& body) {
  return R"(OpBranch %head
      %head = OpLabel
      %i = OpPhi %uint %u0 %entry %next %body
      %more = OpULessThan %bool %i %trips
      OpLoopMerge %exit %body None
      OpBranchConditional %more %body %exit
      %body = OpLabel
      )" +
         body + R"(
      %next = OpIAdd %uint %i %u1
      OpBranch %head
      %exit = OpLabel)";
}

TEST(Reports, DivergentBarriers) {
  const std::string barrier = "OpControlBarrier %u2 %u2 %workgroup_order";
  const std::string below = "%c = OpULessThan %bool %id $\n";
  const std::string early_return = R"(OpSelectionMerge %merge None
      OpBranchConditional %c %merge %leave
      %leave = OpLabel
      OpReturn
      %merge = OpLabel
      )";
  const std::string first_subgroup = "%c = OpULessThan %bool %id %u32\n";
  expect_reports("divergent-barrier:", any_lane,
                 {
                     {"one lane misses it", below + only_if("%c", barrier), "%u63", "%u64", "OpControlBarrier"},
                     {"one subgroup misses it", below + only_if("%c", barrier), "%u32", "%u0", "OpControlBarrier"},
                     {"after a return", below + early_return + barrier, "%u32", "%u64", "OpControlBarrier"},
                     {"unequal trip counts", first_subgroup + "%trips = OpSelect %uint %c %u2 $\n" + repeated(barrier),
                      "%u3", "%u2", "OpControlBarrier"},
                     {"its scope decides", first_subgroup + only_if("%c", "OpControlBarrier $ %workgroup_order"),
                      "%u2 %u2", "%u3 %u3", "OpControlBarrier"},
                 });
}

TEST(Reports, FuelBoundsARun) {
  const Twins twins{.body = "%trips = OpSelect %uint %odd_one $ %u1\n" + repeated("")};
  EXPECT_EQ(run(twins, "%minus1").status, RunStatus::TimedOut);
  EXPECT_EQ(run(twins, "%u128").status, RunStatus::Finished);
}

}  // namespace
}  // namespace lockstep::machine
