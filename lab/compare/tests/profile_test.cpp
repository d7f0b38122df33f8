#include "lab/compare/profile.hpp"

#include <cstdlib>
#include <filesystem>

#include <gmock/gmock.h>

#include "gpu_exec/process/scratch_directory.hpp"
#include "recompiler/support/files.hpp"

namespace lockstep::compare {
namespace {

using testing::HasSubstr;

std::string this_program() { return std::filesystem::read_symlink("/proc/self/exe").string(); }

[[gnu::noinline]] std::uint64_t burn_cycles() {
  std::uint64_t value = 1;
  for (int step = 0; step < 40'000'000; ++step) value = value * 6364136223846793005 + 2;
  return value;
}

// The workload of the test below.
TEST(Profile, DISABLED_Workload) { EXPECT_EQ(burn_cycles() % 2, 1U); }

TEST(Profile, FindsTheShareOfAFunction) {
  process::Launcher launcher;
  if (const Status ready = check_profiler(launcher); !ready) GTEST_SKIP() << ready.error().message;
  const process::Command workload{
      .line = {.environment = {"GTEST_TOTAL_SHARDS=1", "GTEST_SHARD_INDEX=0", "GTEST_OUTPUT="},
               .arguments = {this_program(), "--gtest_also_run_disabled_tests", "--gtest_filter=Profile.*Workload"}}};
  const auto hot = profile(launcher, workload, "compare::burn_cycles");
  ASSERT_TRUE(hot) << hot.error().message;
  EXPECT_GT(hot->own, 0U);
  EXPECT_LT(hot->own, hot->total);
  const auto caller = profile(launcher, workload, "TestBody");
  ASSERT_TRUE(caller);
  EXPECT_LT(caller->own, caller->with_callees);
  EXPECT_FALSE(profile(launcher, {.line = {.arguments = {"false"}}}, "main"));
}

TEST(Profile, SaysWhenPerfIsMissingOrRefuses) {
  const auto folder = *process::ScratchDirectory::create();
  const std::string path = std::getenv("PATH");
  setenv("PATH", folder.path().c_str(), 1);
  process::Launcher launcher;
  const Status missing = check_profiler(launcher);
  EXPECT_TRUE(write_text_file(folder.file("perf"), "#!/bin/sh\necho 'No permission' >&2; exit 255\n"));
  std::filesystem::permissions(folder.file("perf"), std::filesystem::perms::owner_all);
  const Status refused = check_profiler(launcher);
  setenv("PATH", path.c_str(), 1);
  EXPECT_THAT(missing.error().message, HasSubstr("install linux-perf"));
  EXPECT_THAT(refused.error().message, testing::AllOf(HasSubstr("perf_event_paranoid"), HasSubstr("No permission")));
}

TEST(Profile, TellsAnIdleFunctionFromAMissingOne) {
  EXPECT_EQ(find_symbol(this_program(), "burn_cycles"), SymbolPresence::Present);
  EXPECT_EQ(find_symbol(this_program(), "urn_cycles"), SymbolPresence::Absent);
  EXPECT_EQ(find_symbol("ci/lab", "main"), SymbolPresence::Unknown);
  EXPECT_THAT(describe({.total = 9}, SymbolPresence::Present), HasSubstr("has the function"));
  EXPECT_THAT(describe({.total = 9}, SymbolPresence::Absent), HasSubstr("has no such function"));
  EXPECT_EQ(describe({8, 1, 4}, SymbolPresence::Absent), "12.5% of 8 samples (at least 50% with its callees)");
}

TEST(Profile, MatchesNamesAsPeopleWriteThem) {
  for (const auto& [symbol, function] : process::Placeholders{{"run", "run.constprop.0"},
                                                              {"Pass::run", "_ZN2ns4Pass3runEv.cold"},
                                                              {"_ZN2ns4Pass3runEv", "ns::Pass::run() const"},
                                                              {"ns::run()", "ns::(anonymous namespace)::run(int)"},
                                                              {"Map::get", "int Map<a<b>, c(int)>::get<int>(int)"},
                                                              {"run", "run[abi:cxx11](int)::$_0::operator()() const"},
                                                              {"A::operator<", "A::operator<(A const&)"},
                                                              {"ir::run", "_ZN2ir3run17h0123456789abcdefE"}}) {
    EXPECT_TRUE(names_function(symbol, function)) << function;
  }
  for (const char* other : {"rerun", "run_all", "run::step()", "call<run>()", "call(run)", "[unknown]"}) {
    EXPECT_FALSE(names_function("run", other)) << other;
  }
  EXPECT_FALSE(names_function("", "[unknown]"));
}

}  // namespace
}  // namespace lockstep::compare
