#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace lockstep {

// A hash table for numbering values, whose keys name earlier values. Each key has a home, such as the id of its newest
// operand, and the first key at a home stays there. A walk through the code then walks through the table too, where
// a plain table of a large function misses the cache on every value. Later keys overflow to open addressing.
class NearTable {
 public:
  explicit NearTable(std::size_t homes) : homes_(homes) {}

  // The item that `matches` accepts, or else a zero, which the caller must replace. Equal keys must have the same home
  // and the same hash. The reference lasts until the next call.
  template <class Matches>
  std::uint32_t& find(std::size_t home, std::uint32_t hash, Matches matches) {
    const auto serves = [&](Slot& slot) {
      if (slot.item == 0) slot.hash = hash;
      return slot.item == 0 || (slot.hash == hash && matches(slot.item));
    };
    if (serves(homes_[home])) return homes_[home].item;
    if (2 * overflowed_ >= overflow_.size()) grow();
    for (std::size_t probe = hash;; ++probe) {
      Slot& slot = overflow_[probe & (overflow_.size() - 1)];
      if (!serves(slot)) continue;
      if (slot.item == 0) ++overflowed_;
      return slot.item;
    }
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t item = 0;
  };

  void grow() {
    std::vector<Slot> larger(std::max<std::size_t>(128, 4 * overflow_.size()));
    const std::size_t mask = larger.size() - 1;
    for (const Slot& slot : overflow_) {
      if (slot.item == 0) continue;
      std::size_t probe = slot.hash & mask;
      while (larger[probe].item != 0) probe = (probe + 1) & mask;
      larger[probe] = slot;
    }
    overflow_ = std::move(larger);
  }

  std::vector<Slot> homes_;
  std::vector<Slot> overflow_;
  std::size_t overflowed_ = 0;
};

}  // namespace lockstep
