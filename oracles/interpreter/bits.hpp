#pragma once

#include <bit>
#include <cstdint>

namespace lockstep::interp {

using u8 = std::uint8_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;
using u128 = __uint128_t;
using i128 = __int128_t;

inline constexpr u64 all_ones = ~u64{0};

constexpr u64 low_mask(unsigned count) { return count >= 64 ? all_ones : (u64{1} << count) - 1; }
constexpr bool bit(u64 value, u64 index) { return (value >> index & 1) != 0; }
constexpr u64 field(u64 value, unsigned first, unsigned count) { return value >> first & low_mask(count); }

// `width` is 1 to 64.
constexpr i64 sign_extend(u64 value, unsigned width) { return static_cast<i64>(value << (64 - width)) >> (64 - width); }

constexpr u64 reverse_bits(u64 value, unsigned width) {
  u64 reversed = 0;
  for (unsigned i = 0; i < width; ++i) reversed = reversed << 1 | field(value, i, 1);
  return reversed;
}

// A value and the bits of it that hardware leaves open.
struct Marked {
  u64 value = 0;
  u64 open = 0;
};

constexpr Marked field(Marked whole, unsigned first, unsigned count) {
  return {field(whole.value, first, count), field(whole.open, first, count)};
}

// The bits of `whole` that `part` lands on are clear.
constexpr Marked with_field(Marked whole, unsigned first, Marked part) {
  return {whole.value | part.value << first, whole.open | part.open << first};
}

// One set bit that is known decides the question, whatever the open bits hold.
constexpr Marked is_nonzero(Marked x) { return {x.value != 0, x.open != 0 && (x.value & ~x.open) == 0}; }

// The indices of the set bits, in rising order: for (const unsigned lane : SetBits{exec}).
struct SetBits {
  u64 rest;

  [[nodiscard]] SetBits begin() const { return *this; }
  static SetBits end() { return {0}; }
  unsigned operator*() const { return static_cast<unsigned>(std::countr_zero(rest)); }
  void operator++() { rest &= rest - 1; }
  bool operator==(const SetBits&) const = default;
};

}  // namespace lockstep::interp
