// Modules in synthetic worlds. Expected values are model-labelled.
#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include <gtest/gtest.h>

#include "oracles/machine/world/shader.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::machine {
namespace {

// The body starts with the inputs %x (a float), %n (a flat integer) and %uv, and may store to %out.
std::string shader_text(const std::string& body, const std::string& functions = "", const char* stage = "Fragment") {
  return fmt::format(
             "OpCapability Shader\n%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel Logical GLSL450\n"
             "OpEntryPoint {} %main \"main\"\n",
             stage) +
         R"(
    OpExecutionMode %main LocalSize 4 1 1
    OpDecorate %in_x Location 0
    OpDecorate %in_n Location 1
    OpDecorate %in_n Component 2
    OpDecorate %in_n Flat
    OpDecorate %out Location 3
    OpDecorate %words ArrayStride 4
    OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffers DescriptorSet 1
    OpDecorate %buffers Binding 2
    OpDecorate %texture DescriptorSet 0
    OpDecorate %texture Binding 0
    OpDecorate %other_texture DescriptorSet 0
    OpDecorate %other_texture Binding 1
    OpDecorate %canvas DescriptorSet 0
    OpDecorate %canvas Binding 5
    OpDecorate %tuned SpecId 7
    %void = OpTypeVoid
    %bool = OpTypeBool
    %u8 = OpTypeInt 8 0
    %u32 = OpTypeInt 32 0
    %u64 = OpTypeInt 64 0
    %f32 = OpTypeFloat 32
    %vec2 = OpTypeVector %f32 2
    %vec3 = OpTypeVector %f32 3
    %vec4 = OpTypeVector %f32 4
    %uvec2 = OpTypeVector %u32 2
    %c0 = OpConstant %u32 0
    %c1 = OpConstant %u32 1
    %c2 = OpConstant %u32 2
    %c264 = OpConstant %u32 264
    %tuned = OpSpecConstant %u32 9
    %origin = OpConstantComposite %uvec2 %c0 %c0
    %corner = OpConstantComposite %uvec2 %c1 %c2
    %zero = OpConstant %f32 0
    %half = OpConstant %f32 0.5
    %one = OpConstant %f32 1
    %words = OpTypeRuntimeArray %u32
    %block = OpTypeStruct %words
    %blocks = OpTypeRuntimeArray %block
    %image = OpTypeImage %f32 2D 0 0 0 1 Unknown
    %storage = OpTypeImage %f32 2D 0 0 0 2 Rgba8
    %sampled = OpTypeSampledImage %image
    %to_blocks = OpTypePointer StorageBuffer %blocks
    %to_block = OpTypePointer StorageBuffer %block
    %to_word = OpTypePointer StorageBuffer %u32
    %to_far_byte = OpTypePointer PhysicalStorageBuffer %u8
    %to_far_long = OpTypePointer PhysicalStorageBuffer %u64
    %to_sampled = OpTypePointer UniformConstant %sampled
    %to_storage = OpTypePointer UniformConstant %storage
    %to_x = OpTypePointer Input %f32
    %to_n = OpTypePointer Input %u32
    %to_out = OpTypePointer Output %f32
    %action = OpTypeFunction %void
    %buffers = OpVariable %to_blocks StorageBuffer
    %texture = OpVariable %to_sampled UniformConstant
    %other_texture = OpVariable %to_sampled UniformConstant
    %canvas = OpVariable %to_storage UniformConstant
    %in_x = OpVariable %to_x Input
    %in_n = OpVariable %to_n Input
    %out = OpVariable %to_out Output
    %main = OpFunction %void None %action
    %entry = OpLabel
    %x = OpLoad %f32 %in_x
    %n = OpLoad %u32 %in_n
    %uv = OpCompositeConstruct %vec2 %x %half
    %t = OpLoad %sampled %texture
    )" + body +
         "\nOpReturn\nOpFunctionEnd\n" + functions;
}

spirv::Module parse(const std::string& text) {
  const Result<Words> words = spirv::assemble(text);
  if (!words) throw std::runtime_error(words.error().message);
  return *spirv::Module::parse(*words);
}

ShaderRun run(const std::string& text, World& world, const ShaderOptions& options = {}) {
  const spirv::Module module = parse(text);
  Result<Shader> shader = Shader::load(module, options);
  if (!shader) throw std::runtime_error(shader.error().message);
  return shader->run(world, 100'000);
}

// %x is the square of the invocation's number, %n that of its quad, other words are 0x11223344, and images are smooth.
World counting_world(std::uint32_t helper = 99) {
  return World([=](const Place& place, ScalarType) -> std::uint64_t {
    if (place.space == Space::Helper) return helper;
    if (place.space == Space::ImageStyle) return 0;
    if (place.space != Space::Input) return 0x1122334411223344;
    const auto square = static_cast<float>(place.element * place.element);
    return place.binding == 0 ? std::bit_cast<std::uint32_t>(square) : place.element / 4;
  });
}

ShaderRun run(const std::string& text) {
  World world = counting_world();
  return run(text, world);
}

std::map<Place, std::uint32_t> effects_in(const ShaderRun& run, Space space) {
  std::map<Place, std::uint32_t> found;
  for (const Effect& effect : run.effects) {
    if (effect.place.space == space) found[effect.place] = effect.bits;
  }
  return found;
}

const Effect& output_of(const ShaderRun& run, std::uint32_t invocation) {
  for (const Effect& effect : run.effects) {
    if (effect.place == Place{Space::Output, 0, 3, invocation}) return effect;
  }
  throw std::runtime_error("no such output");
}

float output(const ShaderRun& run, std::uint32_t invocation) {
  return std::bit_cast<float>(output_of(run, invocation).bits);
}

// The first channel that invocation 1 gets.
float looked_up(const std::string& lookup) {
  return output(run(shader_text(lookup + "\n%red = OpCompositeExtract %f32 %texel 0\nOpStore %out %red")), 1);
}

TEST(World, KeepsWordsWhateverTypeReadsThem) {
  World world = counting_world();
  world.set_word({{.offset = 4}, ScalarType::Int32, 7});
  EXPECT_EQ(world.word({}, ScalarType::Int64), 0x11223344U);
  EXPECT_EQ(world.word({.offset = 4}, ScalarType::Float32), 7U);
  EXPECT_EQ(world.word({.offset = 8}, ScalarType::Int16), 0x33443344U);
  EXPECT_EQ(world.words().size(), 3U);
}

TEST(World, ItsWordsReplayARun) {
  const std::string text = shader_text(R"(
    %texel = OpImageSampleImplicitLod %vec4 %t %uv
    %red = OpCompositeExtract %f32 %texel 0
    OpStore %out %red)");
  World drawn(5);
  World other(6);
  World replayed(6);
  const auto outputs = effects_in(run(text, drawn), Space::Output);
  for (const World::Word& word : drawn.words()) replayed.set_word(word);
  EXPECT_EQ(effects_in(run(text, replayed), Space::Output), outputs);
  EXPECT_NE(effects_in(run(text, other), Space::Output), outputs);
}

TEST(Shader, DerivativesUseTheQuad) {
  const auto slope = [](const char* opcode, std::uint32_t invocation) {
    return output(run(shader_text(fmt::format("%d = {} %f32 %x\nOpStore %out %d", opcode))), invocation);
  };
  EXPECT_EQ(slope("OpDPdxFine", 4), 25 - 16);
  EXPECT_EQ(slope("OpDPdxFine", 6), 49 - 36);
  EXPECT_EQ(slope("OpDPdyFine", 5), 49 - 25);
  EXPECT_EQ(slope("OpDPdyCoarse", 5), 36 - 16);
  EXPECT_EQ(slope("OpFwidthCoarse", 7), 9 + 20);
}

TEST(Shader, AKillInACallEndsTheInvocation) {
  const ShaderRun result =
      run(shader_text(R"(
    %is_second = OpIEqual %bool %n %c1
    OpSelectionMerge %merge None
    OpBranchConditional %is_second %then %merge
    %then = OpLabel
    %nothing = OpFunctionCall %void %kill
    %word = OpAccessChain %to_word %buffers %c0 %c0 %c0
    OpStore %word %n
    OpBranch %merge
    %merge = OpLabel
    OpStore %out %x)",
                      "%kill = OpFunction %void None %action\n%k = OpLabel\nOpKill\nOpFunctionEnd"));
  EXPECT_EQ(result.ending, Ending::Finished);
  EXPECT_EQ(effects_in(result, Space::Discard).size(), 4U);
  EXPECT_EQ(effects_in(result, Space::Discard).begin()->first.element, 4U);
  EXPECT_EQ(effects_in(result, Space::Output).size(), 12U);
  EXPECT_TRUE(effects_in(result, Space::Buffer).empty());
  EXPECT_EQ(result.blocks.size(), 4U);
  ASSERT_EQ(result.comparisons.size(), 2U);
  EXPECT_EQ(result.comparisons[1].invocation, 15U);
  EXPECT_EQ(result.comparisons[1].left, 3U);
  EXPECT_EQ(result.comparisons[1].right, 1U);
}

TEST(Shader, HelpersFeedDerivativesAndHaveNoEffects) {
  World world = counting_world(2);
  const ShaderRun result = run(shader_text(R"(
    %is_second = OpFOrdEqual %bool %x %one
    OpSelectionMerge %merge None
    OpBranchConditional %is_second %then %merge
    %then = OpLabel
    OpDemoteToHelperInvocation
    OpBranch %merge
    %merge = OpLabel
    %word = OpAccessChain %to_word %buffers %c0 %c0 %c0
    %before = OpAtomicIAdd %u32 %word %c1 %c0 %c1
    %d = OpFwidthFine %f32 %x
    OpStore %out %d)"),
                               world);
  EXPECT_EQ(effects_in(result, Space::Discard).size(), 1U);
  EXPECT_EQ(effects_in(result, Space::Output).size(), 14U);
  EXPECT_EQ(effects_in(result, Space::Buffer).at({Space::Buffer, 1, 2}), 0x11223344U + 14);
  EXPECT_EQ(output(result, 0), 1 + 4);
  EXPECT_FALSE(output_of(result, 0).undefined);
}

TEST(Shader, UndefinedValuesAreMarkedAndKeepTheirBits) {
  EXPECT_TRUE(output_of(run(shader_text("", "", "Vertex")), 0).undefined);
  const ShaderRun result = run(shader_text(R"(
    %less = OpFSub %f32 %x %one
    %root = OpExtInst %f32 %glsl Sqrt %less
    OpStore %out %root
    %is_small = OpFOrdLessThan %bool %root %one
    OpSelectionMerge %merge None
    OpBranchConditional %is_small %merge %merge
    %merge = OpLabel)"));
  EXPECT_EQ(result.ending, Ending::Finished);
  EXPECT_TRUE(output_of(result, 0).undefined);
  EXPECT_TRUE(std::isnan(output(result, 0)));
  EXPECT_FALSE(output_of(result, 1).undefined);
  ASSERT_EQ(result.doubts.size(), 1U);
  EXPECT_EQ(result.doubts[0].kind, "undefined-value");
}

TEST(Shader, DescriptorArraysAndSpecializations) {
  World world = counting_world();
  const ShaderRun result = run(shader_text("%word = OpAccessChain %to_word %buffers %n %c0 %tuned\nOpStore %word %n"),
                               world, {.specializations = {{7, ScalarType::Int32, 5}}});
  EXPECT_EQ(effects_in(result, Space::Buffer).size(), 4U);
  EXPECT_EQ(effects_in(result, Space::Buffer).at({Space::Buffer, 1, 2, 3, 20}), 3U);
  EXPECT_TRUE(result.doubts.empty());
}

TEST(Shader, RacesAreDoubts) {
  const ShaderRun result = run(shader_text("%word = OpAccessChain %to_word %buffers %c0 %c0 %c0\nOpStore %word %n"));
  EXPECT_EQ(result.ending, Ending::Finished);
  ASSERT_EQ(result.doubts.size(), 1U);
  EXPECT_EQ(result.doubts[0].kind, "race");
}

TEST(Shader, AddressesReachBytesAndLongs) {
  const ShaderRun result = run(shader_text(R"(
    %address = OpUConvert %u64 %c264
    %next = OpIAdd %u32 %c264 %c1
    %odd = OpUConvert %u64 %next
    %byte = OpConvertUToPtr %to_far_byte %odd
    %small = OpUConvert %u8 %c2
    OpStore %byte %small Aligned 1
    %long = OpConvertUToPtr %to_far_long %address
    %both = OpLoad %u64 %long Aligned 8
    %target = OpConvertUToPtr %to_far_long %both
    OpStore %target %address Aligned 4)",
                                           "", "GLCompute"));
  const std::map<Place, std::uint32_t> expected{{{.space = Space::Address, .offset = 264}, 0x44440244},
                                                {{.space = Space::Address, .offset = 0x1122334444440244}, 264},
                                                {{.space = Space::Address, .offset = 0x1122334444440248}, 0}};
  EXPECT_EQ(effects_in(result, Space::Address), expected);
}

TEST(Shader, EveryOperandOfALookupCounts) {
  const std::vector<std::string> lookups{
      "%texel = OpImageSampleImplicitLod %vec4 %t %uv",
      "%texel = OpImageSampleImplicitLod %vec4 %t %uv Bias %one",
      "%texel = OpImageSampleImplicitLod %vec4 %t %uv MinLod %one",
      "%texel = OpImageSampleImplicitLod %vec4 %t %uv ConstOffset %corner",
      "%texel = OpImageSampleExplicitLod %vec4 %t %uv Lod %zero",
      "%texel = OpImageSampleExplicitLod %vec4 %t %uv Lod %one",
      "%texel = OpImageSampleExplicitLod %vec4 %t %uv Grad %uv %uv",
      "%vu = OpVectorShuffle %vec2 %uv %uv 1 0\n%texel = OpImageSampleExplicitLod %vec4 %t %vu Lod %zero",
      "%u = OpLoad %sampled %other_texture\n%texel = OpImageSampleImplicitLod %vec4 %u %uv",
      "%texel = OpImageGather %vec4 %t %uv %c0",
      "%texel = OpImageGather %vec4 %t %uv %c1",
      "%texel = OpImageDrefGather %vec4 %t %uv %half",
      "%texel = OpImageDrefGather %vec4 %t %uv %one",
      "%texel = OpImageQueryLod %vec2 %t %uv",
      "%i = OpImage %image %t\n%texel = OpImageFetch %vec4 %i %origin",
      "%i = OpImage %image %t\n%texel = OpImageFetch %vec4 %i %corner",
      "%i = OpImage %image %t\n%texel = OpImageFetch %vec4 %i %corner Lod %c1",
  };
  std::map<float, std::string> seen;
  for (const std::string& lookup : lookups) {
    const float red = looked_up(lookup);
    EXPECT_TRUE(red >= 0 && red <= 1) << lookup;
    EXPECT_TRUE(seen.emplace(red, lookup).second) << lookup << " is as " << seen[red];
  }
}

TEST(Shader, LookupsThatMeanTheSameAgree) {
  const float plain = looked_up("%texel = OpImageSampleImplicitLod %vec4 %t %uv");
  EXPECT_EQ(looked_up("%texel = OpImageSampleImplicitLod %vec4 %t %uv Bias|ConstOffset %zero %origin"), plain);
  EXPECT_EQ(looked_up(R"(%dx = OpDPdx %vec2 %uv
                         %dy = OpDPdy %vec2 %uv
                         %texel = OpImageSampleExplicitLod %vec4 %t %uv Grad %dx %dy)"),
            plain);
  EXPECT_EQ(looked_up(R"(%halved = OpVectorTimesScalar %vec2 %uv %half
                         %uvq = OpCompositeConstruct %vec3 %halved %half
                         %texel = OpImageSampleProjImplicitLod %vec4 %t %uvq)"),
            plain);
}

TEST(Shader, StorageImagesKeepWhatTheirFormatCan) {
  const std::string body = R"(
    %c = OpLoad %storage %canvas
    %grey = OpCompositeConstruct %vec4 %half %half %half %half
    OpImageWrite %c %corner %grey
    %texel = OpImageRead %vec4 %c %corner)";
  EXPECT_EQ(looked_up(body), 128.0F / 255);
  const auto texels = effects_in(run(shader_text(body)), Space::Texel);
  ASSERT_EQ(texels.size(), 4U);
  EXPECT_EQ(describe(texels.rbegin()->first), "set 0, binding 5, texel (1, 2, 0), channel 3");
}

TEST(Shader, EndingsAndRefusals) {
  EXPECT_EQ(run(shader_text("OpUnreachable\n%after = OpLabel")).ending, Ending::Undefined);
  EXPECT_EQ(run(shader_text(R"(OpBranch %loop
    %loop = OpLabel
    OpLoopMerge %after %loop None
    OpBranch %loop
    %after = OpLabel)"))
                .ending,
            Ending::OutOfFuel);
  for (const auto& [text, name] : {std::pair{shader_text("", "", "Geometry"), "the geometry stage"},
                                   std::pair{shader_text("OpBeginInvocationInterlockEXT"), "OpBeginInvocation"}}) {
    const spirv::Module module = parse(text);
    const Result<Shader> shader = Shader::load(module);
    ASSERT_FALSE(shader);
    EXPECT_EQ(shader.error().kind, ErrorKind::Unsupported);
    EXPECT_NE(shader.error().message.find(name), std::string::npos) << shader.error().message;
  }
}

}  // namespace
}  // namespace lockstep::machine
