#pragma once

#include <cstdint>

// Input beyond these is refused before any work is done on it.
namespace lockstep::limits {

inline constexpr std::uint64_t spirv_words = 64'000'000;  // also the id bound
inline constexpr std::uint64_t code_words = 4'000'000;
inline constexpr std::uint64_t case_memory_bytes = 1ULL << 30;
inline constexpr std::uint32_t workgroup_threads = 1024;
inline constexpr std::uint32_t lds_bytes = 65536;

}  // namespace lockstep::limits
