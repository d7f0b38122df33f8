// The soft floats against the CPU's IEEE arithmetic, in all four rounding directions.
#include "oracles/interpreter/soft_float.hpp"

#include <cfenv>
#include <cmath>
#include <random>
#include <type_traits>

#include <gtest/gtest.h>

namespace lockstep::interp::soft {
namespace {

constexpr int samples = 20'000;

template <class Float>
using BitsOf = std::conditional_t<sizeof(Float) == 4, u32, u64>;

template <class Float>
Float as_float(u64 x) {
  return std::bit_cast<Float>(static_cast<BitsOf<Float>>(x));
}

// Crowds the exponents at both ends and the middle, and makes the long runs of equal bits that ties come from.
u64 draw(std::mt19937_64& random, const Env& env) {
  const u64 top = env.infinity >> env.fraction_bits;
  const u64 near = random() % 4;
  const std::array<u64, 6> exponents{near,          top - near, top / 2 + near, top / 4 + near, top / 2 - random() % 15,
                                     random() % top};
  const u64 noise = random();
  const u64 run = low_mask(random() % env.fraction_bits);
  const std::array<u64, 6> fractions{0, noise, noise & ~run, noise | run, run, noise & run};
  const u64 exponent = exponents[random() % exponents.size()];
  const u64 fraction = fractions[random() % fractions.size()] & low_mask(env.fraction_bits);
  return (random() & env.sign) | exponent << env.fraction_bits | fraction;
}

// NaN payloads are RDNA's own, and the measured rows check them.
template <class Float>
bool same(u64 got, Float want) {
  return std::isnan(want) ? std::isnan(as_float<Float>(got)) : got == std::bit_cast<BitsOf<Float>>(want);
}

class SoftFloat : public testing::TestWithParam<u8> {
 protected:
  void SetUp() override {
    std::fesetround(std::array{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}[GetParam()]);
  }
  void TearDown() override { std::fesetround(FE_TONEAREST); }

  static Env env_of(unsigned width) { return {width, {.round32 = GetParam(), .round16 = GetParam(), .denorm32 = 3}}; }

  template <class Float>
  void check_arithmetic() {
    const Env env = env_of(sizeof(Float) * 8);
    for (int i = 0; i < samples; ++i) {
      const u64 a = draw(random_, env);
      const u64 b = draw(random_, env);
      // Every fourth addend nearly cancels the product.
      const u64 c = i % 4 == 0 ? multiply(env, a, b) ^ env.sign ^ random_() % 4 : draw(random_, env);
      const volatile Float x = as_float<Float>(a);
      const volatile Float y = as_float<Float>(b);
      const volatile Float z = as_float<Float>(c);
      const int exponent = static_cast<int>(random_() % 4) * env.bias / 2 - env.bias - static_cast<int>(random_() % 30);
      const auto integer = static_cast<std::int32_t>(random_());
      const std::array<bool, 12> agree{
          same<Float>(add(env, a, b), x + y),
          same<Float>(multiply(env, a, b), x * y),
          same<Float>(fma(env, env, a, b, c), std::fma(x, y, z)),
          same<Float>(reciprocal(env, a), 1 / x),
          same<Float>(square_root(env, a), std::sqrt(x)),
          same<Float>(ldexp(env, a, exponent), static_cast<Float>(std::ldexp(static_cast<long double>(x), exponent))),
          same<Float>(round_to_integral(env, a, env.rounding), std::nearbyint(x)),
          same<Float>(from_integer(env, integer), static_cast<Float>(integer)),
          same<float>(convert(env, env_of(32), a), static_cast<float>(x)),
          same<double>(convert(env, env_of(64), a), static_cast<double>(x)),
          (compare(env, a, b) == Less) == (x < y),
          (compare(env, a, b) == Equal) == (x == y),
      };
      for (std::size_t k = 0; k < agree.size(); ++k) {
        ASSERT_TRUE(agree[k]) << "operation " << k << std::hex << " on " << a << " " << b << " " << c;
      }
    }
  }

  std::mt19937_64 random_{1};
};

TEST_P(SoftFloat, SingleMatchesTheCpu) { check_arithmetic<float>(); }
TEST_P(SoftFloat, DoubleMatchesTheCpu) { check_arithmetic<double>(); }

double half_value(u64 x) {
  const auto exponent = static_cast<int>(field(x, 10, 5));
  const auto fraction = static_cast<double>(field(x, 0, 10));
  const double finite = exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(fraction + 1024, exponent - 25);
  return std::copysign(exponent < 31 ? finite : fraction == 0 ? HUGE_VAL : std::nan(""), bit(x, 15) ? -1 : 1);
}

// Rounds to f16 with the CPU: scaled so that the last kept bit is 1, the value only needs rounding to an integer.
double rounded_to_half(double exact, Rounding rounding) {
  if (!std::isfinite(exact) || exact == 0) return exact;
  const int last_bit = std::max(std::ilogb(exact), -14) - 10;
  const double rounded = std::ldexp(std::nearbyint(std::ldexp(exact, -last_bit)), last_bit);
  if (std::abs(rounded) <= 65504) return rounded;
  const bool infinite = rounding == Rounding::NearestEven || rounding == (exact > 0 ? Rounding::Up : Rounding::Down);
  return std::copysign(infinite ? HUGE_VAL : 65504, exact);
}

TEST_P(SoftFloat, HalfMatchesTheCpu) {
  const Env env = env_of(16);
  const auto agrees = [&](u64 got, double exact) {
    return same<double>(std::bit_cast<u64>(half_value(got)), rounded_to_half(exact, env.rounding));
  };
  for (u64 a = 0; a <= 0xffff; ++a) {
    const u64 b = draw(random_, env);
    const u64 c = draw(random_, env);
    const volatile double x = half_value(a);
    const volatile double y = half_value(b);
    ASSERT_TRUE(agrees(add(env, a, b), x + y)) << std::hex << a << " + " << b;
    ASSERT_TRUE(agrees(multiply(env, a, b), x * y)) << std::hex << a << " * " << b;
    ASSERT_TRUE(agrees(fma(env, env, a, b, c), x * y + half_value(c))) << std::hex << a << " * " << b << " + " << c;
    ASSERT_TRUE(agrees(reciprocal(env, a), 1 / x)) << std::hex << a;
    ASSERT_TRUE(agrees(square_root(env, a), std::sqrt(x))) << std::hex << a;
    ASSERT_TRUE(agrees(reciprocal_square_root(env, a), 1 / std::sqrt(x))) << std::hex << a;
  }
}

INSTANTIATE_TEST_SUITE_P(Directions, SoftFloat, testing::Values(0, 1, 2, 3));

// No CPU instruction rounds this once, so the wider result is only trusted to a thousandth of the last place.
TEST(ReciprocalSquareRoot, IsTheNearestValue) {
  std::mt19937_64 random(2);
  for (const unsigned width : {32U, 64U}) {
    const Env env(width, {.denorm32 = 3});
    const auto value = [&](u64 x) -> long double { return width == 32 ? as_float<float>(x) : as_float<double>(x); };
    for (int i = 0; i < samples; ++i) {
      const u64 a = env.magnitude(draw(random, env));
      if (a == 0 || a >= env.infinity) continue;
      const u64 got = reciprocal_square_root(env, a);
      const long double error = std::abs(value(got) - 1 / std::sqrt(value(a)));
      ASSERT_LE(error, (value(got + 1) - value(got)) * 0.502L) << std::hex << a;
    }
  }
}

TEST(Flushing, DetectsTininessAfterRounding) {
  const Env flush(32, {});
  EXPECT_EQ(multiply(flush, 0x00800001, 0x3f7ffffe), 0x00800000U);  // 2^-126 * (1 - 2^-46)
  EXPECT_EQ(multiply(flush, 0x80800000, 0x3f7fffff), 0x80000000U);  // 2^-126 * (1 - 2^-24)
  EXPECT_EQ(multiply(flush.with_denormals(false, true), 0x80800000, 0x3f7fffff), 0x80800000U);
  EXPECT_EQ(multiply(flush, 0x7f800000, 1), flush.default_nan());
}

}  // namespace
}  // namespace lockstep::interp::soft
