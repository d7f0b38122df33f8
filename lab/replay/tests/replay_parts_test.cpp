#include <cmath>
#include <csignal>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "fuzz/mutators/listing.hpp"
#include "fuzz/reduce/reduce_request.hpp"
#include "fuzz/requests/growing_requests.hpp"
#include "fuzz/requests/stage_requests.hpp"
#include "oracles/checks/growth.hpp"
#include "oracles/checks/well_formed.hpp"
#include "oracles/subjects/replay_output.hpp"

namespace lockstep {
namespace {

using request::Request;

// With times that are made up, so that no clock decides the test. One run in three takes up to twice as long.
Verdict growth_of(const std::function<double(double)>& seconds, std::uint64_t seed, bool asleep = false) {
  std::vector<std::uint64_t> sizes{0};
  for (std::uint64_t size = 16; size <= 32768; size *= 2) sizes.push_back(size);
  fuzz::Choices noise{seed};
  const auto time = [&](std::uint64_t size, double least_limit) {
    const double load = noise.one_in(3) ? 1 + noise.below(100) / 100.0 : 1;
    const double cost = seconds(static_cast<double>(size));
    const double cpu = load * (asleep ? 0.002 : cost);
    const double wall = asleep ? cost + cpu : cpu * (size < 1000 ? 1 : 6);
    if (wall > std::max(least_limit, 60.0)) return Timing{Verdict::mismatch("compile-hang", ""), 10, 60};
    return Timing{Verdict::agree(), cpu, wall};
  };
  return check_growth(sizes, time).verdict;
}

TEST(Growth, SparesWhatIsLinearHoweverSlow) {
  const std::function<double(double)> fair[] = {
      [](double n) { return 0.002 + 1e-7 * n; }, [](double n) { return 2 + 1e-3 * n; },
      [](double n) { return 0.002 + 2e-6 * n * std::log2(n + 1); },
      [](double n) { return 0.002 + (n > 3000 ? 5e-5 : 1e-5) * n; },  // a cache overflows
      [](double n) { return 0.002 + 1e-4 * std::max(n - 1500, 0.0); }};
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    for (const auto& seconds : fair) EXPECT_TRUE(growth_of(seconds, seed).agrees()) << seed << ' ' << &seconds - fair;
    EXPECT_TRUE(growth_of(fair[1], seed, true).agrees()) << seed;
  }
}

TEST(Growth, AccusesWhatIsNotAtAnyScale) {
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    for (const double scale : {1e-8, 1e-6, 1e-4}) {
      const auto square = [=](double n) { return 0.03 + 1e-5 * n + scale * n * n; };
      EXPECT_EQ(growth_of(square, seed).signature, growth_signature) << seed << ' ' << scale;
      EXPECT_EQ(growth_of(square, seed, true).signature, growth_signature) << seed << ' ' << scale;
    }
    EXPECT_EQ(growth_of([](double n) { return 0.002 + 1e-9 * n * n * n; }, seed).signature, growth_signature) << seed;
  }
  EXPECT_EQ(growth_of([](double n) { return n < 500 ? 0.002 : 1e9; }, 0).signature, "compile-hang");
}

TEST(GrowingRequests, AreWellFormedAtEverySize) {
  for (std::size_t shape = 0; shape < fuzz::growing_shapes; ++shape) {
    const auto [name, request] = fuzz::growing_request(shape, 64, request::fresh_version);
    const std::vector<std::uint64_t> sizes = fuzz::sizes_within(request);
    EXPECT_EQ(sizes.back() + 8, fuzz::Listing{request.program.code}.size()) << name;
    for (const std::uint64_t size : {sizes[0], sizes[1], sizes[4]}) {
      const Words code = fuzz::cut_to_size(request, size).program.code;
      EXPECT_TRUE(check_well_formed(code)) << name;
      EXPECT_EQ(fuzz::Listing{code}.size(), size + 8) << name;
    }
  }
}

TEST(GraphicsRequests, AreWellFormedAndReadBackInEveryVersion) {
  for (std::uint32_t version = 1; version <= request::newest_version; ++version) {
    for (std::uint8_t stage = 1; stage < request::stage_names.size() && request::is_known_version(version); ++stage) {
      fuzz::Choices choices = fuzz::Choices::for_case(version, stage);
      const Request made = fuzz::generate_graphics_request(choices, request::Stage{stage}, version);
      EXPECT_TRUE(check_well_formed(made.program.code));
      const Result<Request> read = request::parse(request::serialize(made));
      ASSERT_TRUE(read) << read.error().message;
      EXPECT_EQ(request::what_is_not_understood(*read), "");

      const RequestCase seed{.request = *read};
      const Request mutant = fuzz::mutant_of_any_stage({&seed, 1}, choices);
      EXPECT_TRUE(mutant.version == version && mutant.graphics == read->graphics && mutant.host == read->host);
    }
  }
}

TEST(ReduceRequest, SaysWhenAForksBytesMustStay) {
  const Request dump{.version = 50,
                     .program = {.code = {0xbf800000, 0xbf810000}},
                     .understood = request::Understood::Head,
                     .opaque = {9, 9, 7, 9}};
  const auto needs_seven = [](const Request& request) {
    return std::ranges::count(request.opaque, 7) != 0 ? Verdict::mismatch("crash", "") : Verdict::agree();
  };
  const auto reduced = fuzz::reduce_request(dump, needs_seven, {.isolation = {}});
  ASSERT_TRUE(reduced);
  EXPECT_EQ(reduced->test.opaque, (Bytes{0, 0, 7, 0}));
  EXPECT_THAT(fuzz::what_is_left(dump, reduced->test), testing::Contains(testing::HasSubstr("not understood")));
}

TEST(ReplayOutput, KeepsTheKindAndDropsTheCase) {
  EXPECT_EQ(replay_tool::gist_of("  failed: v_add_f32 v12, s3 at 0x40 (deadbeef) in shader_1f00ab, opcode 0x1f"),
            "failed: v_add_f32 N, N at N (N) in N, opcode 0x1f");
  EXPECT_EQ(replay_tool::gist_of("/home/me/A.cpp:7: bad QUJDREVG\x1b: NVNQQabc def", "xxQUJDREVGxx"), "A.cpp:N: bad ?");
  const auto last_words = [](int signal, const std::string& errors) {
    return replay_tool::last_words_in({.ending = process::Ending::Signalled, .code = signal, .errors = errors}, "");
  };
  EXPECT_EQ(last_words(SIGABRT, "terminate called after throwing 'x'\n  what():  index 9\nAborted (core dumped)\n"),
            "what(): index N");
  EXPECT_EQ(last_words(SIGSEGV, "emitting block 12\n"), "");
  EXPECT_EQ(replay_tool::death_of({.ending = process::Ending::Exited, .code = 139}), "SIGSEGV");
  EXPECT_EQ(replay_tool::death_of({.ending = process::Ending::Exited, .code = 1}), std::nullopt);
  EXPECT_TRUE(replay_tool::death_of({.ending = process::Ending::Exited, .code = 1, .errors = "AddressSanitizer: x"}));
}

}  // namespace
}  // namespace lockstep
