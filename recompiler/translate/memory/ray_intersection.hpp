#pragma once

#include <array>

#include "recompiler/options.hpp"
#include "recompiler/translate/bits.hpp"

namespace lockstep::translate {

// The operands of one intersection, as raw registers.
struct RayQuery {
  Expr descriptor;  // a Quad
  Expr node;        // the pointer: a U32 or a U64
  Expr start;       // a Quad: the extent, then the origin
  // Two Quads whose first three dwords count: the direction, then its inverse. With `a16`, the first has all six.
  std::array<Expr, 2> directions;
  Expr active;
  bool a16 = false;
};

// Reads the node and tests the ray against its triangle or its four boxes. Gives a Quad.
Expr intersect_ray(const RayQuery& query, Fault fault);

}  // namespace lockstep::translate
