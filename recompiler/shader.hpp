#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "recompiler/support/bytes.hpp"
#include "recompiler/support/result.hpp"

namespace lockstep {

// The MODE register. The "16" fields also govern f64. The defaults are those usual in games.
struct FloatMode {
  std::uint8_t round32 = 0;  // 0 nearest even, 1 up, 2 down, 3 toward zero
  std::uint8_t round16 = 0;
  std::uint8_t denorm32 = 0;  // bit 0 keeps denormal inputs, bit 1 keeps denormal results
  std::uint8_t denorm16 = 3;
  bool ieee = false;
  bool dx10_clamp = true;
  bool fp16_overflow = false;

  bool operator==(const FloatMode&) const = default;
};

// Where FLAT addresses reach LDS and scratch. Both lie above the 48 bits that regions may use.
inline constexpr std::uint64_t shared_aperture = 0x1'0000'0000'0000;
inline constexpr std::uint64_t private_aperture = 0x2'0000'0000'0000;
inline constexpr std::uint64_t aperture_bytes = 1ULL << 32;

// The state that a compute dispatch starts in. SGPRs hold the user data from s0, then each enabled group id, then the
// group-size word (bits 5:0 waves in the group, 11:6 this wave's index, 31 set in the first wave), then the wave's
// scratch offset. v0 to v2 hold as many components of the thread id as are enabled. EXEC has a bit for each thread. All
// else starts undefined.
struct Launch {
  std::uint32_t wave_size = 32;
  std::array<std::uint32_t, 3> threads{32, 1, 1};
  std::array<std::uint32_t, 3> groups{1, 1, 1};
  Words user_sgprs;
  std::array<bool, 3> group_id{};
  bool group_size_word = false;
  std::uint32_t thread_id_components = 1;
  std::uint32_t lds_bytes = 0;
  FloatMode mode;
  // For each lane. When not zero, an SGPR holds the wave's byte offset into scratch memory:
  // (flat group index * waves_per_group() + wave) * scratch_bytes * wave_size, with x fastest.
  std::uint32_t scratch_bytes = 0;

  [[nodiscard]] std::uint32_t threads_per_group() const { return threads[0] * threads[1] * threads[2]; }
  [[nodiscard]] std::uint32_t waves_per_group() const { return (threads_per_group() + wave_size - 1) / wave_size; }
  [[nodiscard]] std::uint64_t scratch_bytes_per_group() const {
    return std::uint64_t{scratch_bytes} * wave_size * waves_per_group();
  }
  [[nodiscard]] std::uint64_t group_count() const { return std::uint64_t{groups[0]} * groups[1] * groups[2]; }
  bool operator==(const Launch&) const = default;
};

// A mapped range of guest memory. Address and size are multiples of 4, and no two regions overlap.
struct Region {
  std::string name;
  std::uint64_t address = 0;
  std::uint64_t size = 0;
  bool scratch = false;  // starts open, and its final contents are never compared

  bool operator==(const Region&) const = default;
};

// All that is known of a compute shader before it runs: everything but the contents of memory.
struct Shader {
  Words code;
  std::uint64_t code_address = 0x10'0000'0000;
  Launch launch;
  std::vector<Region> regions;

  bool operator==(const Shader&) const = default;
};

// Refuses launch state that hardware does not have, bad regions, and anything past the limits.
Status validate(const Shader& shader);

}  // namespace lockstep
