#include "lab/campaign/distinct_count.hpp"

#include <algorithm>

namespace lockstep::lab {

void DistinctCount::add(std::uint64_t hash) {
  ++added;
  if (smallest.size() == capacity && hash >= *smallest.rbegin()) return;
  smallest.insert(hash);
  if (smallest.size() > capacity) smallest.erase(std::prev(smallest.end()));
}

void DistinctCount::merge(const DistinctCount& other) {
  const std::uint64_t total = added + other.added;
  for (const std::uint64_t hash : other.smallest) add(hash);
  added = total;
}

std::uint64_t DistinctCount::count() const {
  if (smallest.size() < capacity) return smallest.size();
  const double covered = static_cast<double>(*smallest.rbegin()) / 0x1p64;
  const double estimate = std::max<double>(capacity, (capacity - 1) / covered);
  return static_cast<std::uint64_t>(std::min(estimate, static_cast<double>(added)));
}

}  // namespace lockstep::lab
