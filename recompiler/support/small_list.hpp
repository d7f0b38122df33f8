#pragma once

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

namespace lockstep {

// A list of plain values that needs no allocation for its first few. A caller can make all the room that it needs
// before it changes anything.
template <class T, std::uint32_t inline_capacity>
class SmallList {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  SmallList() : heap_(nullptr) {}
  SmallList(const SmallList&) = delete;
  SmallList& operator=(const SmallList&) = delete;
  ~SmallList() { release(); }

  [[nodiscard]] std::uint32_t size() const { return size_; }
  [[nodiscard]] std::span<T> items() { return {on_heap() ? heap_ : inline_, size_}; }
  [[nodiscard]] std::span<const T> items() const { return {on_heap() ? heap_ : inline_, size_}; }

  // At least doubles the capacity when it grows: reserving only the need would make many small additions quadratic.
  void make_room(std::size_t extra) {
    if (size_ + extra > capacity_) grow(std::max<std::size_t>(size_ + extra, std::size_t{2} * capacity_));
  }

  void make_exact_room(std::size_t extra) {
    if (size_ + extra > capacity_) grow(size_ + extra);
  }

  // Moves the other list's items to the end of this one, last first. If the allocation fails, nothing has changed.
  void take_reversed(SmallList& other) {
    const std::uint32_t total = size_ + other.size_;
    const std::span<T> taken = other.items();
    if (total > capacity_ && total <= other.capacity_) {
      // Its buffer holds both, and fresh memory costs more to touch than all the copying.
      std::ranges::reverse_copy(items(), other.heap_ + other.size_);
      std::reverse(other.heap_, other.heap_ + total);
      release();
      heap_ = other.heap_;
      capacity_ = other.capacity_;
      other.capacity_ = inline_capacity;
    } else {
      make_room(taken.size());
      std::ranges::reverse_copy(taken, items().data() + size_);
    }
    size_ = total;
    other.size_ = 0;
  }

  void push_into_room(T item) {
    assert(size_ < capacity_);
    if (on_heap()) {
      heap_[size_++] = item;
    } else {
      inline_[size_++] = item;
    }
  }

  void truncate(std::size_t size) { size_ = static_cast<std::uint32_t>(size); }

 private:
  [[nodiscard]] bool on_heap() const { return capacity_ > inline_capacity; }

  [[gnu::noinline]] void grow(std::size_t capacity) {
    T* const larger = std::allocator<T>().allocate(capacity);
    std::uninitialized_copy_n(items().data(), size_, larger);
    release();
    heap_ = larger;
    capacity_ = static_cast<std::uint32_t>(capacity);
  }

  void release() {
    if (on_heap()) std::allocator<T>().deallocate(heap_, capacity_);
  }

  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = inline_capacity;
  union {
    T* heap_;
    T inline_[inline_capacity];
  };
};

}  // namespace lockstep
