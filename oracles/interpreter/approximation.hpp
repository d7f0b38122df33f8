#pragma once

#include <optional>

#include "recompiler/rdna/opcode.hpp"

namespace lockstep::interp {

// How far hardware's result may lie from the exact value, in units in the last place of the result's precision; none
// for an opcode whose bits are fixed. The interpreter gives the nearest value, itself up to half a unit off. Zero,
// infinite and NaN results are exact.
std::optional<double> approximation_ulps(rdna::Opcode opcode);

}  // namespace lockstep::interp
