#pragma once

#include <cstdint>

#include "fuzz/choices.hpp"
#include "recompiler/rdna/opcode.hpp"

// Words for inputs and constants. An f64 is given by its high word, and a word holds two f16 values.
namespace lockstep::fuzz {

bool is_float(rdna::OperandType type);

// A value at or next to a place where arithmetic of this type changes its behaviour.
std::uint32_t edge_value(Choices& choices, rdna::OperandType type);

// Floats are near 1 and use their whole significand, so that chains stay finite and each rounding shows.
std::uint32_t ordinary_value(Choices& choices, rdna::OperandType type);

}  // namespace lockstep::fuzz
