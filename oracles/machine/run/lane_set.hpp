#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "recompiler/support/limits.hpp"

namespace lockstep::machine {

// Some of a workgroup's invocations. Only the first `words` words of the bits are ever read.
struct LaneSet {
  explicit LaneSet(std::uint32_t word_count) : words(word_count) {
    for (std::uint32_t w = 0; w < words; ++w) bits[w] = 0;
  }

  void add(std::uint32_t lane) { bits[lane / 64] |= 1ULL << lane % 64; }
  [[nodiscard]] bool has(std::uint32_t lane) const { return (bits[lane / 64] >> lane % 64 & 1) != 0; }

  // The part that one subgroup has, from its lane 0.
  [[nodiscard]] std::uint64_t slice(std::uint32_t first, std::uint32_t width) const {
    return bits[first / 64] >> first % 64 & ~0ULL >> (64 - width);
  }

  [[nodiscard]] bool empty() const {
    std::uint64_t any = 0;
    for (std::uint32_t w = 0; w < words; ++w) any |= bits[w];
    return any == 0;
  }

  // The set must not be empty.
  [[nodiscard]] std::uint32_t first() const {
    std::uint32_t w = 0;
    while (bits[w] == 0) ++w;
    return 64 * w + static_cast<std::uint32_t>(std::countr_zero(bits[w]));
  }

  template <class Visit>
  void for_each(Visit visit) const {
    for (std::uint32_t w = 0; w < words; ++w) {
      for (std::uint64_t rest = bits[w]; rest != 0; rest &= rest - 1) {
        visit(64 * w + static_cast<std::uint32_t>(std::countr_zero(rest)));
      }
    }
  }

  bool operator==(const LaneSet& other) const {
    std::uint64_t differences = 0;
    for (std::uint32_t w = 0; w < words; ++w) differences |= bits[w] ^ other.bits[w];
    return differences == 0;
  }
  LaneSet& operator|=(const LaneSet& other) {
    for (std::uint32_t w = 0; w < words; ++w) bits[w] |= other.bits[w];
    return *this;
  }
  LaneSet& operator&=(const LaneSet& other) {
    for (std::uint32_t w = 0; w < words; ++w) bits[w] &= other.bits[w];
    return *this;
  }
  LaneSet& operator-=(const LaneSet& other) {
    for (std::uint32_t w = 0; w < words; ++w) bits[w] &= ~other.bits[w];
    return *this;
  }

  std::array<std::uint64_t, limits::workgroup_threads / 64> bits;
  std::uint32_t words;
};

inline LaneSet operator&(LaneSet left, const LaneSet& right) { return left &= right; }
inline LaneSet operator-(LaneSet left, const LaneSet& right) { return left -= right; }

}  // namespace lockstep::machine
