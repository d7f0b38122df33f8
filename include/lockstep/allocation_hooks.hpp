#pragma once

#include <cstddef>
#include <cstdlib>
#include <new>
#include <utility>

#include "lockstep/allocation_failure.hpp"

// Replaces the global operator new for allocation_failure.hpp. Include it in exactly one source file of a program.
// With no watch running, an allocation costs one more test of a thread-local pointer.
//
// Under AddressSanitizer, memory comes from the sanitizer's own nothrow operators and operator delete is left alone, so
// it still reports new[] against delete, new against free, and a delete of the wrong size.

#if defined(__SANITIZE_ADDRESS__)
#define LOCKSTEP_UNDER_ASAN
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define LOCKSTEP_UNDER_ASAN
#endif
#endif

#ifdef LOCKSTEP_UNDER_ASAN
// g++ ships the function without its header.
extern "C" int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void*, std::size_t),
                                                         void (*)(const volatile void*));
#endif

// NOLINTBEGIN(misc-definitions-in-headers): the language forbids a replacement operator to be inline.
namespace lockstep::detail {

constinit thread_local AllocationWatch* current_watch = nullptr;

inline void count_live(const volatile void* memory, int change) {
  if (current_watch != nullptr && memory != nullptr) current_watch->counts.live += change;
}

[[gnu::noinline]] AllocationWatch* exchange_allocation_watch(AllocationWatch* watch) {
#ifdef LOCKSTEP_UNDER_ASAN
  static const int installed =
      __sanitizer_install_malloc_and_free_hooks([](const volatile void* memory, std::size_t) { count_live(memory, 1); },
                                                [](const volatile void* memory) { count_live(memory, -1); });
  if (installed == 0) std::abort();  // every leak would pass
#endif
  return std::exchange(current_watch, watch);
}

inline void number_and_maybe_refuse(AllocationWatch& watch) {
  if (ForeignCode::is_running()) return;
  const std::uint64_t index = watch.counts.attempts++;
  if (!watch.failure || index < watch.failure->index) return;
  if (index > watch.failure->index && watch.failure->how == Failing::Once) return;
  ++watch.counts.refused;
  throw std::bad_alloc{};
}

template <class Source>
void* allocate_from(Source source) {
  if (current_watch != nullptr) [[unlikely]] {
    number_and_maybe_refuse(*current_watch);
  }
  for (;;) {
    if (void* const memory = source()) return memory;
    const std::new_handler handler = std::get_new_handler();
    if (handler == nullptr) throw std::bad_alloc{};
    handler();
  }
}

#ifndef LOCKSTEP_UNDER_ASAN
inline void* counted(void* memory) {
  count_live(memory, 1);
  return memory;
}

inline void release(void* memory) {
  count_live(memory, -1);
  std::free(memory);
}
#endif

}  // namespace lockstep::detail

#ifdef LOCKSTEP_UNDER_ASAN

void* operator new(std::size_t size) {
  return lockstep::detail::allocate_from([=] { return operator new(size, std::nothrow); });
}
void* operator new[](std::size_t size) {
  return lockstep::detail::allocate_from([=] { return operator new[](size, std::nothrow); });
}
void* operator new(std::size_t size, std::align_val_t alignment) {
  return lockstep::detail::allocate_from([=] { return operator new(size, alignment, std::nothrow); });
}
void* operator new[](std::size_t size, std::align_val_t alignment) {
  return lockstep::detail::allocate_from([=] { return operator new[](size, alignment, std::nothrow); });
}

#else

// The library's array and nothrow forms call these. Inlined, g++ would take their malloc and free for a mismatch.
[[gnu::noinline]] void* operator new(std::size_t size) {
  return lockstep::detail::allocate_from([=] { return lockstep::detail::counted(std::malloc(size == 0 ? 1 : size)); });
}
[[gnu::noinline]] void* operator new(std::size_t size, std::align_val_t alignment) {
  const auto unit = static_cast<std::size_t>(alignment);
  const std::size_t rounded = (size / unit + 1) * unit;
  if (rounded < size) throw std::bad_alloc{};
  return lockstep::detail::allocate_from([=] { return lockstep::detail::counted(std::aligned_alloc(unit, rounded)); });
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { lockstep::detail::release(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t) noexcept { lockstep::detail::release(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t) noexcept { lockstep::detail::release(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t, std::align_val_t) noexcept {
  lockstep::detail::release(memory);
}

#endif
// NOLINTEND(misc-definitions-in-headers)
