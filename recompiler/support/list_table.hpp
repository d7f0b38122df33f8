#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace lockstep {

// A fixed list for each index, all in one array: a vector of vectors would cost an allocation and a cache miss a list.
template <class Item>
class ListTable {
 public:
  ListTable() = default;

  // Calls fill(add) twice, first to count. Each add(index, item) appends to that index's list.
  template <class Fill>
  ListTable(std::size_t lists, Fill fill) : starts_(lists + 2) {
    fill([&](std::size_t index, const Item&) { ++starts_[index + 2]; });
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    items_.resize(starts_.back());
    fill([&](std::size_t index, const Item& item) { items_[starts_[index + 1]++] = item; });
  }

  std::span<const Item> operator[](std::size_t index) const {
    return {items_.data() + starts_[index], items_.data() + starts_[index + 1]};
  }

 private:
  std::vector<std::uint32_t> starts_;
  std::vector<Item> items_;
};

}  // namespace lockstep
