#pragma once

#include <algorithm>
#include <cfenv>
#include <cstddef>
#include <cstdint>

#include "oracles/machine/arithmetic/kernels.hpp"

// Turns a function of one lane into a loop over registers, compiled once for each vector unit.
#if defined(__x86_64__)
#define LOCKSTEP_AVX2 gnu::target("avx2,fma,bmi,bmi2,popcnt")
#define LOCKSTEP_AVX512 gnu::target("avx2,fma,bmi,bmi2,popcnt,avx512f,avx512dq,avx512bw,avx512vl,avx512cd")
#else
#define LOCKSTEP_AVX2
#define LOCKSTEP_AVX512
#endif

// A register is a few vectors long: unrolled code would seldom run, and is slow to compile.
#if defined(__clang__)
#define LOCKSTEP_SHORT_LOOP _Pragma("clang loop interleave_count(1) unroll(disable)")
#else
#define LOCKSTEP_SHORT_LOOP
#endif

namespace lockstep::machine::lanes {

template <class Function>
struct Signature;
template <class R, class A>
struct Signature<R (*)(A)> {
  template <auto f>
  [[gnu::always_inline]] static R at(const void* a, const void*, const void*, std::size_t i) {
    return f(static_cast<const A*>(a)[i]);
  }
};
template <class R, class A, class B>
struct Signature<R (*)(A, B)> {
  template <auto f>
  [[gnu::always_inline]] static R at(const void* a, const void* b, const void*, std::size_t i) {
    return f(static_cast<const A*>(a)[i], static_cast<const B*>(b)[i]);
  }
};
template <class R, class A, class B, class C>
struct Signature<R (*)(A, B, C)> {
  template <auto f>
  [[gnu::always_inline]] static R at(const void* a, const void* b, const void* c, std::size_t i) {
    return f(static_cast<const A*>(a)[i], static_cast<const B*>(b)[i], static_cast<const C*>(c)[i]);
  }
};

// Tells the compiler that no lanes are left over after the last vector.
constexpr std::size_t whole_blocks(std::size_t count) { return count / lane_block * lane_block; }

template <auto f>
[[gnu::always_inline]] inline void compute_all(void* __restrict result, const void* a, const void* b, const void* c,
                                               std::size_t count) {
  using Lane = decltype(Signature<decltype(f)>::template at<f>(a, b, c, 0));
  static_assert(sizeof(Lane) >= 4);
  LOCKSTEP_SHORT_LOOP
  for (std::size_t i = 0; i < whole_blocks(count); ++i) {
    static_cast<Lane*>(result)[i] = Signature<decltype(f)>::template at<f>(a, b, c, i);
  }
}

template <auto f>
[[gnu::always_inline]] inline bool test_all(std::uint64_t* __restrict bits, const void* a, const void* b, const void* c,
                                            std::size_t count) {
  std::uint64_t any = 0;
  for (std::size_t first = 0; first < count; first += 64) {
    const std::size_t in_word = whole_blocks(std::min<std::size_t>(64, count - first));
    std::uint64_t word = 0;
    LOCKSTEP_SHORT_LOOP
    for (std::size_t i = 0; i < in_word; ++i) {
      word |= std::uint64_t{Signature<decltype(f)>::template at<f>(a, b, c, first + i)} << i;
    }
    bits[first / 64] = word;
    any |= word;
  }
  return any != 0;
}

template <auto f>
void loop(void* __restrict result, const void* a, const void* b, const void* c, std::size_t count) {
  compute_all<f>(result, a, b, c, count);
}
template <auto f>
[[LOCKSTEP_AVX2]] void loop_avx2(void* __restrict result, const void* a, const void* b, const void* c,
                                 std::size_t count) {
  compute_all<f>(result, a, b, c, count);
}
template <auto f>
[[LOCKSTEP_AVX512]] void loop_avx512(void* __restrict result, const void* a, const void* b, const void* c,
                                     std::size_t count) {
  compute_all<f>(result, a, b, c, count);
}

template <auto f>
bool test(std::uint64_t* bits, const void* a, const void* b, const void* c, std::size_t count) {
  return test_all<f>(bits, a, b, c, count);
}
template <auto f>
[[LOCKSTEP_AVX2]] bool test_avx2(std::uint64_t* bits, const void* a, const void* b, const void* c, std::size_t count) {
  return test_all<f>(bits, a, b, c, count);
}
template <auto f>
[[LOCKSTEP_AVX512]] bool test_avx512(std::uint64_t* bits, const void* a, const void* b, const void* c,
                                     std::size_t count) {
  return test_all<f>(bits, a, b, c, count);
}

// Only what is `common` is worth the time that compiling it three times takes.
template <auto f, bool common = true>
LaneFunction best_loop([[maybe_unused]] VectorUnit unit) {
  if constexpr (common) {
    if (unit == VectorUnit::Avx512) return loop_avx512<f>;
    if (unit == VectorUnit::Avx2) return loop_avx2<f>;
  }
  return loop<f>;
}

template <auto f, bool common = true>
LaneTest best_test([[maybe_unused]] VectorUnit unit) {
  if constexpr (common) {
    if (unit == VectorUnit::Avx512) return test_avx512<f>;
    if (unit == VectorUnit::Avx2) return test_avx2<f>;
  }
  return test<f>;
}

template <auto f, int mode>
void loop_in_mode(void* result, const void* a, const void* b, const void* c, std::size_t count) {
  // Volatile, so that the arithmetic cannot be inlined and moved across the change of mode.
  const volatile LaneFunction opaque = loop<f>;
  const int before = std::fegetround();
  std::fesetround(mode);
  opaque(result, a, b, c, count);
  std::fesetround(before);
}

// For a function that rounds as the CPU is told to.
template <auto f, bool common = true>
LaneFunction rounding_loop(Rounding rounding, VectorUnit unit) {
  switch (rounding) {
    case Rounding::TowardZero: return loop_in_mode<f, FE_TOWARDZERO>;
    case Rounding::Up: return loop_in_mode<f, FE_UPWARD>;
    case Rounding::Down: return loop_in_mode<f, FE_DOWNWARD>;
    default: return best_loop<f, common>(unit);
  }
}

}  // namespace lockstep::machine::lanes
