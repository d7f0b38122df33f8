#include "recompiler/translate/float/tests/cpu_floats.hpp"

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <limits>

#include "recompiler/support/random.hpp"

namespace lockstep::translate::test {
namespace {

constexpr int real_precision = std::numeric_limits<Real>::digits;
static_assert(real_precision >= f64.precision + 2);

std::uint64_t bit(int position) { return std::uint64_t{1} << position; }

std::uint64_t sample_fraction(Random& random, int bits) {
  const auto some_bit = [&] { return bit(static_cast<int>(random.next() % static_cast<unsigned>(bits))); };
  const std::uint64_t first = some_bit();
  const std::uint64_t second = some_bit();
  const std::array<std::uint64_t, 8> shapes{
      0, 1, ~std::uint64_t{0}, first | second, first - second, ~first, random.next(), random.next()};
  return shapes[random.next() % shapes.size()] & (bit(bits) - 1);
}

std::uint64_t sample(const CpuFormat& format, Random& random, int related_field) {
  const int bias = format.max_exponent();
  const int infinite = 2 * bias + 1;
  const int near = static_cast<int>(random.next() % 5) - 2;
  const int within_reach = static_cast<int>(random.next() % 128) * format.precision / 56 - format.precision;
  const int any = static_cast<int>(random.next() % static_cast<unsigned>(infinite));
  const std::array fields{near + 1,
                          infinite - 2 + near,
                          bias + near,
                          bias + within_reach,
                          related_field + near,
                          related_field + within_reach,
                          bias + 1 - related_field + near,
                          any};
  const int field = std::clamp(fields[random.next() % fields.size()], 0, infinite);
  const std::uint64_t fraction = field == infinite ? 0 : sample_fraction(random, format.precision - 1);
  return (random.next() & bit(format.width - 1)) | static_cast<std::uint64_t>(field) << (format.precision - 1) |
         fraction;
}

Real fma_in_direction(int direction, Real a, Real b, Real c) {
  const int saved = std::fegetround();
  std::fesetround(direction);
  const volatile Real factor = a;
  const volatile Real result = std::fma(factor, b, c);
  std::fesetround(saved);
  return result;
}

}  // namespace

Real CpuFormat::min_normal() const { return std::ldexp(Real{1}, 1 - max_exponent()); }

Real CpuFormat::decode(std::uint64_t bits) const {
  const int field = static_cast<int>((bits & (bit(width - 1) - 1)) >> (precision - 1));
  const std::uint64_t fraction = bits & (bit(precision - 1) - 1);
  Real x = std::ldexp(static_cast<Real>(fraction | (field == 0 ? 0 : bit(precision - 1))),
                      std::max(field, 1) - max_exponent() - precision + 1);
  if (field > 2 * max_exponent()) x = fraction == 0 ? INFINITY : NAN;
  return (bits & bit(width - 1)) != 0 ? -x : x;
}

Real CpuFormat::flushed(Real x) const { return std::abs(x) < min_normal() ? std::copysign(Real{0}, x) : x; }

std::uint64_t CpuFormat::encode(Real x, bool keep_denormals) const {
  const std::uint64_t infinity = bit(width - 1) - bit(precision - 1);
  const std::uint64_t sign = std::signbit(x) ? bit(width - 1) : 0;
  if (std::isnan(x)) return bit(width - 1) | infinity | bit(precision - 2);
  if (std::isinf(x)) return sign | infinity;
  if (x == 0) return sign;
  const int lowest = 1 - max_exponent();
  const int exponent = keep_denormals ? std::max(std::ilogb(x), lowest) : std::ilogb(x);
  const Real units = std::abs(std::nearbyint(std::ldexp(x, precision - 1 - exponent)));
  const Real rounded = std::ldexp(units, exponent - precision + 1);
  if (!keep_denormals && rounded <= min_normal()) return sign | (rounded == min_normal() ? bit(precision - 1) : 0);
  if (rounded >= std::ldexp(Real{2}, max_exponent())) {
    const bool grows = std::nearbyint(std::copysign(Real{0.75}, x)) != 0;
    return sign | (grows ? infinity : infinity - 1);
  }
  return sign |
         ((static_cast<std::uint64_t>(exponent - lowest) << (precision - 1)) + static_cast<std::uint64_t>(units));
}

std::vector<Operands> CpuFormat::samples(int count) const {
  Random random(static_cast<std::uint64_t>(width));
  const auto field_of = [&](std::uint64_t bits) {
    return static_cast<int>((bits & (bit(width - 1) - 1)) >> (precision - 1));
  };
  std::vector<Operands> all;
  for (int i = 0; i < count; ++i) {
    const std::uint64_t a = sample(*this, random, max_exponent());
    const std::uint64_t b = i % 16 == 1 ? a ^ bit(width - 1) : sample(*this, random, field_of(a));
    const Real product = decode(a) * decode(b);
    const std::uint64_t opposite = std::isnan(product) ? 0 : encode(-product);
    all.push_back({a, b, i % 4 == 0 ? opposite : sample(*this, random, field_of(opposite))});
  }
  return all;
}

CpuRounding::CpuRounding(unsigned direction) {
  std::fesetround(std::array{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}.at(direction));
}

CpuRounding::~CpuRounding() { std::fesetround(FE_TONEAREST); }

Real fma_to_odd(Real a, Real b, Real c) {
  const Real below = fma_in_direction(FE_DOWNWARD, a, b, c);
  const Real above = fma_in_direction(FE_UPWARD, a, b, c);
  if (!(below < above)) return std::fegetround() == FE_DOWNWARD ? below : above;
  return std::fmod(std::ldexp(below, real_precision - 1 - std::ilogb(below)), 2) != 0 ? below : above;
}

}  // namespace lockstep::translate::test
