#include "oracles/checks/hosts_agree.hpp"

#include <functional>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "oracles/case/any_case.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep {
namespace {

using testing::HasSubstr;
using Kind = Verdict::Kind;

// Counts up to the first word, and stores `result` in the second.
Words counting_module(std::string_view result = "OpIAdd %uint %next %next") {
  return *spirv::assemble(fmt::format(R"(
    OpCapability Shader
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %block Block OpMemberDecorate %block 0 Offset 0 OpMemberDecorate %block 1 Offset 4
    OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 0
    %void = OpTypeVoid %function = OpTypeFunction %void %bool = OpTypeBool %uint = OpTypeInt 32 0
    %block = OpTypeStruct %uint %uint
    %block_pointer = OpTypePointer StorageBuffer %block %pointer = OpTypePointer StorageBuffer %uint
    %buffer = OpVariable %block_pointer StorageBuffer
    %zero = OpConstant %uint 0 %one = OpConstant %uint 1
    %main = OpFunction %void None %function
    %entry = OpLabel
    %in = OpAccessChain %pointer %buffer %zero %out = OpAccessChain %pointer %buffer %one
    %limit = OpLoad %uint %in
    OpBranch %loop
    %loop = OpLabel
    %count = OpPhi %uint %zero %entry %next %loop
    %next = OpIAdd %uint %count %one
    %again = OpULessThan %bool %next %limit
    OpLoopMerge %after %loop None
    OpBranchConditional %again %loop %after
    %after = OpLabel
    %result = {}
    OpStore %out %result
    OpReturn
    OpFunctionEnd)",
                                      result));
}

ModuleCase counting_case(std::uint32_t turns, const Words& module = counting_module()) {
  return {.module = module,
          .interface = {.bindings = {{.size = 8}}},
          .buffer_sizes = {8},
          .inputs = {{{.words = {turns}}}}};
}

// A machine whose results pass through `spoil`.
class SpoiltHost : public Host {
 public:
  explicit SpoiltHost(
      std::function<void(RunResult&)> spoil = [](RunResult&) {}, std::optional<std::uint64_t> cap = {})
      : spoil_(std::move(spoil)), cap_(cap) {}

  [[nodiscard]] std::string name() const override { return "spoilt"; }
  [[nodiscard]] Target target() const override { return {}; }
  [[nodiscard]] std::optional<std::uint64_t> loop_cap() const override { return cap_; }
  RunResult run(std::span<const std::uint32_t> module, const spirv::Interface& interface,
                std::vector<spirv::Buffers> inputs) override {
    RunResult result = (*machine::open_machine({}))->run(module, interface, std::move(inputs));
    spoil_(result);
    return result;
  }

 private:
  std::function<void(RunResult&)> spoil_;
  std::optional<std::uint64_t> cap_;
};

void flip_a_bit(RunResult& result) { result.outputs[0][0][5] ^= 1; }

Verdict against(SpoiltHost driver, const ModuleCase& test) {
  SpoiltHost machine;
  return check_hosts_agree(test, machine, driver);
}

TEST(HostsAgree, OneWrongBitIsAMismatch) {
  EXPECT_TRUE(against(SpoiltHost{}, counting_case(3)).agrees());
  const Verdict verdict = against(SpoiltHost{flip_a_bit}, counting_case(3));
  EXPECT_EQ(verdict.signature, "hosts-differ");
  EXPECT_THAT(verdict.explanation, HasSubstr("buffer 0 + 0x4\nmachine   0x00000006\ndriver    0x00000106"));
}

TEST(HostsAgree, ADifferenceIsExcusedOnlyNearTheLoopCap) {
  EXPECT_EQ(against(SpoiltHost{flip_a_bit, 100}, counting_case(10)).kind, Kind::Mismatch);
  EXPECT_EQ(against(SpoiltHost{flip_a_bit, 100}, counting_case(101)).kind, Kind::Inconclusive);
}

TEST(HostsAgree, NobodyIsBlamedWithoutTwoDefinedResults) {
  const SpoiltHost crashing{[](RunResult& result) { result = {RunStatus::HostFailed, "crashed"}; }};
  EXPECT_EQ(against(crashing, counting_case(3)).kind, Kind::Inconclusive);
  const Verdict undefined = against(SpoiltHost{flip_a_bit}, counting_case(3, counting_module("OpUndef %uint")));
  EXPECT_EQ(undefined.kind, Kind::Inconclusive);
  EXPECT_THAT(undefined.explanation, HasSubstr("OpStore"));
  EXPECT_EQ(against(SpoiltHost{}, counting_case(3, counting_module("OpIAdd %bool %one %one"))).kind, Kind::Unsupported);
  EXPECT_EQ(against(SpoiltHost{}, counting_case(3, counting_module("OpISub %uint %one %one"))).kind,
            Kind::Inconclusive);
}

TEST(SameResults, TellsEquivalentFromDifferentAndUndefined) {
  const ModuleCase test = counting_case(3);
  const auto compare = [&](std::string_view result, SpoiltHost host = SpoiltHost{}) {
    return check_same_results(test.module, counting_module(result), test.interface, initial_buffers(test), host);
  };
  EXPECT_TRUE(compare("OpShiftLeftLogical %uint %next %one").agrees());
  EXPECT_EQ(compare("OpIMul %uint %next %next").signature, "modules-differ");
  EXPECT_EQ(compare("OpUndef %uint").signature, "undefined-behaviour");
  EXPECT_EQ(compare("OpIAdd %bool %one %one").signature, "invalid-module");
  EXPECT_EQ(compare("OpIMul %uint %next %next", SpoiltHost{flip_a_bit, 100}).kind, Kind::Inconclusive);
}

TEST(MachineOptions, FollowTheMeasuredProfile) {
  const auto name = [](const gpu::DeviceProfile& profile) { return machine_options_for(profile)->profile.name; };
  EXPECT_EQ(name({.keeps_denormals32 = true, .keeps_nan_payload = true}), "lavapipe22");
  EXPECT_EQ(name({.fuses_fma32 = true, .keeps_nan_payload = true}), "lavapipe26");
  EXPECT_EQ(name({.fuses_fma32 = true, .contracts = true}), "nvidia");
  EXPECT_EQ(machine_options_for({.subgroup_size = 16})->subgroup_size, 16);
}

ModuleCase case_with_every_field() {
  const spirv::ImageShape image{.format = 33, .dimension = 0, .arrayed = true, .extent = {2, 3, 1}};
  return {.name = "full",
          .description = "two\nlines\n",
          .module = counting_module(),
          .interface = {.bindings = {{1, 2, 3, spirv::BindingKind::UniformBuffer, 0, 16, 8},
                                     {0, 4, 0, spirv::BindingKind::StorageImage, 1, 0, 24, image}},
                        .push_constants = to_bytes(Words{1, 2, 3}),
                        .spec_constants = {{7, ~0ULL, 8}},
                        .addresses = {{.holder_offset = 4, .buffer = 1, .offset = 8}, {0, 24, 1, 0}},
                        .robust_buffers = true,
                        .groups = {2, 3, 4},
                        .subgroup_size = 8},
          .buffer_sizes = {32, 26},
          .inputs = {{{.words = {9}, .seed = 5}, {.fill = 7}}, {{}, {}}},
          .finding = FindingNote{"hosts-agree", "hosts-differ"}};
}

TEST(ModuleCase, SurvivesItsFile) {
  ModuleCase test = case_with_every_field();
  for (const char* form : {"assembly =", "[module]\nwords ="}) {
    test.module[2] = 0x8000b;
    test.module[3] += 9;
    const std::string text = to_toml(test);
    EXPECT_THAT(text, HasSubstr(form));
    const Result<AnyCase> parsed = parse_case(text);
    ASSERT_TRUE(parsed) << parsed.error().message;
    const auto& again = std::get<ModuleCase>(*parsed);
    EXPECT_EQ(again.module, test.module);
    EXPECT_EQ(again.interface, test.interface);
    EXPECT_EQ(initial_buffers(again), initial_buffers(test));
    EXPECT_EQ(to_toml(again), text);
    test.module.push_back(0x1ffff);  // an unknown opcode
  }
}

TEST(ModuleCase, MistakesAreNamed) {
  const auto error_after = [](const std::string& from, const std::string& to) {
    std::string text = to_toml(case_with_every_field());
    const Result<AnyCase> parsed = parse_case(text.replace(text.find(from), from.size(), to));
    return parsed ? "accepted" : parsed.error().message;
  };
  EXPECT_THAT(error_after("\"module\"", "\"poem\""), HasSubstr("line 2: `kind` must be one of"));
  EXPECT_THAT(error_after("buffer = 1", "buffer = 2"), HasSubstr("`binding.buffer` is 2"));
  EXPECT_THAT(error_after("offset = 16", "offset = 28"), HasSubstr("`binding.size` must be a number from 0 to 4"));
  EXPECT_THAT(error_after("holder_offset = 4", "holder_offset = 8"), HasSubstr("no room for an address"));
  EXPECT_THAT(error_after("size = 32", "size = 1000000000"), HasSubstr("limit of 1 GiB"));
  EXPECT_THAT(error_after("OpReturn", "OpRetrun"), HasSubstr("OpRetrun"));
  EXPECT_THAT(error_after("[module]", "[modul]"), HasSubstr("without a [module] table"));
}

}  // namespace
}  // namespace lockstep
