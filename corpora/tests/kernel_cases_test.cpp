#include <set>

#include <gtest/gtest.h>

#include "corpora/cpu/kernels.hpp"
#include "oracles/case/case_file.hpp"

namespace lockstep::corpora {
namespace {

void expect_up_to_date(const CpuKernel& code, std::uint32_t wave_size) {
  const std::string path = fmt::format("corpora/cases/kernels/{}-wave{}.toml", code.name, wave_size);
  SCOPED_TRACE(path + " is written by ci/update-corpus");
  const Result<ProgramCase> program = load_program_case(path);
  ASSERT_TRUE(program) << program.error().message;
  EXPECT_EQ(program->shader.launch.wave_size, wave_size);
  ASSERT_EQ(program->shader.launch.threads_per_group(), code.threads);
  ASSERT_FALSE(program->inputs.empty());
  for (const InputSet& input : program->inputs) {
    const Expectation computed = run_on_cpu(code, program->shader, input);
    EXPECT_TRUE(input.expected == std::vector{computed});
    // A kernel that wrote nearly the same word everywhere would hide mixed-up lanes.
    EXPECT_GE(std::set(computed.words.begin(), computed.words.end()).size(), 6U);
  }
}

TEST(KernelCases, ExpectWhatTheirSourcesComputeOnTheCpu) {
  ASSERT_GE(cpu_kernels().size(), 12U);
  for (const CpuKernel& code : cpu_kernels()) {
    expect_up_to_date(code, 32);
    expect_up_to_date(code, 64);
  }
}

}  // namespace
}  // namespace lockstep::corpora
