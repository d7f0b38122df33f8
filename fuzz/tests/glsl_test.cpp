#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fuzz/glsl/glslang.hpp"
#include "fuzz/glsl/shader_generator.hpp"
#include "oracles/checks/hosts_agree.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep::fuzz {
namespace {

using testing::HasSubstr;

std::string source_of(std::uint64_t index) {
  Choices choices = Choices::for_case(1, index);
  return generate_glsl(choices).source;
}

TEST(Glsl, ASeedDecidesTheShader) {
  EXPECT_EQ(source_of(3), source_of(3));
  EXPECT_NE(source_of(3), source_of(4));
}

TEST(Glsl, EachConstructIsCommon) {
  std::vector<std::string> sources;
  for (std::uint64_t index = 0; index < 200; ++index) sources.push_back(source_of(index));
  for (const char* construct : {"for (", "do {", "switch (", "break;", "continue;", ") return ", "inout ", "&&",
                                "atomic", "subgroupBallot", "subgroupShuffle", "subgroupExclusive", "note(tile[",
                                "row_major", "float16_t", "float64_t", "uint8_t", "int64_t"}) {
    EXPECT_GE(std::ranges::count_if(sources,
                                    [&](const std::string& text) { return text.find(construct) != std::string::npos; }),
              10)
        << construct;
  }
}

TEST(Glsl, ARefusalQuotesTheCompiler) {
  if (const auto version = glslang_version(); !version) GTEST_SKIP() << version.error().message;
  const Result<Words> module = compile_glsl("#version 450\nvoid main() { nonsense; }\n");
  ASSERT_FALSE(module);
  EXPECT_EQ(module.error().kind, ErrorKind::BadInput);
  EXPECT_THAT(module.error().message, HasSubstr("nonsense"));
}

TEST(Glsl, ShadersAreDefinedAtEveryWidthAndSurviveTheOptimizer) {
  if (const auto version = glslang_version(); !version) GTEST_SKIP() << version.error().message;
  for (std::uint32_t index = 0; index < 6; ++index) {
    Choices choices = index == 0 ? Choices{std::span<const std::uint8_t>{}} : Choices::for_case(2, index);
    const Result<ModuleCase> test = generate_glsl_case(choices);
    ASSERT_TRUE(test) << test.error().message;
    const Words optimized = *spirv::optimize(test->module, OptLevel::Full);
    for (const std::uint32_t width : {4, 8, 32, 64}) {
      const auto host = *machine::open_machine({.subgroup_size = width});
      const Verdict verdict =
          check_same_results(test->module, optimized, test->interface, initial_buffers(*test), *host);
      EXPECT_TRUE(verdict.agrees()) << verdict.explanation << "\n" << test->description;
    }
  }
}

}  // namespace
}  // namespace lockstep::fuzz
