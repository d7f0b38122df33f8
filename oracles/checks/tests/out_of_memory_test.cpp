#include "oracles/checks/out_of_memory.hpp"

#include <cstdlib>
#include <memory>

#include <gmock/gmock.h>

#include "lockstep/allocation_failure.hpp"
#include "oracles/case/case_file.hpp"
#include "recompiler/spirv/tools.hpp"

namespace lockstep {
namespace {

// Whether each of four allocations succeeded, the third being over-aligned.
std::string outcomes(FailurePoint point) {
  struct alignas(256) Wide {};
  std::string seen;
  const auto attempt = [&](auto allocate) {
    try {
      allocate();
      seen += '+';
    } catch (const std::bad_alloc&) {
      seen += '-';
    }
  };
  const AllocationCounts counts = watch_allocations(
      [&] {
        attempt([] { std::make_unique<int>(); });
        attempt([] { std::make_unique<int[]>(3); });
        attempt([] { std::make_unique<Wide>(); });
        attempt([] { std::make_unique<int>(); });
      },
      point);
  EXPECT_EQ(counts.attempts, 4U);
  EXPECT_EQ(counts.refused, static_cast<std::uint64_t>(std::ranges::count(seen, '-')));
  EXPECT_EQ(counts.live, 0);
  return seen;
}

TEST(AllocationFailure, FailsTheChosenOneOrAllFromThere) {
  EXPECT_EQ(outcomes({1, Failing::Once}), "+-++");
  EXPECT_EQ(outcomes({1, Failing::Persistently}), "+---");
  EXPECT_EQ(outcomes({4, Failing::Persistently}), "++++");
}

Shader small_shader() {
  // v_lshlrev_b32 v1, 2, v0; global_store_dword v1, v0, s[0:1]; s_endpgm
  constexpr std::string_view text = R"(format = 1
kind = "program"
[launch]
threads = 4
user_sgprs = "00010000 00000000"
[[region]]
name = "data"
address = "0x10000"
size = 16
[[input]]
[code]
words = "34020082 dc708000 00000001 bf810000"
)";
  return parse_program_case(text)->shader;
}

TEST(AllocationFailure, IsSuspendedInsideSpirvTools) {
  const Words module = compile(small_shader(), {})->module;
  bool valid = false;
  const AllocationCounts counts =
      watch_allocations([&] { valid = spirv::validate(module).ok(); }, FailurePoint{0, Failing::Persistently});
  EXPECT_TRUE(valid);
  EXPECT_EQ(counts.attempts, 0U);
}

TEST(OutOfMemory, ACompileSurvivesEveryFailure) {
  const Shader shader = small_shader();
  const OutOfMemoryResult result = check_out_of_memory([&] { return compile(shader, {.opt = OptLevel::Default}); });
  EXPECT_TRUE(result.verdict.agrees()) << result.verdict.explanation;
  EXPECT_GT(result.failures, 200U);
}

// A compile of three allocations, which calls `on_failure` if the last one fails.
OutOfMemoryResult check_toy(Result<CompiledShader> (*on_failure)(), std::optional<std::uint64_t> suspect = {}) {
  const auto toy = [=]() -> Result<CompiledShader> {
    int done = 0;
    try {
      for (; done < 2; ++done) std::make_unique<int>();
      return CompiledShader{.module = Words(5, 7)};
    } catch (const std::bad_alloc&) {
      return done == 2 ? on_failure() : Error{ErrorKind::OutOfMemory, {}};
    }
  };
  return check_out_of_memory(toy, suspect);
}

void expect_finding(Result<CompiledShader> (*on_failure)(), std::string_view signature) {
  const OutOfMemoryResult result = check_toy(on_failure);
  EXPECT_EQ(result.verdict.signature, signature) << result.verdict.explanation;
  EXPECT_EQ(result.failing_allocation, 2U);
}

TEST(OutOfMemory, EachWayOfGoingWrongIsCaughtWithItsIndex) {
  using Compiled = Result<CompiledShader>;
  expect_finding([]() -> Compiled { return CompiledShader{}; }, "out-of-memory-wrong-result");
  expect_finding([]() -> Compiled { return Error{ErrorKind::BadInput, {}}; }, "out-of-memory-wrong-result");
  expect_finding([]() -> Compiled { std::abort(); }, "out-of-memory-crash");
  // Only a persistent failure reaches the allocation of the message.
  expect_finding([]() -> Compiled { return Error{ErrorKind::OutOfMemory, std::string(99, 'x')}; },
                 "out-of-memory-escaped");
  expect_finding(
      []() -> Compiled {
        const ForeignCode never_fails;
        static std::vector<std::unique_ptr<int>> kept;
        kept.push_back(std::make_unique<int>());
        return Error{ErrorKind::OutOfMemory, {}};
      },
      "out-of-memory-leak");
}

TEST(OutOfMemory, AStoredIndexComesFirstAndAStaleOneHidesNothing) {
  const auto wrong = []() -> Result<CompiledShader> { return CompiledShader{}; };
  EXPECT_EQ(check_toy(wrong, 2).failures, 1U);
  EXPECT_EQ(check_toy(wrong, 0).failing_allocation, 2U);
  EXPECT_EQ(check_toy(wrong, 999).failing_allocation, 2U);
}

}  // namespace
}  // namespace lockstep
