#include "fuzz/pairs/lowerings.hpp"
#include "fuzz/ray_programs.hpp"
#include "recompiler/faults.hpp"

namespace lockstep::fuzz {
namespace {

void use_form(Side side, CompileOptions& options) { options.switches.share_ray_intersections = side == Side::New; }

constexpr Lowerings forms{"ray-function-differs", "shared", "inline", use_form, generate_ray_program};

}  // namespace

Pair ray_function_pair() {
  return pair_of_lowerings<forms>(
      {.name = "ray-function",
       .summary = "ray intersections in line against a function for each variant: the same bits when run",
       .default_cases = 20,
       .sizes = {20},
       .faults = {Fault::RayVariantsShared, Fault::RayPointerCut}});
}

}  // namespace lockstep::fuzz
