#pragma once

#include <cstdint>
#include <new>
#include <optional>
#include <string>

#include "lockstep/foreign_code.hpp"

// Counts this thread's calls of operator new, and makes chosen ones throw. One source file of the program must include
// lockstep/allocation_hooks.hpp; without it, the program does not link.
namespace lockstep {

enum class Failing : std::uint8_t { Once, Persistently };
inline constexpr Failing both_ways_of_failing[] = {Failing::Once, Failing::Persistently};

struct FailurePoint {
  std::uint64_t index = 0;  // of the first allocation to fail, from 0
  Failing how = Failing::Once;
};

inline std::string describe(const FailurePoint& point) {
  return "allocation " + std::to_string(point.index) +
         (point.how == Failing::Once ? " fails" : " and all later ones fail");
}

struct AllocationCounts {
  std::uint64_t attempts = 0;  // outside ForeignCode
  std::uint64_t refused = 0;
  std::int64_t live = 0;  // allocated less freed, in foreign code too
  bool threw = false;     // the work ended with std::bad_alloc
};

namespace detail {

struct AllocationWatch {
  std::optional<FailurePoint> failure;
  AllocationCounts counts;
};

// Returns the watch that it replaces. Defined in allocation_hooks.hpp.
AllocationWatch* exchange_allocation_watch(AllocationWatch* watch);

// An inner watch takes over the numbering, but what it leaves live is live for the outer one too.
class WatchScope {
 public:
  explicit WatchScope(AllocationWatch& watch) : watch_(watch), outer_(exchange_allocation_watch(&watch)) {}
  WatchScope(const WatchScope&) = delete;
  WatchScope& operator=(const WatchScope&) = delete;
  ~WatchScope() {
    exchange_allocation_watch(outer_);
    if (outer_ != nullptr) outer_->counts.live += watch_.counts.live;
  }

 private:
  AllocationWatch& watch_;
  AllocationWatch* outer_;
};

}  // namespace detail

// Runs the work, with that failure if one is given. Catches std::bad_alloc and nothing else.
template <class Work>
AllocationCounts watch_allocations(Work&& work, std::optional<FailurePoint> failure = std::nullopt) {
  detail::AllocationWatch watch{failure, {}};
  {
    const detail::WatchScope scope{watch};
    try {
      work();
    } catch (const std::bad_alloc&) {
      watch.counts.threw = true;
    }
  }
  return watch.counts;
}

// The same for work that can be repeated and should free all that it allocates. If anything stays live, the work runs
// again and that run counts: a table that is built on first use is no leak, and a leak comes back.
template <class Work>
AllocationCounts watch_for_leaks(Work&& work, std::optional<FailurePoint> failure = std::nullopt) {
  const AllocationCounts first = watch_allocations(work, failure);
  return first.live > 0 ? watch_allocations(work, failure) : first;
}

}  // namespace lockstep
