#include "fuzz/large_programs.hpp"

#include <gtest/gtest.h>

#include "oracles/checks/compile_cost.hpp"
#include "oracles/checks/well_formed.hpp"
#include "recompiler/faults.hpp"

namespace lockstep::fuzz {
namespace {

Shader large_shader(std::uint64_t index) {
  Choices choices = Choices::for_case(1, index);
  return generate_large_program(choices).shader;
}

void expect_caught(Fault fault, const std::string& signature) {
  for (std::uint64_t index = 0; index < 100; ++index) {
    const Shader shader = large_shader(index);
    ASSERT_TRUE(check_well_formed(shader.code)) << index;
    const Verdict verdict = check_compile_cost(shader, {.fault = fault});
    if (verdict.signature != signature) continue;
    const Verdict sound = check_compile_cost(shader, {});
    EXPECT_TRUE(sound.agrees()) << sound.explanation;
    return;
  }
  FAIL() << "no large program shows the fault";
}

TEST(LargePrograms, ShowAnEndlessAnalysis) { expect_caught(Fault::AnalysisNeverSettles, "compile-work"); }
TEST(LargePrograms, ShowAnExponentialWalk) { expect_caught(Fault::ExponentialExpressionWalk, "compile-work"); }
TEST(LargePrograms, ShowARecursion) { expect_caught(Fault::DeepRecursionOverflow, "compile-stack"); }

TEST(LargePrograms, MeteringChangesNoByte) {
  const Shader shader = large_shader(0);
  const auto plain = compile(shader, {});
  const auto metered = compile(shader, {.bounds_work = true});
  ASSERT_TRUE(plain && metered);
  EXPECT_EQ(plain->module, metered->module);
}

}  // namespace
}  // namespace lockstep::fuzz
