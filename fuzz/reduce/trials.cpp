#include "fuzz/reduce/trials.hpp"

#include <algorithm>
#include <bit>

#include "recompiler/support/random.hpp"

namespace lockstep::fuzz::shrink {
namespace {

constexpr std::uint64_t parts_per_check = 4;
// A check that runs into its time limit takes as long as thousands of others.
constexpr std::uint64_t checks_per_timeout = 100;

std::uint64_t hash_of(const Bytes& bytes) {
  std::uint64_t hash = bytes.size();
  for (const std::uint32_t word : to_words(bytes)) hash = mix(hash + word);
  return hash;
}

}  // namespace

Trials::Trials(IsolatedCheck::Check check, const ReduceOptions& options)
    : check_(std::move(check), options.isolation),
      budget_(std::min(options.checks, UINT64_MAX / parts_per_check) * parts_per_check),
      hangs_are_quick_(options.hangs_are_quick) {
  if (options.time) deadline_ = std::chrono::steady_clock::now() + *options.time;
}

Status Trials::start(const Bytes& original) {
  Verdict verdict = check_(original);
  if (verdict.agrees()) return bad_input("the case does not fail");
  if (!verdict.is_mismatch()) return bad_input("the case does not fail, and is undecided: {}", verdict.explanation);
  failure_ = verdict.signature;
  failed_.emplace(hash_of(original), std::move(verdict));
  return {};
}

bool Trials::fails(const Bytes& candidate, const std::function<bool()>& admissible) {
  const std::uint64_t hash = hash_of(candidate);
  if (exhausted() || refused_.contains(hash)) return false;
  if (failed_.contains(hash)) return true;
  if (admissible && !admissible()) {
    ++spent_;
  } else {
    Verdict verdict = check_(candidate);
    ++checks_;
    const bool timed_out = verdict.signature == "compile-hang" || (verdict.signature == "hang" && !hangs_are_quick_);
    spent_ += parts_per_check * (timed_out ? checks_per_timeout : 1);
    if (verdict.is_mismatch() && verdict.signature == failure_) return failed_.emplace(hash, std::move(verdict)).second;
    if (verdict.kind == Verdict::Kind::Unsupported) unsupported_.insert(hash);
  }
  refused_.insert(hash);
  return false;
}

bool Trials::was_unsupported(const Bytes& candidate) const { return unsupported_.contains(hash_of(candidate)); }

bool Trials::exhausted() const {
  return spent_ >= budget_ || (deadline_ && std::chrono::steady_clock::now() > *deadline_);
}

Verdict Trials::verdict_on(const Bytes& bytes) const { return failed_.at(hash_of(bytes)); }

bool remove_runs(const Trials& trials, const std::function<std::size_t()>& size,
                 const std::function<bool(std::size_t first, std::size_t end)>& remove) {
  bool removed = false;
  for (std::size_t length = std::bit_ceil(size()); length > 0; length /= 2) {
    for (std::size_t end = size(); end > 0 && !trials.exhausted();) {
      const std::size_t first = end - std::min(end, length);
      removed |= remove(first, end);
      end = std::min(first, size());
    }
  }
  return removed;
}

bool lower(std::uint64_t value, std::uint64_t least, const std::function<bool(std::uint64_t)>& accept) {
  if (value <= least) return false;
  if (accept(least)) return true;
  const std::uint64_t before = value;
  while (value - least > 1) {
    const std::uint64_t middle = least + (value - least) / 2;
    (accept(middle) ? value : least) = middle;
  }
  return value != before;
}

}  // namespace lockstep::fuzz::shrink
