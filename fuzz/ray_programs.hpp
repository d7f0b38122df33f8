#pragma once

#include "fuzz/choices.hpp"
#include "oracles/case/program_case.hpp"

namespace lockstep::fuzz {

// One to four ray intersections, of any variant. Each lane has a node of its own and a ray that is aimed at it or just
// past it, and stores the four dwords of every result to the last region.
ProgramCase generate_ray_program(Choices& choices);

}  // namespace lockstep::fuzz
