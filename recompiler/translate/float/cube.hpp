#pragma once

#include <bit>

#include "recompiler/translate/float/ordering.hpp"

namespace lockstep::translate::floats {

// Where a direction meets a cube map. The coordinates are not yet divided by the major axis.
struct CubePoint {
  Expr face;  // 0 to 5, as a float: +x, -x, +y, -y, +z, -z
  Expr s;
  Expr t;
  Expr major_axis;
};

// Of axes that are equally long, z wins over y and y over x. A NaN loses every comparison.
inline CubePoint project_onto_cube(const FloatType& type, Expr x, Expr y, Expr z) {
  const auto covers = [&](Expr a, Expr b) { return compare(type, "ge", type.magnitude(a), type.magnitude(b)).value(); };
  const Expr on_z = covers(z, x) & covers(z, y);
  const Expr on_y = covers(y, x);
  const auto by_axis = [&](Expr if_x, Expr if_y, Expr if_z) { return select(on_z, if_z, select(on_y, if_y, if_x)); };
  const auto moved = [&](Expr number) { return type.passed(type.flushed_input(number)); };

  const Expr major_axis = by_axis(x, y, z);
  const Expr backward = compare(type, "lt", major_axis, like(x, 0)).value();
  const Expr flip = select(backward, like(x, type.sign_bit()), 0);
  const auto face = [&](float forward) {
    return select(backward, like(x, std::bit_cast<std::uint32_t>(forward + 1)), std::bit_cast<std::uint32_t>(forward));
  };
  return {by_axis(face(0), face(2), face(4)), moved(by_axis(type.negated(z) ^ flip, x, x ^ flip)),
          moved(by_axis(type.negated(y), z ^ flip, type.negated(y))), major_axis};
}

}  // namespace lockstep::translate::floats
