#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <unordered_map>
#include <unordered_set>

#include "fuzz/reduce/isolated_check.hpp"
#include "fuzz/reduce/reduce.hpp"

namespace lockstep::fuzz::shrink {

// Asks whether candidates, given as bytes, fail as the original did, and keeps the budget.
class Trials {
 public:
  Trials(IsolatedCheck::Check check, const ReduceOptions& options);

  // Learns the failure from the original. It costs nothing.
  Status start(const Bytes& original);
  // False, without a check, once the budget is spent. A candidate that `admissible` refuses costs part of a check.
  bool fails(const Bytes& candidate, const std::function<bool()>& admissible = {});

  [[nodiscard]] bool was_unsupported(const Bytes& candidate) const;
  [[nodiscard]] bool exhausted() const;
  [[nodiscard]] const std::string& failure() const { return failure_; }

  // `bytes` are those of `test`, which is the original or has failed.
  template <class Case>
  Reduced<Case> conclude(Case test, const Bytes& bytes) {
    return {.test = std::move(test), .verdict = verdict_on(bytes), .checks = checks_, .finished = !exhausted()};
  }

 private:
  [[nodiscard]] Verdict verdict_on(const Bytes& bytes) const;

  IsolatedCheck check_;
  std::uint64_t budget_;  // in parts of a check, as is what was spent
  bool hangs_are_quick_;
  std::uint64_t spent_ = 0;
  std::uint64_t checks_ = 0;
  std::optional<std::chrono::steady_clock::time_point> deadline_;
  std::string failure_;
  std::unordered_set<std::uint64_t> refused_;  // by hash
  std::unordered_set<std::uint64_t> unsupported_;
  std::unordered_map<std::uint64_t, Verdict> failed_;
};

// Delta debugging: offers runs of elements for removal, long ones first and each length from the back. `remove` says
// whether it took the run out. Returns whether any went.
bool remove_runs(const Trials& trials, const std::function<std::size_t()>& size,
                 const std::function<bool(std::size_t first, std::size_t end)>& remove);

template <class Vector>
void erase_run(Vector& elements, std::size_t first, std::size_t end) {
  elements.erase(elements.begin() + static_cast<std::ptrdiff_t>(first),
                 elements.begin() + static_cast<std::ptrdiff_t>(end));
}

// Lowers `value` by bisection, as far as `accept` takes it, and never below `least`.
bool lower(std::uint64_t value, std::uint64_t least, const std::function<bool(std::uint64_t)>& accept);

}  // namespace lockstep::fuzz::shrink
