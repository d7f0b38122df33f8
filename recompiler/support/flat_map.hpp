#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "recompiler/support/random.hpp"

namespace lockstep {

// Maps 64-bit keys to pointers or ids, by open addressing. A slot whose item is null or zero is a free one.
template <class Item>
class FlatMap {
 public:
  // Null or zero for a new key. The reference lasts until the next call.
  Item& operator[](std::uint64_t key) {
    if (2 * taken_ >= slots_.size()) grow();
    Slot& slot = slot_for(slots_, key);
    if (slot.item == Item{}) {
      slot.key = key;
      ++taken_;
    }
    return slot.item;
  }

 private:
  struct Slot {
    std::uint64_t key = 0;
    Item item{};
  };

  static Slot& slot_for(std::vector<Slot>& slots, std::uint64_t key) {
    for (std::uint64_t probe = mix(key);; ++probe) {
      Slot& slot = slots[probe & (slots.size() - 1)];
      if (slot.key == key || slot.item == Item{}) return slot;
    }
  }

  void grow() {
    std::vector<Slot> larger(std::max<std::size_t>(32, 2 * slots_.size()));
    for (const Slot& slot : slots_) {
      if (slot.item != Item{}) slot_for(larger, slot.key) = slot;
    }
    slots_ = std::move(larger);
  }

  std::vector<Slot> slots_;
  std::size_t taken_ = 0;
};

}  // namespace lockstep
