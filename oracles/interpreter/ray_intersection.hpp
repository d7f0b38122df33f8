#pragma once

#include <array>

#include "oracles/interpreter/bits.hpp"

// The arithmetic of image_bvh_intersect_ray, as docs/memory.md fixes it. Floats are f32 bit patterns.
namespace lockstep::interp::bvh {

inline constexpr u64 no_node = 0xffffffff;

using Vector = std::array<u64, 3>;

struct Ray {
  u64 extent = 0;
  Vector origin{};
  Vector direction{};
  Vector inverse{};
};

struct Box {
  u64 child = no_node;
  Vector low{};
  Vector high{};
};

struct TriangleResult {
  bool hit = false;
  u64 numerator = 0;  // of the distance
  u64 denominator = 0;
  Vector weights{};  // the numerators of the barycentric coordinates
};

u64 widen_half(u64 half);
// The children of the boxes that the ray hits, and no_node for the others.
std::array<u64, 4> test_boxes(const Ray& ray, const std::array<Box, 4>& boxes, u64 growth, bool sorted);
TriangleResult test_triangle(const Ray& ray, const std::array<Vector, 3>& vertices);

}  // namespace lockstep::interp::bvh
