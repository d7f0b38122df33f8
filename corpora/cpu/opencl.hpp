#pragma once

#include <atomic>
#include <bit>
#include <cmath>
#include <cstdint>

#include "corpora/cpu/kernels.hpp"

// As much of OpenCL C as the kernels use, so that the very same source compiles as C++.
namespace lockstep::corpora::opencl {

using uchar = std::uint8_t;
using uint = std::uint32_t;
using ulong = std::uint64_t;
using std::fma;
using std::sqrt;

inline constexpr uint CLK_LOCAL_MEM_FENCE = 1;
inline constexpr uint CLK_GLOBAL_MEM_FENCE = 2;

inline uint get_local_id(uint dimension) { return dimension == 0 ? work_item_id() : 0; }
inline void barrier(uint /*fences*/) { wait_for_workgroup(); }

inline float as_float(uint bits) { return std::bit_cast<float>(bits); }
inline uint as_uint(float value) { return std::bit_cast<uint>(value); }
inline ulong as_ulong(double value) { return std::bit_cast<ulong>(value); }

inline uint popcount(uint value) { return std::popcount(value); }
inline uint rotate(uint value, uint count) { return std::rotl(value, static_cast<int>(count % 32)); }
inline ulong rotate(ulong value, ulong count) { return std::rotl(value, static_cast<int>(count % 64)); }

inline uint atomic_add(uint* word, uint value) { return std::atomic_ref(*word).fetch_add(value); }
inline uint atomic_max(uint* word, uint value) {
  const std::atomic_ref shared(*word);
  uint old = shared.load();
  while (old < value && !shared.compare_exchange_weak(old, value)) {
  }
  return old;
}

}  // namespace lockstep::corpora::opencl

// One workgroup runs at a time, so a static array serves as its local memory.
#define kernel
#define global
#define local static
#define constant constexpr
