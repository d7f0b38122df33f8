#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <type_traits>

#include "recompiler/ir/program.hpp"

// A large function does not fit the cache, and short blocks and removed values defeat the processor's own prefetching.
// These walks over values, or over blocks, ask for memory some steps before they reach it.
namespace lockstep::ir {

inline constexpr std::ptrdiff_t prefetch_distance = 96;  // in values

inline void prefetch(const Value* value) {
  __builtin_prefetch(value);
  __builtin_prefetch(reinterpret_cast<const char*>(value) + 64);
}

// Asks for the values that a walk over this list comes to before it has asked for any.
void prefetch_start(const auto& values, std::size_t count = prefetch_distance) {
  for (std::size_t index = 0; index < std::min(values.size(), count); ++index) prefetch(values[index]);
}

template <class Position>
class Scan {
 public:
  Scan(Position first, Position last, std::size_t head)
      : at_(first), last_(last), head_(last - first < few_blocks ? 0 : head) {}

  [[nodiscard]] Scan begin() const { return *this; }
  [[nodiscard]] std::default_sentinel_t end() const { return {}; }
  bool operator==(std::default_sentinel_t) const { return at_ == last_; }
  auto operator*() const { return *at_; }

  void operator++() {
    const std::ptrdiff_t left = last_ - ++at_;
    if constexpr (std::is_convertible_v<decltype(*at_), const Value*>) {
      if (left > prefetch_distance) prefetch(at_[prefetch_distance]);
    } else if (head_ != 0 && left > 12) {
      // A block, its list and its values: each is known only once the one before has come.
      __builtin_prefetch(at_[12]);
      __builtin_prefetch(&at_[12]->predecessors);
      const Block& later = *at_[8];
      for (std::size_t index = 0; index < std::min(later.values.size(), head_); index += 8) {
        __builtin_prefetch(&later.values[index]);
      }
      prefetch_start(at_[4]->values, head_);
    }
  }

 private:
  static constexpr std::ptrdiff_t few_blocks = 200;  // they stay in the cache

  Position at_;
  Position last_;
  std::size_t head_;  // how many values of each block to ask for
};

auto forwards(const auto& list) { return Scan(list.begin(), list.end(), prefetch_distance); }
auto backwards(const auto& list) { return Scan(list.rbegin(), list.rend(), prefetch_distance); }
// For a walk over blocks that reads only their phis.
auto heads_of(const auto& blocks) { return Scan(blocks.begin(), blocks.end(), 8); }

}  // namespace lockstep::ir
