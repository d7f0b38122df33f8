#include "oracles/interpreter/ray_intersection.hpp"

#include <utility>

#include "oracles/interpreter/soft_float.hpp"

namespace lockstep::interp::bvh {
namespace {

constexpr soft::Env single{[] {
  soft::Env env;
  env.keep_inputs = env.keep_results = false;
  return env;
}()};

u64 add(u64 a, u64 b) { return soft::add(single, a, b); }
u64 subtract(u64 a, u64 b) { return add(a, b ^ single.sign); }
u64 multiply(u64 a, u64 b) { return soft::multiply(single, a, b); }
u64 smaller(u64 a, u64 b) { return soft::minimum(single, a, b); }
u64 larger(u64 a, u64 b) { return soft::maximum(single, a, b); }
bool less(u64 a, u64 b) { return soft::compare(single, a, b) == soft::Less; }
bool at_most(u64 a, u64 b) { return (soft::compare(single, a, b) & (soft::Less | soft::Equal)) != 0; }
u64 canonical(u64 x) { return single.is_nan(x) ? single.default_nan() : x; }

Vector difference(const Vector& p, const Vector& q) {
  return {subtract(p[0], q[0]), subtract(p[1], q[1]), subtract(p[2], q[2])};
}

Vector cross(const Vector& p, const Vector& q) {
  const auto term = [&](unsigned i, unsigned j) { return subtract(multiply(p[i], q[j]), multiply(p[j], q[i])); };
  return {term(1, 2), term(2, 0), term(0, 1)};
}

u64 dot(const Vector& p, const Vector& q) {
  return add(add(multiply(p[0], q[0]), multiply(p[1], q[1])), multiply(p[2], q[2]));
}

struct Entry {
  u64 child = no_node;
  u64 distance = 0;
};

Entry test_box(const Ray& ray, const Box& box, u64 growth_factor) {
  u64 near = single.default_nan();
  u64 far = single.default_nan();
  for (unsigned axis = 0; axis < 3; ++axis) {
    u64 enter = multiply(subtract(box.low[axis], ray.origin[axis]), ray.inverse[axis]);
    u64 leave = multiply(subtract(box.high[axis], ray.origin[axis]), ray.inverse[axis]);
    if (!at_most(0, ray.inverse[axis])) std::swap(enter, leave);
    near = larger(near, enter);
    far = smaller(far, leave);
  }
  const u64 distance = larger(near, 0);
  const bool hit = !single.is_nan(near) && !single.is_nan(far) &&
                   at_most(distance, multiply(smaller(far, ray.extent), growth_factor));
  return {hit ? box.child : no_node, distance};
}

}  // namespace

u64 widen_half(u64 half) { return soft::convert(soft::Env(16, {}), single, half); }

std::array<u64, 4> test_boxes(const Ray& ray, const std::array<Box, 4>& boxes, u64 growth, bool sorted) {
  const u64 factor = soft::round(single, {false, -24, (u128{1} << 24) + growth});
  std::array<Entry, 4> entries;
  for (unsigned i = 0; i < 4; ++i) entries[i] = test_box(ray, boxes[i], factor);
  constexpr std::array<std::array<u8, 2>, 5> network{{{0, 2}, {1, 3}, {0, 1}, {2, 3}, {1, 2}}};
  for (const auto& [i, j] : network) {
    Entry& first = entries[i];
    Entry& second = entries[j];
    if (sorted && (first.child == no_node || (second.child != no_node && less(second.distance, first.distance)))) {
      std::swap(first, second);
    }
  }
  return {entries[0].child, entries[1].child, entries[2].child, entries[3].child};
}

TriangleResult test_triangle(const Ray& ray, const std::array<Vector, 3>& vertices) {
  const Vector e1 = difference(vertices[1], vertices[0]);
  const Vector e2 = difference(vertices[2], vertices[0]);
  const Vector e3 = difference(ray.origin, vertices[0]);
  const Vector s1 = cross(ray.direction, e2);
  const Vector s2 = cross(e3, e1);
  const u64 t = dot(e2, s2);
  const u64 d = dot(s1, e1);
  const u64 u = dot(e3, s1);
  const u64 v = dot(ray.direction, s2);
  const u64 flip = d & single.sign;
  const bool hit = less(0, d ^ flip) && at_most(0, t ^ flip) && at_most(0, u ^ flip) && at_most(0, v ^ flip) &&
                   at_most(add(u ^ flip, v ^ flip), d ^ flip);
  const u64 denominator = hit ? d : single.one();
  return {hit,
          hit ? t : single.infinity,
          denominator,
          {canonical(subtract(subtract(denominator, u), v)), canonical(u), canonical(v)}};
}

}  // namespace lockstep::interp::bvh
