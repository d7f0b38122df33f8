// The node's type is run-time data, so both tests are computed and one is chosen. docs/memory.md has the formulas.
#include "recompiler/translate/memory/ray_intersection.hpp"

#include <string_view>
#include <utility>

#include "recompiler/translate/float/arithmetic.hpp"
#include "recompiler/translate/float/conversions.hpp"
#include "recompiler/translate/float/ordering.hpp"
#include "recompiler/translate/memory/location.hpp"

namespace lockstep::translate {
namespace {

using floats::FloatType;
using Vector = std::array<Expr, 3>;
using Dwords = std::array<Expr, 4>;

constexpr std::uint32_t no_node = 0xffff'ffff;
constexpr unsigned half_box_type = 4;
constexpr unsigned full_box_type = 5;
constexpr unsigned short_node_dwords = 16;
constexpr unsigned long_node_dwords = 28;

// For each type of triangle node.
constexpr unsigned triangle_vertices[4][3] = {{0, 1, 2}, {1, 3, 2}, {2, 3, 4}, {2, 4, 0}};
constexpr std::pair<unsigned, unsigned> sorting_network[] = {{0, 2}, {1, 3}, {0, 1}, {2, 3}, {1, 2}};

class Intersection {
 public:
  Intersection(const RayQuery& query, Fault fault)
      : query_(query), single_(FloatType::of(32, {}, fault)), half_(FloatType::of(16, {}, fault)) {
    const Expr pointer = bit_width(query.node) == 64 ? query.node : zero_extend(query.node);
    const Expr index = pointer >> 3;
    type_ = low(pointer) & 7;
    valid_ = query.active & ule(type_, full_box_type) & ule(index, pack(descriptor(2), field(descriptor(3), 0, 10)));
    read_node((pack(descriptor(0), field(descriptor(1), 0, 8)) << 8) + (index << 6));
    read_ray();
  }

  [[nodiscard]] Expr result() const {
    const Dwords of_triangle = test_triangle();
    const Dwords of_boxes = test_boxes();
    Dwords chosen;
    for (std::size_t i = 0; i < chosen.size(); ++i) {
      chosen[i] = select(valid_, select(ult(type_, half_box_type), of_triangle[i], of_boxes[i]), no_node);
    }
    return make_quad(chosen[0], chosen[1], chosen[2], chosen[3]);
  }

 private:
  struct BoxHit {
    Expr child;
    Expr distance;
  };

  [[nodiscard]] Expr descriptor(unsigned dword) const { return quad_part(query_.descriptor, dword); }

  void read_node(Expr address) {
    const Expr is_long = valid_ & eq(type_, full_box_type);
    for (unsigned at = 0; at < long_node_dwords; ++at) {
      node_[at] = address.builder->emit(
          ir::Op::LoadGlobal, {displaced(address, std::int64_t{at} * 4), at < short_node_dwords ? valid_ : is_long});
    }
  }

  void read_ray() {
    const auto direction = [&](unsigned index) {
      return query_.a16 ? widened(quad_part(query_.directions[0], index / 2), index % 2)
                        : quad_part(query_.directions[index / 3], index % 3);
    };
    for (unsigned axis = 0; axis < 3; ++axis) {
      origin_[axis] = quad_part(query_.start, 1 + axis);
      direction_[axis] = direction(axis);
      inverse_[axis] = direction(3 + axis);
    }
  }

  [[nodiscard]] Expr widened(Expr dword, unsigned half) const {
    return floats::convert(half_, single_, field(dword, 16 * half, 16));
  }
  [[nodiscard]] Expr sum(Expr a, Expr b) const { return floats::add(single_, a, b); }
  [[nodiscard]] Expr difference(Expr a, Expr b) const { return sum(a, single_.negated(b)); }
  [[nodiscard]] Expr product(Expr a, Expr b) const { return floats::multiply(single_, a, b); }
  [[nodiscard]] Expr holds(Expr a, std::string_view condition, Expr b) const {
    return floats::compare(single_, condition, a, b).value_or(Expr{});
  }
  [[nodiscard]] Expr zero() const { return like(type_, 0); }
  [[nodiscard]] Expr canonical(Expr x) const { return select(single_.is_nan(x), single_.default_nan(), x); }

  [[nodiscard]] Vector difference(const Vector& p, const Vector& q) const {
    return {difference(p[0], q[0]), difference(p[1], q[1]), difference(p[2], q[2])};
  }
  [[nodiscard]] Vector cross(const Vector& p, const Vector& q) const {
    const auto minor = [&](unsigned i, unsigned j) { return difference(product(p[i], q[j]), product(p[j], q[i])); };
    return {minor(1, 2), minor(2, 0), minor(0, 1)};
  }
  [[nodiscard]] Expr dot(const Vector& p, const Vector& q) const {
    return sum(sum(product(p[0], q[0]), product(p[1], q[1])), product(p[2], q[2]));
  }

  [[nodiscard]] Vector corner(unsigned which) const {
    Vector point;
    for (unsigned axis = 0; axis < 3; ++axis) {
      point[axis] = node_[3 * triangle_vertices[0][which] + axis];
      for (unsigned type = 1; type < 4; ++type) {
        point[axis] = select(eq(type_, type), node_[3 * triangle_vertices[type][which] + axis], point[axis]);
      }
    }
    return point;
  }

  [[nodiscard]] Dwords test_triangle() const {
    const Vector first = corner(0);
    const Vector e1 = difference(corner(1), first);
    const Vector e2 = difference(corner(2), first);
    const Vector e3 = difference(origin_, first);
    const Vector s1 = cross(direction_, e2);
    const Vector s2 = cross(e3, e1);
    const Expr t = dot(e2, s2);
    const Expr d = dot(s1, e1);
    const Expr u = dot(e3, s1);
    const Expr v = dot(direction_, s2);

    const Expr flip = single_.sign(d);
    const Expr hit = holds(d ^ flip, "gt", zero()) & holds(t ^ flip, "ge", zero()) & holds(u ^ flip, "ge", zero()) &
                     holds(v ^ flip, "ge", zero()) & holds(sum(u ^ flip, v ^ flip), "le", d ^ flip);
    const Expr denominator = select(hit, d, single_.one());

    const Expr id = node_[short_node_dwords - 1];
    const Expr rest = difference(difference(denominator, u), v);
    const auto weight = [&](unsigned position) {
      const Expr which = (id >> ((type_ & 3) * 8 + position)) & 3;
      return canonical(select(eq(which, 0), rest, select(eq(which, 1), u, v)));
    };
    const Expr gives_weights = ne(field(descriptor(3), 24, 1), 0);
    return {select(hit, t, single_.infinity()), denominator, select(gives_weights, weight(0), id),
            select(gives_weights, weight(2), to_u32(hit))};
  }

  // A box has six: its minimum, then its maximum.
  [[nodiscard]] Expr plane(unsigned box, unsigned index) const {
    const Expr from_half = widened(node_[4 + 3 * box + index / 2], index % 2);
    return select(eq(type_, full_box_type), node_[4 + 6 * box + index], from_half);
  }

  [[nodiscard]] BoxHit test_box(unsigned box, Expr growth) const {
    Expr near;
    Expr far;
    for (unsigned axis = 0; axis < 3; ++axis) {
      const Expr to_min = product(difference(plane(box, axis), origin_[axis]), inverse_[axis]);
      const Expr to_max = product(difference(plane(box, 3 + axis), origin_[axis]), inverse_[axis]);
      const Expr forward = holds(inverse_[axis], "ge", zero());
      const Expr enter = select(forward, to_min, to_max);
      const Expr leave = select(forward, to_max, to_min);
      near = axis == 0 ? enter : floats::maximum(single_, near, enter);
      far = axis == 0 ? leave : floats::minimum(single_, far, leave);
    }
    const Expr distance = floats::maximum(single_, near, zero());
    const Expr limit = product(floats::minimum(single_, far, quad_part(query_.start, 0)), growth);
    return {select(holds(near, "o", far) & holds(distance, "le", limit), node_[box], no_node), distance};
  }

  [[nodiscard]] Dwords test_boxes() const {
    // 1 + g * 2^-24, rounded to even: g counts halves of the last place.
    const Expr halves = field(descriptor(1), 23, 8);
    const Expr growth = ((halves + field(halves, 1, 1)) >> 1) + single_.one();
    std::array<BoxHit, 4> hits;
    for (unsigned box = 0; box < hits.size(); ++box) hits[box] = test_box(box, growth);

    const Expr sorts = slt(descriptor(1), 0);
    for (const auto& [first, second] : sorting_network) {
      const BoxHit a = hits[first];
      const BoxHit b = hits[second];
      const Expr swaps = sorts & (eq(a.child, no_node) | (ne(b.child, no_node) & holds(b.distance, "lt", a.distance)));
      hits[first] = {select(swaps, b.child, a.child), select(swaps, b.distance, a.distance)};
      hits[second] = {select(swaps, a.child, b.child), select(swaps, a.distance, b.distance)};
    }
    return {hits[0].child, hits[1].child, hits[2].child, hits[3].child};
  }

  const RayQuery& query_;
  FloatType single_;  // flushes, and rounds to nearest even
  FloatType half_;    // keeps denormals
  Expr type_;
  Expr valid_;
  std::array<Expr, long_node_dwords> node_;
  Vector origin_;
  Vector direction_;
  Vector inverse_;
};

}  // namespace

Expr intersect_ray(const RayQuery& query, Fault fault) { return Intersection(query, fault).result(); }

}  // namespace lockstep::translate
