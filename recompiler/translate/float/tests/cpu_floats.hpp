#pragma once

#include <cstdint>
#include <vector>

#include "recompiler/translate/float/tests/hostile_host.hpp"

namespace lockstep::translate::test {

// Holds every f16, f32 and f64 number exactly.
using Real = long double;

// A binary format, read and written with the CPU's own arithmetic.
struct CpuFormat {
  int width;
  int precision;

  [[nodiscard]] int max_exponent() const { return (1 << (width - precision - 1)) - 1; }
  [[nodiscard]] Real min_normal() const;
  [[nodiscard]] Real decode(std::uint64_t bits) const;
  [[nodiscard]] Real flushed(Real x) const;
  // Rounds in the CPU's current direction. A NaN becomes RDNA's default one.
  [[nodiscard]] std::uint64_t encode(Real x, bool keep_denormals = true) const;
  // Seeded operands without NaNs: edges, sparse significands, close exponents, and sums that cancel.
  [[nodiscard]] std::vector<Operands> samples(int count) const;
};

inline constexpr CpuFormat f16{16, 11};
inline constexpr CpuFormat f32{32, 24};
inline constexpr CpuFormat f64{64, 53};

// Sets the CPU's rounding direction, numbered as in FloatMode, for a scope.
class CpuRounding {
 public:
  explicit CpuRounding(unsigned direction);
  CpuRounding(const CpuRounding&) = delete;
  CpuRounding& operator=(const CpuRounding&) = delete;
  ~CpuRounding();
};

// a * b + c rounded to odd, so that one more rounding to a format above is correct. An exact zero has the sign that
// the current direction gives it.
Real fma_to_odd(Real a, Real b, Real c);

}  // namespace lockstep::translate::test
