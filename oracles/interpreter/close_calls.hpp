#pragma once

#include "oracles/interpreter/ray_intersection.hpp"

// Whether another order of operations, or another rounding, could change which boxes or triangle a ray hits. These only
// estimate errors, so they use the host's doubles.
namespace lockstep::interp::bvh {

bool is_close_call(const Ray& ray, const std::array<Box, 4>& boxes, u64 growth, bool sorted);
bool is_close_call(const Ray& ray, const std::array<Vector, 3>& vertices);

}  // namespace lockstep::interp::bvh
