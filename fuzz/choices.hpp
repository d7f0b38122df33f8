#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>

#include "recompiler/support/random.hpp"

namespace lockstep::fuzz {

// The decisions of a generator, drawn from a seed or from a fuzzer's bytes. Zero is always the simplest choice, and
// is what bytes give once they have run out. Draw in separate statements, never twice among one call's arguments:
// compilers order those differently, and a seed must give the same case everywhere.
class Choices {
 public:
  explicit Choices(std::uint64_t seed) : random_(seed), seeded_(true) {}
  explicit Choices(std::span<const std::uint8_t> bytes) : bytes_(bytes) {}

  // Case `index` of the run with this seed, whichever job makes it.
  static Choices for_case(std::uint64_t seed, std::uint64_t index) { return Choices{mix(mix(seed) + index)}; }

  std::uint32_t below(std::uint32_t bound) {
    if (bound <= 1) return 0;
    return static_cast<std::uint32_t>(draw(bound <= 0x100 ? 1 : bound <= 0x10000 ? 2 : 4) % bound);
  }
  std::uint32_t between(std::uint32_t low, std::uint32_t high) { return low + below(high - low + 1); }
  bool one_in(std::uint32_t odds) { return below(odds) == odds - 1; }
  std::uint32_t word() { return static_cast<std::uint32_t>(draw(4)); }
  std::uint64_t wide() { return draw(8); }

  template <class Range>
  const auto& pick(const Range& options) {
    return std::data(options)[below(static_cast<std::uint32_t>(std::size(options)))];
  }
  template <class T>
  T pick(std::initializer_list<T> options) {
    return options.begin()[below(static_cast<std::uint32_t>(options.size()))];
  }

 private:
  std::uint64_t draw(unsigned byte_count) {
    if (seeded_) return random_.next();
    std::uint64_t value = 0;
    for (unsigned i = 0; i < byte_count && !bytes_.empty(); ++i) {
      value |= std::uint64_t{bytes_.front()} << (8 * i);
      bytes_ = bytes_.subspan(1);
    }
    return value;
  }

  Random random_{0};
  std::span<const std::uint8_t> bytes_;
  bool seeded_ = false;
};

}  // namespace lockstep::fuzz
