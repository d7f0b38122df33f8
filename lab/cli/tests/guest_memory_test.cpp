#include <cstring>

#include <gtest/gtest.h>
#include <lockstep/adapter.hpp>
#include <sys/mman.h>

namespace lockstep::adapter {
namespace {

constexpr std::uint64_t span = 1 << 20;

// No fixed address is free on every system and under every sanitizer.
std::uint64_t free_address() {
  void* const start = mmap(nullptr, span, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(start, span);
  return reinterpret_cast<std::uintptr_t>(start);
}

std::uint32_t word_at(std::uint64_t address) {
  std::uint32_t word = 0;
  std::memcpy(&word, GuestMemory::pointer(address), sizeof word);
  return word;
}

TEST(GuestMemory, PutsRegionsAndCodeAtTheirAddressesEvenWhenTheySharePages) {
  const std::uint64_t base = free_address();
  Request request{.code = {0xbf810000},
                  .code_address = base + 0x100,
                  .regions = {{"late", base + 0x20008, 8, false, {9}},
                              {"long", base + 0x200, 0x1fe04, false, {1, 2, 3, 4}},
                              {"short", base + 0x10, 4, false, {5, 0, 0, 0, 6}}}};
  {
    const GuestMemory memory(request);
    ASSERT_TRUE(memory);
    EXPECT_EQ((Words{word_at(base + 0x100), word_at(base + 0x200), word_at(base + 0x20000), word_at(base + 0x20008),
                     word_at(base + 0x10), word_at(base + 0x14)}),
              (Words{0xbf810000, 0x04030201, 0, 9, 5, 0}));
  }
  request.regions[0].contents.clear();
  const GuestMemory again(request);
  ASSERT_TRUE(again);
  EXPECT_EQ(word_at(base + 0x20008), 0U);
}

TEST(GuestMemory, LeavesTheMappingsOfTheProcessAlone) {
  static volatile std::uint32_t own = 7;
  const std::uint64_t base = free_address();
  const Region free{"free", base, 4};
  for (const std::uint64_t address : {std::uint64_t{reinterpret_cast<std::uintptr_t>(&own)}, std::uint64_t{0},
                                      std::uint64_t{1} << 62, ~std::uint64_t{3}}) {
    EXPECT_FALSE(GuestMemory({.regions = {free, {"taken", address, 4, false, {1, 1, 1, 1}}}})) << address;
  }
  EXPECT_EQ(+own, 7U);
  EXPECT_TRUE(GuestMemory({.regions = {free}}));
}

}  // namespace
}  // namespace lockstep::adapter
