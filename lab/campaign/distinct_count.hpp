#pragma once

#include <cstdint>
#include <set>

namespace lockstep::lab {

// Counts distinct hashes in fixed memory by keeping the smallest. The count is exact up to `capacity`; beyond it, the
// standard error is 0.8%.
struct DistinctCount {
  static constexpr std::size_t capacity = 16384;

  std::set<std::uint64_t> smallest;
  std::uint64_t added = 0;  // repeats included

  // Hashes must be spread evenly over all 64 bits.
  void add(std::uint64_t hash);
  // What both hold is counted once.
  void merge(const DistinctCount& other);
  [[nodiscard]] std::uint64_t count() const;
};

}  // namespace lockstep::lab
