#pragma once

#include <algorithm>
#include <array>

// The functions, not the macros, so that a Real converts.
#define MPFR_USE_NO_MACRO
#include <mpfr.h>

#include "oracles/interpreter/bits.hpp"
#include "recompiler/shader.hpp"

namespace lockstep::interp {

// An MPFR number that frees itself.
class Real {
 public:
  explicit Real(mpfr_prec_t precision = 128) { mpfr_init2(&value_, precision); }
  Real(Real&& other) noexcept : Real(MPFR_PREC_MIN) { mpfr_swap(&value_, &other.value_); }
  Real(const Real&) = delete;
  Real& operator=(const Real&) = delete;
  Real& operator=(Real&&) = delete;
  ~Real() { mpfr_clear(&value_); }

  operator mpfr_ptr() const { return &value_; }  // NOLINT(google-explicit-constructor)

 private:
  mutable __mpfr_struct value_{};
};

// f16, f32 or f64, to and from MPFR's numbers under the MODE fields that govern it.
struct Precision {
  unsigned width;

  [[nodiscard]] unsigned fraction_bits() const { return width == 16 ? 10 : width == 32 ? 23 : 52; }
  [[nodiscard]] long bias() const { return width == 16 ? 15 : width == 32 ? 127 : 1023; }
  [[nodiscard]] u64 sign() const { return u64{1} << (width - 1); }
  [[nodiscard]] u64 power_of_two(long exponent) const { return static_cast<u64>(bias() + exponent) << fraction_bits(); }
  [[nodiscard]] u64 infinity() const { return power_of_two(bias() + 1); }
  [[nodiscard]] bool is_nan(u64 x) const { return (x & ~sign()) > infinity() && x <= low_mask(width); }
  [[nodiscard]] unsigned denormals(const FloatMode& mode) const { return width == 32 ? mode.denorm32 : mode.denorm16; }
  [[nodiscard]] mpfr_rnd_t direction(const FloatMode& mode) const {
    return std::array{MPFR_RNDN, MPFR_RNDU, MPFR_RNDD, MPFR_RNDZ}[width == 32 ? mode.round32 : mode.round16];
  }

  [[nodiscard]] Real decode(u64 x, const FloatMode& mode) const {
    Real value;
    if (is_nan(x)) return value;
    const auto biased = static_cast<long>((x & ~sign()) >> fraction_bits());
    u64 significand = field(x, 0, fraction_bits()) | u64{biased != 0} << fraction_bits();
    if (biased == 0 && !bit(denormals(mode), 0)) significand = 0;
    mpfr_set_ui_2exp(value, significand, std::max(biased, 1L) - bias() - fraction_bits(), MPFR_RNDN);
    if ((x & ~sign()) == infinity()) mpfr_set_inf(value, 1);
    mpfr_setsign(value, value, static_cast<int>((x & sign()) != 0), MPFR_RNDN);
    return value;
  }

  // `compute(result, direction)` is one MPFR operation. It rounds with an unbounded exponent, which is where hardware
  // decides to flush; MPFR then fits the value to the format's range without rounding twice.
  template <class Compute>
  [[nodiscard]] u64 encode(const FloatMode& mode, const Compute& compute) const {
    const Real value(fraction_bits() + 1);
    const int inexact = compute(value, direction(mode));
    if (mpfr_nan_p(value) != 0) return infinity() + 1;
    const u64 negative = mpfr_signbit(value) != 0 ? sign() : 0;
    const long least_normal = 2 - bias();  // MPFR's significands are below one
    if (mpfr_regular_p(value) != 0 && mpfr_get_exp(value) < least_normal && !bit(denormals(mode), 1)) return negative;

    const mpfr_exp_t lowest = mpfr_get_emin();
    const mpfr_exp_t highest = mpfr_get_emax();
    mpfr_set_emin(least_normal - fraction_bits());
    mpfr_set_emax(bias() + 1);
    mpfr_subnormalize(value, mpfr_check_range(value, inexact, direction(mode)), direction(mode));
    mpfr_set_emin(lowest);
    mpfr_set_emax(highest);

    if (mpfr_regular_p(value) == 0) return negative | (mpfr_inf_p(value) != 0 ? infinity() : 0);
    const long exponent = std::max(mpfr_get_exp(value), least_normal);
    mpfr_abs(value, value, MPFR_RNDN);
    mpfr_mul_2si(value, value, fraction_bits() + 1 - exponent, MPFR_RNDN);
    return negative | (power_of_two(exponent - 2) + mpfr_get_ui(value, MPFR_RNDN));
  }
};

inline constexpr Precision half{16};
inline constexpr Precision single{32};
inline constexpr Precision twice{64};

}  // namespace lockstep::interp
