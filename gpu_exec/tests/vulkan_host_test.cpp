#include "gpu_exec/vulkan_host.hpp"

#include <csignal>
#include <cstdlib>

#include <gmock/gmock.h>
#include <sys/wait.h>
#include <unistd.h>

#include "gpu_exec/device_choice.hpp"
#include "gpu_exec/process/child.hpp"
#include "gpu_exec/profile.hpp"
#include "recompiler/spirv/tools.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::gpu {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Parts {
  std::string capabilities;
  std::string addressing = "Logical";
  std::string modes = "OpExecutionMode %main LocalSize 1 1 1";
  std::string decorations;
  std::string declarations;
  std::string body = "%sum = OpIAdd %uint %word %one OpStore %first %sum";
};

// By default, a module that adds one to the first word of its buffer.
Words module_of(const Parts& parts = {}) {
  const Result<Words> module = spirv::assemble("OpCapability Shader " + parts.capabilities + " OpMemoryModel " +
                                               parts.addressing + R"( GLSL450
    OpEntryPoint GLCompute %main "main" )" + parts.modes +
                                               R"(
    OpDecorate %array ArrayStride 4
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0
    OpDecorate %buffer Binding 0 )" + parts.decorations +
                                               R"(
    %void = OpTypeVoid
    %function = OpTypeFunction %void
    %bool = OpTypeBool
    %uint = OpTypeInt 32 0
    %zero = OpConstant %uint 0
    %one = OpConstant %uint 1
    %array = OpTypeRuntimeArray %uint
    %block = OpTypeStruct %array
    %block_pointer = OpTypePointer StorageBuffer %block
    %pointer = OpTypePointer StorageBuffer %uint
    %buffer = OpVariable %block_pointer StorageBuffer )" +
                                               parts.declarations + R"(
    %main = OpFunction %void None %function
    %entry = OpLabel
    %first = OpAccessChain %pointer %buffer %zero %zero
    %word = OpLoad %uint %first )" + parts.body +
                                               " OpReturn OpFunctionEnd");
  EXPECT_TRUE(module) << module.error().message;
  return *module;
}

spirv::Interface one_word() { return {.bindings = {{.size = 4}}}; }
spirv::Buffers holding(std::uint32_t word) { return {to_bytes(Words{word})}; }

std::unique_ptr<VulkanHost> open_host(const VulkanOptions& options = {}) {
  auto host = open_vulkan(options);
  EXPECT_TRUE(host) << host.error().message;
  return std::move(*host);
}

bool increments(Host& host) {
  const RunResult result = host.run(module_of(), one_word(), {holding(41)});
  return result.status == RunStatus::Finished && result.outputs == std::vector<spirv::Buffers>{holding(42)};
}

// Some drivers cap loops, so this takes its time in the number of workgroups.
RunResult run_for_ever(Host& host) {
  spirv::Interface interface = one_word();
  interface.groups = {65535, 65535, 1};
  const Words module = module_of({.body = R"(
    OpBranch %loop
    %loop = OpLabel
    %old = OpAtomicIAdd %uint %first %one %zero %zero
    %again = OpIEqual %bool %old %zero
    OpLoopMerge %end %loop None
    OpBranchConditional %again %loop %end
    %end = OpLabel)"});
  return host.run(module, interface, {holding(0)});
}

pid_t only_child() { return std::stoi(*read_text_file(fmt::format("/proc/self/task/{}/children", getpid()))); }

class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    setenv(name, value, 1);
  }
  ~ScopedVariable() { old_ ? setenv(name_, old_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> old_;
};

void expect_failure(const RunResult& result, RunStatus status, const std::string& reason) {
  EXPECT_EQ(result.status, status) << result.reason;
  EXPECT_THAT(result.reason, HasSubstr(reason));
  EXPECT_TRUE(result.outputs.empty());
}

void expect_open_error(const VulkanOptions& options, ErrorKind kind, const std::string& message) {
  const auto host = open_vulkan(options);
  ASSERT_FALSE(host);
  EXPECT_EQ(host.error().kind, kind);
  EXPECT_THAT(host.error().message, HasSubstr(message));
}

// Adds the buffer's word to the texel at (1, 1) of an R32ui image. With layers, that is texel 1 of layer 1.
Words image_module(bool layered) {
  return module_of(
      {.capabilities = "OpCapability Image1D",
       .decorations = "OpDecorate %image DescriptorSet 0 OpDecorate %image Binding 1",
       .declarations = std::string("%image_type = OpTypeImage %uint ") + (layered ? "1D 0 1" : "2D 0 0") + R"( 0 2 R32ui
    %image_pointer = OpTypePointer UniformConstant %image_type
    %image = OpVariable %image_pointer UniformConstant
    %pair = OpTypeVector %uint 2
    %quad = OpTypeVector %uint 4
    %place = OpConstantComposite %pair %one %one)",
       .body = R"(
    %loaded = OpLoad %image_type %image
    %texel = OpImageRead %quad %loaded %place
    %words = OpCompositeConstruct %quad %word %word %word %word
    %sum = OpIAdd %quad %texel %words
    OpImageWrite %loaded %place %sum)"});
}

spirv::Interface with_image(bool layered) {
  const spirv::ImageShape shape{.format = 33, .dimension = layered ? 0U : 1U, .arrayed = layered, .extent = {3, 2, 1}};
  return {
      .bindings = {{.size = 4},
                   {.binding = 1, .kind = spirv::BindingKind::StorageImage, .offset = 4, .size = 24, .image = shape}}};
}

TEST(VulkanHost, CopiesImagesInAndOut) {
  const auto host = open_host();
  const auto texels = [](std::uint32_t word, std::uint32_t at_1_1) {
    return spirv::Buffers{to_bytes(Words{word, 1, 2, 3, 4, at_1_1, 6, 7})};
  };
  for (const bool layered : {false, true}) {
    const RunResult result = host->run(image_module(layered), with_image(layered), {texels(10, 5), texels(20, 9)});
    ASSERT_EQ(result.status, RunStatus::Finished) << result.reason;
    EXPECT_THAT(result.outputs, ElementsAre(texels(10, 15), texels(20, 29)));
  }
}

TEST(VulkanHost, RefusesImagesThatItCannotHonour) {
  const auto host = open_host();
  const auto run_with = [&](void (*change)(spirv::Binding&)) {
    spirv::Interface interface = with_image(false);
    change(interface.bindings[1]);
    return host->run(image_module(false), interface, {{Bytes(32)}});
  };
  expect_failure(run_with([](spirv::Binding& image) { image.offset = 0; }), RunStatus::Unsupported, "share its bytes");
  expect_failure(run_with([](spirv::Binding& image) { image.image.format = 0; }), RunStatus::Unsupported, "format 0");
  expect_failure(run_with([](spirv::Binding& image) { image.size = 20; }), RunStatus::Rejected, "do not fit");
  expect_failure(run_with([](spirv::Binding& image) { image.image.extent[1] = 0; }), RunStatus::Rejected, "axis 1");
}

TEST(VulkanHost, FillsAddressSlotsAndRestoresThem) {
  // Stores the buffer's first word through the pushed address, and 1 through the address in its words 2 and 3.
  const Words module = module_of(
      {.capabilities = R"(OpCapability PhysicalStorageBufferAddresses OpExtension "SPV_KHR_physical_storage_buffer")",
       .addressing = "PhysicalStorageBuffer64",
       .decorations = "OpDecorate %pushed Block OpMemberDecorate %pushed 0 Offset 0",
       .declarations = R"(
    %two = OpConstant %uint 2
    %three = OpConstant %uint 3
    %pair = OpTypeVector %uint 2
    %physical = OpTypePointer PhysicalStorageBuffer %uint
    %pushed = OpTypeStruct %pair
    %pushed_pointer = OpTypePointer PushConstant %pushed
    %pair_pointer = OpTypePointer PushConstant %pair
    %constants = OpVariable %pushed_pointer PushConstant)",
       .body = R"(
    %slot = OpAccessChain %pair_pointer %constants %zero
    %address = OpLoad %pair %slot
    %target = OpBitcast %physical %address
    OpStore %target %word Aligned 4
    %low_slot = OpAccessChain %pointer %buffer %zero %two
    %high_slot = OpAccessChain %pointer %buffer %zero %three
    %low = OpLoad %uint %low_slot
    %high = OpLoad %uint %high_slot
    %held = OpCompositeConstruct %pair %low %high
    %second_target = OpBitcast %physical %held
    OpStore %second_target %one Aligned 4)"});
  spirv::Interface interface{.bindings = {{.size = 16}},
                             .push_constants = Bytes(8),
                             .addresses = {{.buffer = 1, .offset = 8}, {.holder = 0, .holder_offset = 8, .buffer = 1}}};
  const Bytes holder = to_bytes(Words{7, 0, 0xaa, 0xbb});
  const auto host = open_host();
  const RunResult result = host->run(module, interface, {{holder, Bytes(12)}});
  ASSERT_EQ(result.status, RunStatus::Finished) << result.reason;
  EXPECT_THAT(result.outputs, ElementsAre(spirv::Buffers{holder, to_bytes(Words{1, 0, 7})}));

  interface.addresses[1].holder_offset = 12;
  expect_failure(host->run(module, interface, {{holder, Bytes(12)}}), RunStatus::Rejected, "outside its holder");
}

TEST(VulkanHost, RobustBuffersReadZeroAndDropStores) {
  const Words module = module_of({.body = R"(
    %beyond = OpAccessChain %pointer %buffer %zero %word
    %seen = OpLoad %uint %beyond
    OpStore %beyond %one
    OpStore %first %seen)"});
  const RunResult result =
      open_host()->run(module, {.bindings = {{.size = 4}}, .robust_buffers = true}, {{to_bytes(Words{1, 9})}});
  if (result.reason == "the device lacks robustBufferAccess2") GTEST_SKIP() << result.reason;
  ASSERT_EQ(result.status, RunStatus::Finished) << result.reason;
  EXPECT_THAT(result.outputs, ElementsAre(spirv::Buffers{to_bytes(Words{0, 9})}));
}

TEST(VulkanHost, RunsEachInputOnLavapipe) {
  const auto host = open_host();
  EXPECT_TRUE(host->info().is_lavapipe);
  const RunResult result = host->run(module_of(), one_word(), {holding(1), holding(7), holding(~0U)});
  ASSERT_EQ(result.status, RunStatus::Finished) << result.reason;
  EXPECT_THAT(result.outputs, ElementsAre(holding(2), holding(8), holding(0)));
}

TEST(VulkanHost, PassesArraysSetsUniformsAndConstants) {
  const Words module = module_of({.decorations = R"(
    OpDecorate %views DescriptorSet 2 OpDecorate %views Binding 5
    OpDecorate %uniform DescriptorSet 0 OpDecorate %uniform Binding 3
    OpDecorate %single Block OpMemberDecorate %single 0 Offset 0
    OpDecorate %special SpecId 9)",
                                  .declarations = R"(
    %two = OpConstant %uint 2
    %special = OpSpecConstant %uint 0
    %single = OpTypeStruct %uint
    %pair = OpTypeArray %single %two
    %pair_pointer = OpTypePointer StorageBuffer %pair
    %views = OpVariable %pair_pointer StorageBuffer
    %uniform_pointer = OpTypePointer Uniform %single
    %uniform = OpVariable %uniform_pointer Uniform
    %push_pointer = OpTypePointer PushConstant %single
    %push = OpVariable %push_pointer PushConstant)",
                                  .body = R"(
    %view = OpAccessChain %pointer %views %one %zero
    %a = OpLoad %uint %view
    %uniform_block = OpLoad %single %uniform
    %b = OpCompositeExtract %uint %uniform_block 0
    %push_block = OpLoad %single %push
    %c = OpCompositeExtract %uint %push_block 0
    %ab = OpIAdd %uint %a %b
    %abc = OpIAdd %uint %ab %c
    %sum = OpIAdd %uint %abc %special
    OpStore %first %sum)"});
  const spirv::Interface interface{
      .bindings = {{.size = 4},
                   {.set = 2, .binding = 5, .element = 1, .buffer = 1, .offset = 256, .size = 4},
                   {.set = 2, .binding = 5, .element = 0, .buffer = 1, .size = 260},
                   {.binding = 3, .kind = spirv::BindingKind::UniformBuffer, .buffer = 2, .size = 16}},
      .push_constants = to_bytes(Words{0x300}),
      .spec_constants = {{.id = 4, .bits = 1}, {.id = 9, .bits = 0x4000}}};
  Words viewed(65, 0xbad);
  viewed[64] = 0x1;
  const RunResult result =
      open_host()->run(module, interface, {{Bytes(4), to_bytes(viewed), to_bytes(Words{0x20, 0, 0, 0}), Bytes{}}});
  ASSERT_EQ(result.status, RunStatus::Finished) << result.reason;
  EXPECT_THAT(to_words(result.outputs[0][0]), ElementsAre(0x4321));
  EXPECT_EQ(to_words(result.outputs[0][1]), viewed);
}

TEST(VulkanHost, RejectsWhatBreaksVulkansRules) {
  const auto host = open_host();
  const Words ill_typed = module_of({.body = "%sum = OpFAdd %uint %word %one"});
  expect_failure(host->run(ill_typed, one_word(), {holding(0)}), RunStatus::Rejected, "FAdd");
  expect_failure(host->run(module_of(), {}, {holding(0)}), RunStatus::Rejected, "VUID");
  expect_failure(host->run(Words{1, 2, 3}, one_word(), {holding(0)}), RunStatus::Rejected, "not SPIR-V");
  expect_failure(host->run(module_of(), {.bindings = {{.size = 8}}}, {holding(0)}), RunStatus::Rejected, "outside");
  expect_failure(host->run(module_of(), one_word(), {holding(0), {Bytes(8)}}), RunStatus::Rejected, "different sizes");
  EXPECT_TRUE(increments(*host));
}

TEST(VulkanHost, CallsWhatTheDeviceLacksUnsupported) {
  const auto host = open_host();
  const auto expect_unsupported = [&](const Parts& parts, const spirv::Interface& interface, const char* reason) {
    expect_failure(host->run(module_of(parts), interface, {holding(0)}), RunStatus::Unsupported, reason);
  };
  expect_unsupported({.capabilities = "OpCapability RayQueryKHR"}, one_word(), "capability 4472");
  expect_unsupported({.capabilities = "OpExtension \"SPV_AMD_gcn_shader\""}, one_word(), "SPV_AMD_gcn_shader");
  expect_unsupported({.modes = "OpExecutionMode %main LocalSize 64 64 1"}, one_word(), "4096 invocations");
  expect_unsupported({}, {.bindings = {{.size = 4}}, .subgroup_size = 64}, "subgroups of 64");
  expect_unsupported({}, {.bindings = {{.set = 1000, .size = 4}}}, "descriptor sets");
  expect_unsupported({.decorations = "OpDecorate %length SpecId 0", .declarations = R"(
    %length = OpSpecConstant %uint 1
    %shared_array = OpTypeArray %uint %length
    %shared_pointer = OpTypePointer Workgroup %shared_array
    %shared = OpVariable %shared_pointer Workgroup)"},
                     {.bindings = {{.size = 4}}, .spec_constants = {{.bits = 1'000'000}}},
                     "4000000 bytes of workgroup");
  EXPECT_TRUE(increments(*host));
}

TEST(VulkanHost, RestartsAfterATimeOut) {
  const auto host = open_host({.time_limit = std::chrono::seconds(3)});
  expect_failure(run_for_ever(*host), RunStatus::TimedOut, "within 3 s");
  EXPECT_TRUE(increments(*host));
}

TEST(VulkanHost, RestartsAfterItsWorkerIsKilledInARun) {
  const auto host = open_host();
  const auto killer = process::Child::start([worker = only_child()](const process::Channel&) {
    sleep(1);
    kill(worker, SIGKILL);
  });
  ASSERT_TRUE(killer);
  expect_failure(run_for_ever(*host), RunStatus::HostFailed, "signal 9");
  EXPECT_TRUE(increments(*host));
}

TEST(VulkanHost, BlamesNoRunForAWorkerThatDiedIdle) {
  const auto host = open_host();
  const pid_t worker = only_child();
  kill(worker, SIGKILL);
  siginfo_t ended{};
  ASSERT_EQ(waitid(P_PID, worker, &ended, WEXITED | WNOWAIT), 0);
  EXPECT_TRUE(increments(*host));
}

TEST(VulkanHost, ReplacesItsWorkerAfterSoManyRuns) {
  const auto host = open_host({.runs_per_worker = 3});
  std::vector<int> replaced_for;
  for (int run = 1; run <= 8; ++run) {
    const pid_t worker = only_child();
    EXPECT_TRUE(increments(*host));
    if (only_child() != worker) replaced_for.push_back(run);
  }
  EXPECT_THAT(replaced_for, ElementsAre(4, 7));
}

TEST(VulkanHost, AForkGetsAWorkerOfItsOwn) {
  auto host = open_host();
  const pid_t worker = only_child();
  const pid_t job = fork();
  if (job == 0) {
    const bool worked = increments(*host);
    host.reset();
    _exit(worked ? 0 : 1);
  }
  int status = -1;
  waitpid(job, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(increments(*host));
  EXPECT_EQ(only_child(), worker);
}

TEST(VulkanHost, NamesThePackageOfAMissingDriver) {
  const ScopedVariable old_name("VK_ICD_FILENAMES", "/nonexistent.json");
  const ScopedVariable new_name("VK_DRIVER_FILES", "/nonexistent.json");
  expect_open_error({}, ErrorKind::Environment, "mesa-vulkan-drivers");
  const auto devices = list_devices();
  ASSERT_FALSE(devices);
  EXPECT_THAT(devices.error().message, HasSubstr("mesa-vulkan-drivers"));
}

TEST(VulkanHost, NamesThePackageOfAMissingLayer) {
  const ScopedVariable path("VK_LAYER_PATH", "/nonexistent");
  expect_open_error({}, ErrorKind::Environment, "vulkan-validationlayers");
  EXPECT_TRUE(increments(*open_host({.validation = false})));
}

TEST(VulkanHost, NoticesALayerThatChecksNothing) {
  const ScopedVariable off("VK_LAYER_DISABLES", "VK_VALIDATION_FEATURE_DISABLE_API_PARAMETERS_EXT");
  expect_open_error({}, ErrorKind::Environment, "deliberate mistake");
}

TEST(VulkanHost, ListsDevicesWhenNoneMatches) {
  expect_open_error({.device = "no such device"}, ErrorKind::BadInput, "lavapipe");
  EXPECT_THAT(*list_devices(), testing::Contains(testing::Field(&DeviceInfo::is_lavapipe, true)));
}

TEST(DeviceChoice, TakesLavapipeOrTheOneNamed) {
  const std::vector<DeviceInfo> devices{{.name = "Radeon A", .driver = "radv"},
                                        {.name = "Radeon B", .driver = "radv"},
                                        {.name = "llvmpipe", .driver = "lavapipe", .is_lavapipe = true}};
  EXPECT_EQ(*choose_device(devices, ""), 2U);
  EXPECT_EQ(*choose_device(devices, "radeon b"), 1U);
  EXPECT_EQ(*choose_device(devices, "#1"), 0U);
  EXPECT_THAT(choose_device(devices, "RADV").error().message, testing::AllOf(HasSubstr("ambiguous"), HasSubstr("#2")));
  EXPECT_EQ(choose_device(std::span(devices).first(1), "").error().kind, ErrorKind::Environment);
}

TEST(Profile, MatchesWhatIsKnownOfLavapipe) {
  const ScopedVariable width("LP_NATIVE_VECTOR_WIDTH", "128");
  const auto host = open_host();
  const DeviceProfile& profile = host->profile();
  EXPECT_EQ(profile.subgroup_size, 4U);
  EXPECT_EQ(host->target().name, "portable");
  if (host->info().driver.find("Mesa 22.") == std::string::npos) return;
  EXPECT_FALSE(profile.fuses_fma32 || profile.fuses_fma64 || profile.contracts);
  EXPECT_TRUE(profile.keeps_denormals32 && profile.keeps_denormals64 && profile.keeps_nan_payload);
  EXPECT_EQ(host->loop_cap(), 65535U);
}

TEST(Profile, DoesNotBelieveAReportedSubgroupSize) {
  const ScopedVariable width("LP_NATIVE_VECTOR_WIDTH", "1024");
  const auto host = open_host();
  if (host->info().driver.find("Mesa 22.") == std::string::npos) GTEST_SKIP() << "this lavapipe may tell the truth";
  EXPECT_EQ(host->info().reported_subgroup_size, 32U);
  EXPECT_EQ(host->profile().subgroup_size, 16U);
  EXPECT_EQ(host->target().name, "portable");
  const RunResult result = host->run(module_of(), {.bindings = {{.size = 4}}, .subgroup_size = 32}, {holding(0)});
  expect_failure(result, RunStatus::Unsupported, "span 16");
}

TEST(Profile, PicksTheBestTargetThatHolds) {
  const DeviceInfo info{.reported_subgroup_size = 32, .shared_bytes = 49152};
  EXPECT_EQ(best_target(info, {.subgroup_size = 32, .fuses_fma32 = true, .fuses_fma64 = true}).name, "nvidia");
  EXPECT_EQ(best_target(info, {.subgroup_size = 32, .fuses_fma32 = true}).name, "subgroup32");
  EXPECT_EQ(best_target(info, {.subgroup_size = 16}).name, "portable");
}

}  // namespace
}  // namespace lockstep::gpu
