#include <cstdint>
#include <map>
#include <vector>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "recompiler/support/list_table.hpp"
#include "recompiler/support/near_table.hpp"
#include "recompiler/support/random.hpp"

namespace lockstep {
namespace {

using testing::ElementsAre;

TEST(ListTable, KeepsTheOrderWithinEachList) {
  const ListTable<int> table(4, [](auto add) {
    add(2, 7);
    add(0, 8);
    add(2, 5);
  });
  const auto list = [&](std::size_t index) { return std::vector(table[index].begin(), table[index].end()); };
  EXPECT_THAT(list(0), ElementsAre(8));
  EXPECT_THAT(list(1), ElementsAre());
  EXPECT_THAT(list(2), ElementsAre(7, 5));
  EXPECT_THAT(list(3), ElementsAre());
}

TEST(NearTable, FindsWhatAMapFindsWhenHomesAndHashesCollide) {
  constexpr std::uint32_t homes = 7;
  NearTable table(homes);
  std::vector<std::uint32_t> keys{0};  // by item
  std::map<std::uint32_t, std::uint32_t> expected;
  for (std::uint32_t step = 1; step <= 3000; ++step) {
    const std::uint32_t key = keys.emplace_back(mix(step) % 1000);
    const auto hash = static_cast<std::uint32_t>(mix(key / 20));
    std::uint32_t& item = table.find(key % homes, hash, [&](std::uint32_t other) { return keys[other] == key; });
    if (item == 0) item = step;
    ASSERT_EQ(item, expected.emplace(key, step).first->second) << "step " << step;
  }
}

}  // namespace
}  // namespace lockstep
