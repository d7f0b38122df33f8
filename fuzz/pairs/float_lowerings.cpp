#include "fuzz/float_programs.hpp"
#include "fuzz/pairs/lowerings.hpp"
#include "oracles/reference/plain_floats.hpp"
#include "recompiler/faults.hpp"

namespace lockstep::fuzz {
namespace {

void use_form(Side side, CompileOptions& options) {
  options.switches.float_forms = side == Side::Old ? &reference::plain_floats() : nullptr;
}

constexpr Lowerings forms{"float-lowerings-differ", "short", "plain", use_form, generate_float_program};

}  // namespace

Pair float_lowerings_pair() {
  return pair_of_lowerings<forms>(
      {.name = "float-lowerings",
       .summary = "plain integer float lowerings against short ones: the same bits when run",
       .default_cases = 100,
       .sizes = {20},
       .faults = {Fault::SecondNanWins, Fault::HalfMinMaxZerosEqual, Fault::HostProductNotFlushed}});
}

}  // namespace lockstep::fuzz
