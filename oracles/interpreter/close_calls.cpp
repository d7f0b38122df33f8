#include "oracles/interpreter/close_calls.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

namespace lockstep::interp::bvh {
namespace {

constexpr double relative_error = 0x1p-20;  // of a dozen f32 operations
constexpr double least_normal = std::numeric_limits<float>::min();

// A number, and the sum of the sizes of its terms, to which its rounding error is proportional.
struct Estimate {
  double value = 0;
  double size = 0;

  [[nodiscard]] double error() const { return std::isinf(value) ? 0 : size * relative_error + least_normal; }
  // True for a NaN, and where f32 would overflow.
  [[nodiscard]] bool may_be_zero() const {
    return !(std::abs(value) > error()) || (std::isfinite(size) && size > std::numeric_limits<float>::max());
  }
};

Estimate estimate(u64 bits) {
  const double value = std::bit_cast<float>(static_cast<u32>(bits));
  return {value, std::abs(value)};
}
Estimate operator+(Estimate a, Estimate b) { return {a.value + b.value, a.size + b.size}; }
Estimate operator-(Estimate a, Estimate b) { return {a.value - b.value, a.size + b.size}; }
Estimate operator*(Estimate a, Estimate b) { return {a.value * b.value, a.size * b.size}; }

using Estimates = std::array<Estimate, 3>;

Estimates difference(const Vector& p, const Vector& q) {
  return {estimate(p[0]) - estimate(q[0]), estimate(p[1]) - estimate(q[1]), estimate(p[2]) - estimate(q[2])};
}
Estimates cross(const Estimates& p, const Estimates& q) {
  return {p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]};
}
Estimate dot(const Estimates& p, const Estimates& q) { return p[0] * q[0] + p[1] * q[1] + p[2] * q[2]; }

}  // namespace

bool is_close_call(const Ray& ray, const std::array<Box, 4>& boxes, u64 growth, bool sorted) {
  const double factor = 1 + static_cast<double>(growth) * 0x1p-24;
  std::vector<Estimate> hits;
  for (const Box& box : boxes) {
    const Estimates low = difference(box.low, ray.origin);
    const Estimates high = difference(box.high, ray.origin);
    Estimate near;
    Estimate far = estimate(ray.extent);
    for (unsigned axis = 0; axis < 3; ++axis) {
      const Estimate inverse = estimate(ray.inverse[axis]);
      const Estimate enter = (inverse.value >= 0 ? low : high)[axis] * inverse;
      const Estimate leave = (inverse.value >= 0 ? high : low)[axis] * inverse;
      if (std::isnan(enter.value) || std::isnan(leave.value)) return true;
      if (enter.value + enter.error() > near.value + near.error()) near = enter;
      if (leave.value - leave.error() < far.value - far.error()) far = leave;
    }
    const Estimate margin = far * Estimate{factor, factor} - near;
    if (margin.may_be_zero()) return true;
    if (margin.value < 0) continue;
    if (sorted && std::ranges::any_of(hits, [&](Estimate other) { return (near - other).may_be_zero(); })) return true;
    hits.push_back(near);
  }
  return false;
}

bool is_close_call(const Ray& ray, const std::array<Vector, 3>& vertices) {
  const Estimates e1 = difference(vertices[1], vertices[0]);
  const Estimates e2 = difference(vertices[2], vertices[0]);
  const Estimates e3 = difference(ray.origin, vertices[0]);
  const Estimates direction = difference(ray.direction, {});
  const Estimates s1 = cross(direction, e2);
  const Estimates s2 = cross(e3, e1);
  const Estimate d = dot(s1, e1);
  const Estimate u = dot(e3, s1);
  const Estimate v = dot(direction, s2);
  if (!std::isfinite(d.size + u.size + v.size) || d.may_be_zero()) return true;
  // A hit needs each of these to have the sign of d, so one that clearly has not decides.
  const std::array terms{dot(e2, s2), u, v, d - u - v};
  const auto misses = [&](Estimate term) { return !term.may_be_zero() && (term.value < 0) != (d.value < 0); };
  return std::ranges::none_of(terms, misses) && std::ranges::any_of(terms, &Estimate::may_be_zero);
}

}  // namespace lockstep::interp::bvh
