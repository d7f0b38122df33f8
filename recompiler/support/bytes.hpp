#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

namespace lockstep {

static_assert(std::endian::native == std::endian::little, "guest memory is copied, not converted");

using Bytes = std::vector<std::uint8_t>;
using Words = std::vector<std::uint32_t>;

// The caller has checked that the value lies inside `bytes`.
template <class T>
T load(std::span<const std::uint8_t> bytes, std::size_t offset) {
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

template <class T>
void store(std::span<std::uint8_t> bytes, std::size_t offset, T value) {
  std::memcpy(bytes.data() + offset, &value, sizeof value);
}

inline Bytes to_bytes(std::span<const std::uint32_t> words) {
  const auto* first = reinterpret_cast<const std::uint8_t*>(words.data());
  return {first, first + words.size_bytes()};
}

// A last, partial word is padded with zeros.
inline Words to_words(std::span<const std::uint8_t> bytes) {
  Words words((bytes.size() + 3) / 4);
  if (!bytes.empty()) std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

constexpr std::uint64_t round_up(std::uint64_t value, std::uint64_t step) { return (value + step - 1) / step * step; }

}  // namespace lockstep
